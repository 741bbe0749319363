"""Filters of the transactions list that a user keeps under a name."""

from django.contrib.auth.models import User
from django.http import QueryDict

from core.web.forms import cleaned
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Customer
from transactions.review.models import SavedView


def save_view(name: str, query: str, *, owner: User) -> SavedView:
    """Save a filter under `name`, replacing any of the owner's views with that name."""
    params = QueryDict(query, mutable=True)
    for parameter in params.keys() - {*TransactionFilter.base_filters, "sort"}:
        del params[parameter]
    customer = Customer.objects.visible_to(owner).filter(pk=cleaned(TransactionFilter(params).form)["customer"]).first()
    kept = {"query": params.urlencode(), "customer": customer}
    return SavedView.objects.update_or_create(owner=owner, name=name, defaults=kept)[0]
