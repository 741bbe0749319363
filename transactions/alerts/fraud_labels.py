"""Labelling transactions as fraud or genuine. An alert's status always follows its transaction's latest label."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.audit.trail import record
from core.db import bulk
from core.errors import ConflictError
from transactions.alerts.models import Alert, FraudLabel
from transactions.ledger.events import findings_changed
from transactions.ledger.models import Transaction

ALERT_STATUS: dict[str, str] = {
    FraudLabel.Verdict.FRAUD: Alert.Status.CONFIRMED,
    FraudLabel.Verdict.GENUINE: Alert.Status.DISMISSED,
    FraudLabel.Verdict.WITHDRAWN: Alert.Status.OPEN,
}


@transaction.atomic
def label_rows(
    rows: Sequence[int], verdict: str, *, source: FraudLabel.Source, by: User | None, note: str = ""
) -> None:
    for ids in bulk.chunks(rows):
        Alert.objects.filter(transaction__in=ids).update(status=ALERT_STATUS[verdict])
        FraudLabel.objects.bulk_create(
            FraudLabel(transaction_id=pk, verdict=verdict, source=source, note=note, by=by) for pk in ids
        )
        customers = Transaction.objects.filter(pk__in=ids).values_list("customer", flat=True).distinct()
        findings_changed.send(FraudLabel, customers=list(customers))
    if rows:
        subject = Transaction(pk=rows[0]) if len(rows) == 1 else None
        record("fraud.mark", subject, by=by, verdict=verdict, source=source, rows=len(rows))


@transaction.atomic
def label_row(row: Transaction, verdict: str, *, by: User, note: str = "", seen: int | None = None) -> FraudLabel:
    """Label one row. `seen` is the number of fraud labels that the user saw on it, to detect a concurrent change."""
    list(Transaction.objects.filter(pk=row.pk).select_for_update().values("pk"))
    labels = row.fraud_marks.order_by("pk")
    if seen is not None and labels.count() != seen:
        raise ConflictError("Somebody else has just marked this transaction. Reload the page to see what they said.")
    label_rows([row.pk], verdict, source=FraudLabel.Source.PERSON, by=by, note=note)
    return labels.latest("pk")


@transaction.atomic
def decide(alerts: QuerySet[Alert], verdict: str, *, by: User, note: str = "", expected: int = 1) -> None:
    """Confirm or dismiss the open `alerts`. Raise `ConflictError` unless there are exactly `expected` of them."""
    locked = Alert.objects.open().filter(pk__in=alerts.values("pk")).select_for_update()
    rows = list(locked.order_by("pk").values_list("transaction", flat=True))
    if len(rows) != expected:
        change = "This alert has already been decided" if expected == 1 else "The open alerts have changed"
        raise ConflictError(f"{change}, so nothing was saved. Reload the page to see how things stand.")
    label_rows(rows, verdict, source=FraudLabel.Source.ALERT, by=by, note=note)
