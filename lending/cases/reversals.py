"""Takes each kind of act by one person out of the stored data, for `own_acts` to calculate the case without them.

Each function returns whether it found anything. They write to the database, inside a savepoint that is rolled back, so
they must be quick however many rows the customer has. The functions about labels only read, and say what would change.
"""

from functools import partial

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from core.audit.models import Entry
from core.audit.trail import subject_id, subject_key
from core.db import bulk
from core.memo import Memo
from lending.cases.edits import edits_of, revert_changes, revert_deletions
from lending.cases.models import Adjustment, Case, Event, RecordedEdit, TransferRuling
from lending.cases.timeline import records_default
from transactions.alerts import rule_features, rulesets
from transactions.alerts.fraud_labels import ALERT_STATUS
from transactions.alerts.models import Alert, FraudLabel
from transactions.alerts.run_rules import raise_alerts
from transactions.enrichment.models import RECORDED_SOURCES, Check
from transactions.ledger.categories import category_merges
from transactions.ledger.models import Account, Action, Counterparty, Customer, Label
from transactions.ledger.row_versions import rows_version
from transactions.review.models import Rule

_rule_features: Memo[pl.DataFrame] = Memo(latest=0)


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
    """Recording another loan as repaid takes it out of the debts and arrears, and changing a default ends its hold."""
    loans = case.customer.cases.exclude(pk=case.pk).exclude(outcome=Case.Outcome.DEFAULTED)
    events = Event.objects.filter(case__in=loans, action__in=["outcome", "remove_outcome"])
    last_author: dict[int, int | None] = {}
    defaults: set[int] = set()
    for event in events.order_by("pk"):
        last_author[event.case_id] = event.by_id
        if records_default(event):
            defaults.add(event.case_id)
        elif event.by_id != user.pk:
            defaults.discard(event.case_id)
    theirs = loans.filter(pk__in=[pk for pk, author in last_author.items() if author == user.pk])
    defaulted = theirs.filter(pk__in=defaults).update(outcome=Case.Outcome.DEFAULTED)
    return bool(defaulted + theirs.filter(outcome=Case.Outcome.REPAID, decision__isnull=False).update(outcome=""))


def rule_features_if_needed(case: Case, user: User) -> pl.DataFrame | None:
    """What `fraud_labels` reads of every row. It is slow, so it is found before any lock is taken, and then kept."""
    if not FraudLabel.objects.filter(transaction__customer=case.customer_id, by=user).exists():
        return None
    features = partial(rule_features.features, [case.customer_id])
    return _rule_features.get(rows_version(case.customer_id), lambda: pl.concat(features()))


def fraud_labels(case: Case, user: User) -> bool:
    """Dismissed alerts, withdrawn marks, and rows that were marked as genuine before any rule could flag them."""
    labels = FraudLabel.objects.filter(transaction__customer=case.customer_id)
    latest = labels.filter(
        ~Exists(FraudLabel.objects.filter(transaction=OuterRef("transaction"), pk__gt=OuterRef("pk")))
    )
    rows = bulk.load(latest.filter(by=user).exclude(verdict=FraudLabel.Verdict.FRAUD), "transaction_id").to_series()
    if rows.is_empty() or (features := rule_features_if_needed(case, user)) is None:
        return False
    labels.filter(by=user, transaction__in=bulk.id_list(rows)).delete()
    alerts = Alert.objects.filter(transaction__in=bulk.id_list(rows))
    alerts.update(status=Alert.Status.OPEN)
    for verdict, status in ALERT_STATUS.items():
        alerts.filter(transaction__in=latest.filter(verdict=verdict).values("transaction")).update(status=status)
    if rules := rulesets.live_rules(sample=case.customer.is_sample):
        chosen = features.filter(pl.col("id").is_in(rows.implode())).drop("verdict", "alert")
        raise_alerts(rule_features.with_findings(chosen, [case.customer_id]), rules, atomic=transaction.atomic)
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
    entries = Entry.objects.filter(user=user, action__in=["counterparty.merge", "counterparty.separate"])
    merges = list(entries.order_by("-pk").values_list("subject", "details"))
    named = [{subject_id(subject), details.get("into"), details.get("was_in")} - {None} for subject, details in merges]
    in_use = counterparties_of(case, among=set().union(*named))
    reverted = 0
    for (subject, details), sides in zip(merges, named, strict=True):
        if in_use & sides:
            was_in = Counterparty.objects.filter(pk=details.get("was_in")).first()
            reverted += Counterparty.objects.filter(pk=subject_id(subject)).update(merged_into=was_in)
    return reverted > 0


def counterparties_of(case: Case, *, among: set[int]) -> set[int]:
    """The ids, of those given, of the customer's counterparties and of those that are merged into them."""
    dealt_with, merged_into = (
        Exists(case.customer.transactions.filter(counterparty=OuterRef(name))) for name in ("pk", "merged_into")
    )
    return set(Counterparty.objects.filter(dealt_with | merged_into, pk__in=among).values_list("pk", flat=True))


def labels_without(case: Case, user: User) -> pl.DataFrame:
    """The `id` of each row that `user` labelled, with the `label_id` and `category` that it would have, if any.

    That is the last label from somebody else that nobody else has undone.
    """
    given = Label.objects.filter(transaction__customer=case.customer_id)
    touched = bulk.load(given.filter(action__by=user), id="transaction_id").unique()
    # The ids are given as a list, since PostgreSQL can plan the nested query very badly on stale statistics.
    others = Label.objects.filter(transaction__in=bulk.id_list(touched["id"]))
    others = others.filter(Q(action__undone_by=None) | Q(action__undone_by__by=user))
    others = others.exclude(action__by=user).exclude(action__kind=Action.Kind.UNDO).order_by("pk")
    kept = bulk.load(others, category="category_id", label_id="id", id="transaction_id").unique("id", keep="last")
    return touched.join(kept.with_columns(pl.col("category").replace(category_merges())), on="id", how="left")


def kept_from_teaching(case: Case, user: User) -> list[int]:
    """The ids of the actions whose labels `user` kept to their own rows, so that those that followed went back."""
    entries = Entry.objects.filter(user=user, action="action.stop_teaching")
    stopped = [subject_id(subject) for subject in entries.values_list("subject", flat=True)]
    here = Label.objects.filter(action__in=bulk.id_list(stopped), transaction__customer=case.customer_id)
    return list(here.values_list("action", flat=True).distinct())


def rules(case: Case, user: User) -> bool:
    """Rules that `user` made are switched off. Other people's get back their terms, place and switch."""
    changed = revert_changes(case, Rule, user)
    made = Rule.objects.filter(Q(customer=None) | Q(customer=case.customer_id), version_of=None, action__by=user)
    return bool(made.update(is_active=False)) or changed
