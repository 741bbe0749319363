"""Rows on which one reviewer has overruled another, and settling them."""

from django.contrib.auth.models import User
from django.db.models import F, QuerySet

from transactions.ledger.models import Action, Category, Label, Transaction
from transactions.ledger.models.customers import of_visible_customers
from transactions.review.corrections import ActionResult, correct


def disagreements(user: User) -> QuerySet[Label]:
    """The overruling labels that are in force. Each one's `previous` is the label that it overruled."""
    over_people = Label.objects.filter(from_source=Transaction.Source.PERSON).values("pk")
    overruling = Label.objects.filter(pk__in=over_people, transaction__label=F("pk"))
    return (
        overruling.filter(of_visible_customers(user, "transaction__customer"), previous__action__undone_by=None)
        .exclude(category=F("from_category"))
        .exclude(action__by=F("previous__action__by"))
        .exclude(action__kind=Action.Kind.SETTLE)
    )


def settle(
    disagreement: Label, category: Category, *, by: User, note: str = "", revision: int | None = None
) -> ActionResult:
    row = Transaction.objects.filter(pk=disagreement.transaction_id)
    return correct(row, category, by=by, note=note, kind=Action.Kind.SETTLE, revision=revision)
