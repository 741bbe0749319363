import django_filters as filters

from core.web.filters import IdFilter, YesNoFilter
from explanations.models import StoredExplanation, Study


class StoredExplanationFilter(filters.FilterSet):
    customer = IdFilter("transaction__customer")
    case = IdFilter("transaction__customer__cases")

    class Meta:
        model = StoredExplanation
        fields = ["customer", "case"]


class StudyFilter(filters.FilterSet):
    sample = YesNoFilter("is_sample")

    class Meta:
        model = Study
        fields = ["kind", "sample"]
