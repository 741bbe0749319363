import django_filters as filters
from django.db.models import Q, QuerySet

from core.web.filters import IdFilter, YesNoFilter
from ml.enrichment.vocabulary import Kind
from transactions.enrichment.models import Check, ListEntry


class CounterpartyFilter(filters.FilterSet):
    q = filters.CharFilter("name", "mentions", label="Search")
    kind = filters.ChoiceFilter(label="Kind", choices=Kind.choices)


class ListEntryFilter(filters.FilterSet):
    q = filters.CharFilter(label="Search", method="search")
    kind = filters.ChoiceFilter(label="Kind", choices=Kind.choices)
    changed = YesNoFilter("changed_at", lookup_expr="isnull", exclude=True, label="Changed here")
    active = YesNoFilter("is_active", label="In use")

    def search(self, entries: QuerySet[ListEntry], _: str, text: str) -> QuerySet[ListEntry]:
        return entries.filter(Q(name__mentions=text) | Q(same_as__mentions=text))


class CheckFilter(filters.FilterSet):
    customer = IdFilter()

    class Meta:
        model = Check
        fields = ["source", "outcome"]
