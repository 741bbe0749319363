import django_filters as filters

from core.web.filters import IdFilter
from lending.webhooks.event_types import TEST_EVENT, EventType
from lending.webhooks.models import Delivery


class DeliveryFilter(filters.FilterSet):
    event = filters.ChoiceFilter(choices=[(name, name) for name in (*EventType.values, TEST_EVENT)])
    webhook = IdFilter()
    case = IdFilter()

    class Meta:
        model = Delivery
        fields = ["status"]
