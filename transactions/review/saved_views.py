"""Filters of the transactions list that a user keeps under a name."""

from django.contrib.auth.models import User
from django.http import QueryDict

from core.web.forms import cleaned
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Customer
from transactions.review.models import SavedView


def save_view(name: str, query: str, *, owner: User) -> SavedView:
    """A name that is already in use takes the new filter."""
    asked = QueryDict(query, mutable=True)
    for parameter in asked.keys() - {*TransactionFilter.base_filters, "sort"}:
        del asked[parameter]
    customer = Customer.objects.visible_to(owner).filter(pk=cleaned(TransactionFilter(asked).form)["customer"]).first()
    kept = {"query": asked.urlencode(), "customer": customer}
    return SavedView.objects.update_or_create(owner=owner, name=name, defaults=kept)[0]
