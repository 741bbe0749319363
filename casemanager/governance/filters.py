import django_filters as filters
from django.db.models import QuerySet

from casemanager.governance.models import Incident, Promotion, Validation
from core.access.roles import Can, users_who
from core.web.filters import IdFilter, YesNoFilter


class IncidentFilter(filters.FilterSet):
    status = filters.ChoiceFilter(
        label="Status", method="with_status", choices=[("open", "Open"), ("resolved", "Resolved")]
    )
    owner = filters.ModelChoiceFilter(label="Owner", queryset=users_who(Can.TRAIN))
    sample = YesNoFilter("is_sample", label="Sample")
    case = IdFilter("cases")

    class Meta:
        model = Incident
        fields = ["status", "owner", "sample", "case"]

    def with_status(self, incidents: QuerySet[Incident], _: str, status: str) -> QuerySet[Incident]:
        return incidents.filter(resolved_at__isnull=status == "open")


class PromotionFilter(filters.FilterSet):
    version = IdFilter()

    class Meta:
        model = Promotion
        fields = ["kind", "status", "version"]


class ValidationFilter(filters.FilterSet):
    version = IdFilter()
    sample = YesNoFilter("is_sample")

    class Meta:
        model = Validation
        fields = ["kind", "version", "sample"]
