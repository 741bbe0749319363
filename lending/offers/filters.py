import django_filters as filters
from django.db.models import Exists, OuterRef, Q, QuerySet

from core.web.filters import IdFilter, YesNoFilter
from lending.offers.models import Condition, LoanOffer
from transactions.ledger.models import Customer


class LoanOfferFilter(filters.FilterSet):
    q = filters.CharFilter(label="Customer or reference", method="search")
    status = filters.ChoiceFilter(
        label="Status", method="with_status", choices=[("live", "Offered or accepted"), *LoanOffer.Status.choices]
    )
    has_open_conditions = YesNoFilter(label="Open conditions", method="with_open_conditions")
    expires_by = filters.DateFilter("expires_on", "lte", label="Expires by")
    sample = YesNoFilter("case__customer__is_sample", label="Sample")
    case = IdFilter()
    prominent = ("q", "status", "has_open_conditions")

    def search(self, offers: QuerySet[LoanOffer], _: str, text: str) -> QuerySet[LoanOffer]:
        return offers.filter(Q(case__customer__in=Customer.objects.named(text)) | Q(case__application_id=text))

    def with_status(self, offers: QuerySet[LoanOffer], _: str, status: str) -> QuerySet[LoanOffer]:
        return offers.filter(status__in=LoanOffer.LIVE if status == "live" else [status])

    def with_open_conditions(self, offers: QuerySet[LoanOffer], _: str, wanted: bool) -> QuerySet[LoanOffer]:
        any_open = Exists(Condition.objects.open().filter(offer=OuterRef("pk")))
        return offers.filter(any_open if wanted else ~any_open)


class ConditionFilter(filters.FilterSet):
    offer = IdFilter()

    class Meta:
        model = Condition
        fields = ["offer", "status"]
