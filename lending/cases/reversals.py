"""Takes each kind of act by one person out of the stored data, for `own_acts` to calculate the case without them.

Each function returns whether it found anything. They write to the database, inside a savepoint that is rolled back.
"""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from core.audit.models import Entry
from core.audit.trail import subject_id, subject_key
from core.db import bulk
from lending.cases.edits import edits_of, revert_changes, revert_deletions
from lending.cases.models import Adjustment, Case, Event, RecordedEdit, TransferRuling
from transactions.alerts import rule_features, rulesets
from transactions.alerts.fraud_labels import ALERT_STATUS
from transactions.alerts.models import Alert, FraudLabel
from transactions.alerts.run_rules import raise_alerts
from transactions.enrichment.models import RECORDED_SOURCES, Check
from transactions.ledger.categories import category_merges
from transactions.ledger.models import Account, Action, Counterparty, Customer, Label, Transaction
from transactions.review.models import Rule


def clearances(case: Case, user: User) -> bool:
    return bool(case.adjustments.filter(by=user, kind=Adjustment.Kind.HOLD).delete()[0])


def adjustments(case: Case, user: User) -> bool:
    deleted, _ = case.adjustments.filter(by=user).exclude(kind=Adjustment.Kind.HOLD).delete()
    return revert_deletions(case, Adjustment, user) or bool(deleted)


def transfer_rulings(case: Case, user: User) -> bool:
    deleted, _ = case.customer.transfer_rulings.filter(by=user).delete()
    return revert_deletions(case, TransferRuling, user) or bool(deleted)


def request_details(case: Case, user: User) -> bool:
    """The period of statements that the case uses, the day from which they are aged, and what rules read."""
    return revert_changes(case, Case, user)


def accounts_left_out(case: Case, user: User) -> bool:
    """Each account is in or out as the last other person to move it left it."""
    previous: set[int] = set()
    by_others: set[int] = set()
    for entry in Entry.objects.filter(subject=subject_key(case), action="case.accounts").order_by("pk"):
        current = set(entry.details["left_out"])
        if entry.user_id != user.pk:
            by_others = (by_others | (current - previous)) - (previous - current)
        previous = current
    case.accounts_left_out.set(case.customer.accounts.filter(pk__in=by_others))
    return by_others != previous


def outcomes(case: Case, user: User) -> bool:
    """Recording one of the customer's other loans as repaid takes it out of their debts."""
    repaid = case.customer.cases.filter(outcome=Case.Outcome.REPAID, decision__isnull=False)
    events = Event.objects.filter(case__in=list(repaid.values_list("pk", flat=True)), action="outcome")
    last_author = dict(events.order_by("pk").values_list("case", "by"))
    theirs = [pk for pk, author in last_author.items() if author == user.pk]
    return bool(Case.objects.filter(pk__in=theirs).update(outcome=""))


def fraud_labels(case: Case, user: User) -> bool:
    """Dismissed alerts, withdrawn marks, and rows that were marked as genuine before any rule could flag them."""
    labels = FraudLabel.objects.filter(transaction__customer=case.customer_id)
    latest = labels.filter(
        ~Exists(FraudLabel.objects.filter(transaction=OuterRef("transaction"), pk__gt=OuterRef("pk")))
    )
    rows = bulk.load(latest.filter(by=user).exclude(verdict=FraudLabel.Verdict.FRAUD), "transaction_id").to_series()
    if rows.is_empty():
        return False
    labels.filter(by=user, transaction__in=bulk.id_list(rows)).delete()
    alerts = Alert.objects.filter(transaction__in=bulk.id_list(rows))
    alerts.update(status=Alert.Status.OPEN)
    for verdict, status in ALERT_STATUS.items():
        alerts.filter(transaction__in=latest.filter(verdict=verdict).values("transaction")).update(status=status)
    if rules := rulesets.live_rules(sample=case.customer.is_sample):
        for features in rule_features.features([case.customer_id]):
            raise_alerts(features.filter(pl.col("id").is_in(rows.implode())), rules, atomic=transaction.atomic)
    return True


