"""A case as it would be without one person's own acts.

The acts are taken out of the database inside a savepoint, the case is calculated as usual, and the savepoint is rolled
back. So whatever an act led to, such as the rows that a label taught the model to move, goes with it. Every way in
which a person can change a case needs a line in `REVERSALS`, or else in `find_irreversible_acts`.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from core.audit.models import Entry
from core.audit.trail import subject_id, subject_key
from core.db import bulk
from lending.cases import reversals
from lending.cases.assessments import calculate_case_under
from lending.cases.edits import edits_of
from lending.cases.holds import statements_of
from lending.cases.models import Case, RecordedEdit, SecondOpinion
from lending.cases.signatories import policy_authors
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from transactions.enrichment.enrich import enrich_rows
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.learning.models import ModelVersion
from transactions.learning.reclassify import reclassify
from transactions.ledger.counterparties import store_counterparties
from transactions.ledger.frames import ENRICHMENT_COLUMNS, load_rows
from transactions.ledger.models import Label, Statement, Transaction
from transactions.review.categorise import recategorise


class Rework(IntEnum):
    """What must be done to the customer's rows once an act is reversed. Each step includes those before it."""

    NOTHING = 0
    APPLY_RULES = 1
    CLASSIFY = 2
    ENRICH = 3


class Reversal(NamedTuple):
    title: str
    apply: Callable[[Case, User], bool]
    rework: Rework = Rework.NOTHING


REVERSALS = (
    Reversal("cleared holds", reversals.clearances),
    Reversal("adjustments", reversals.adjustments),
    Reversal("transfer rulings", reversals.transfer_rulings),
    Reversal("the request's details", reversals.request_details),
    Reversal("accounts left out", reversals.accounts_left_out),
    Reversal("loans recorded as repaid", reversals.outcomes),
    Reversal("recorded checks", reversals.recorded_checks),
    Reversal("dismissed alerts and fraud marks", reversals.fraud_labels),
    Reversal("the customer's details", reversals.customer_details, Rework.ENRICH),
    Reversal("the accounts' details", reversals.accounts, Rework.ENRICH),
    Reversal("merged counterparties", reversals.counterparty_merges, Rework.ENRICH),
    Reversal("labels", reversals.labels, Rework.CLASSIFY),
    Reversal("labels kept from teaching", reversals.stopped_teaching, Rework.CLASSIFY),
    Reversal("rules", reversals.rules, Rework.APPLY_RULES),
)


class StatementAct(NamedTuple):
    """An audited `action` on a statement. With a `detail`, only entries in which that is set count."""

    action: str
    detail: str
    words: str


STATEMENT_ACTS = (
    StatementAct("statement.confirm", "chose", "chose how to read the columns or dates of a statement"),
    StatementAct("statement.release", "keep", "chose which rows to keep where two statements disagreed"),
    StatementAct("statement.release", "account", "moved a held statement to another account"),
    StatementAct("statement.correct", "", "corrected the rows of a statement"),
)


def calculate_without(
    user: User, case: Case, policy: PolicyVersion, scorecard: ModelVersion | None
) -> tuple[CaseCalculation | None, list[str]]:
    """The case without `user`'s acts, or None if they have made none, and the titles of those acts.

    The caller must hold the locks of `controls.locked_for_decision`.
    """
    with transaction.atomic():
        copy = Case.objects.get(pk=case.pk)
        found = [reversal for reversal in REVERSALS if reversal.apply(copy, user)]
        calculation = None
        if found:
            copy = Case.objects.get(pk=case.pk)
            _rework_rows(copy, max(reversal.rework for reversal in found))
            calculation = calculate_case_under(copy, policy, scorecard)
        transaction.set_rollback(True)
    return calculation, [reversal.title for reversal in found]


def _rework_rows(case: Case, rework: Rework) -> None:
    rows = Transaction.objects.ready().filter(customer=case.customer_id)
    if rework >= Rework.ENRICH and len(stored := load_rows(rows)):
        fresh = enrich_rows(stored, [case.customer])
        counterparties = store_counterparties(fresh["counterparty"])
        bulk.update(Transaction, fresh.select("id", *ENRICHMENT_COLUMNS, counterparty_id=counterparties))
    if rework >= Rework.CLASSIFY:
        reclassify(rows)
    if rework >= Rework.APPLY_RULES:
        recategorise(rows)


def load_classifier_if_needed(case: Case, user: User) -> None:
    """The first use of a classifier in a process takes seconds, which should not be spent holding locks."""
    labels = Label.objects.filter(transaction__customer=case.customer_id, action__by=user)
    if labels.exists() or RecordedEdit.objects.filter(customer=case.customer_id, case=None, by=user).exists():
        classifier_of(live_classifier_version(sample=case.customer.is_sample))


def find_irreversible_acts(case: Case, user: User) -> Iterator[str]:
    """The acts that the case cannot be calculated without, each as words that follow the user's name.

    An act on a statement or a name counts until a second person has agreed to a later approval for that customer.
    """
    agreed = SecondOpinion.objects.filter(decision__case__customer=case.customer_id, decision__verdict="approve")
    since = agreed.filter(agrees=True).aggregate(last=Max("decision__at", default=case.customer.created_at))["last"]
    if edits_of(case, Statement, RecordedEdit.Kind.DELETED).filter(by=user, at__gte=since).exists():
        yield "removed one of the customer's statements"
    subjects = [subject_key(statement) for statement in statements_of(case.customer).only("pk")]
    entries = Entry.objects.filter(user=user, subject__in=subjects, at__gte=since)
    done = list(entries.values_list("action", "details"))
    for act in STATEMENT_ACTS:
        if any(action == act.action and (not act.detail or details.get(act.detail)) for action, details in done):
            yield act.words
    renames = Entry.objects.filter(user=user, action="counterparty.rename", details__changed_lists=True, at__gte=since)
    renamed = set(map(subject_id, renames.values_list("subject", flat=True)))
    if renamed and renamed & reversals.counterparties_of(case):
        yield "renamed one of the customer's counterparties onto or off a list"
    if user.pk in policy_authors(case):
        yield "changed the policy while the case was open"
