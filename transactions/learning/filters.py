import django_filters as filters

from core.web.filters import IdFilter, YesNoFilter
from transactions.learning.models import Dataset, HeldOut, ModelVersion


class VersionFilter(filters.FilterSet):
    sample = YesNoFilter("is_sample", label="Sample")
    dataset = IdFilter()

    class Meta:
        model = ModelVersion
        fields = ["kind", "status", "sample", "dataset"]


class DatasetFilter(filters.FilterSet):
    sample = YesNoFilter("is_sample", label="Sample")

    class Meta:
        model = Dataset
        fields = ["origin", "sample"]


class HeldOutFilter(filters.FilterSet):
    confidence_min = filters.NumberFilter("confidence", "gte", label="Confidence from")
    confidence_below = filters.NumberFilter("confidence", "lt", label="Confidence below")

    class Meta:
        model = HeldOut
        fields = ["category", "predicted"]