def customer_details(case: Case, user: User) -> bool:
    """Names and owners decide which rows are the customer's own money, and the ABN what is checked."""
    if not revert_changes(case, Customer, user):
        return False
    # A register's later answer was about the edited details, and may have taken the place of a concern.
    first = edits_of(case, Customer, RecordedEdit.Kind.CHANGED).filter(by=user).earliest("pk")
    later = Check.objects.filter(customer=case.customer_id, checked_at__gte=first.at)
    later.exclude(outcome__in=[Check.Outcome.CONCERN, Check.Outcome.CANCELLED]).delete()
    return True


def recorded_checks(case: Case, user: User) -> bool:
    """A rule can ask for a clear result, and a later one takes the place of a concern."""
    theirs = Check.objects.filter(customer=case.customer_id, checked_by=user, source__in=RECORDED_SOURCES)
    return bool(theirs.exclude(outcome__in=[Check.Outcome.CONCERN, Check.Outcome.CANCELLED]).delete()[0])


def accounts(case: Case, user: User) -> bool:
    """Any stated detail of an account. One that `user` added, and that has no statement, is removed."""
    changed = revert_changes(case, Account, user)
    added = edits_of(case, Account, RecordedEdit.Kind.ADDED).filter(by=user).values("row")
    unused = case.customer.accounts.filter(pk__in=added, coverages=None, transactions=None)
    return bool(unused.delete()[0]) or changed


def counterparty_merges(case: Case, user: User) -> bool:
    """Either side of a merge counts, because stored rows follow a merge or its undoing only once a job has run."""
    in_use = counterparties_of(case)
    entries = Entry.objects.filter(user=user, action__in=["counterparty.merge", "counterparty.separate"])
    reverted = 0
    for subject, details in entries.order_by("-pk").values_list("subject", "details"):
        if in_use & {subject_id(subject), details.get("into"), details.get("was_in")}:
            was_in = Counterparty.objects.filter(pk=details.get("was_in")).first()
            reverted += Counterparty.objects.filter(pk=subject_id(subject)).update(merged_into=was_in)
    return reverted > 0


def counterparties_of(case: Case) -> set[int]:
    """The ids of the customer's counterparties, and of those that are merged into them."""
    theirs = case.customer.transactions.values("counterparty")
    return set(Counterparty.objects.filter(Q(pk__in=theirs) | Q(merged_into__in=theirs)).values_list("pk", flat=True))


def labels(case: Case, user: User) -> bool:
    """Each row takes the last label from somebody else that nobody else has undone, or goes back to the model."""
    given = Label.objects.filter(transaction__customer=case.customer_id)
    touched = bulk.load(given.filter(action__by=user), "transaction_id")["transaction_id"].unique()
    if touched.is_empty():
        return False
    # The ids are given as a list, since PostgreSQL can plan the nested query very badly on stale statistics.
    rows = Transaction.objects.filter(pk__in=bulk.id_list(touched))
    rows.update(label=None, source=Transaction.Source.MODEL, category=F("predicted"))
    others = Label.objects.filter(transaction__in=bulk.id_list(touched))
    others = others.filter(Q(action__undone_by=None) | Q(action__undone_by__by=user))
    others = others.exclude(action__by=user).exclude(action__kind=Action.Kind.UNDO)
    kept = bulk.load(others.order_by("pk"), "category_id", label_id="id", id="transaction_id").unique("id", keep="last")
    person = pl.lit(Transaction.Source.PERSON.value)
    bulk.update(Transaction, kept.with_columns(pl.col("category_id").replace(category_merges()), source=person))
    return True


def stopped_teaching(case: Case, user: User) -> bool:
    """Keeping a colleague's labels to their own rows sends the rows that followed them back to the model's answer."""
    entries = Entry.objects.filter(user=user, action="action.stop_teaching")
    stopped = [subject_id(subject) for subject in entries.values_list("subject", flat=True)]
    here = Label.objects.filter(action__in=bulk.id_list(stopped), transaction__customer=case.customer_id)
    return bool(Action.objects.filter(pk__in=here.values("action")).update(teaches=True))


def rules(case: Case, user: User) -> bool:
    """Rules that `user` made are switched off. Other people's get back their terms, place and switch."""
    changed = revert_changes(case, Rule, user)
    made = Rule.objects.filter(Q(customer=None) | Q(customer=case.customer_id), version_of=None, action__by=user)
    return bool(made.update(is_active=False)) or changed
