"""A case as it would be without one person's own acts.

The acts are taken out of the database inside a savepoint, the case's inputs are read as usual, and the savepoint is
rolled back. The rows are then worked through again in memory, with no lock held. So whatever an act led to, such as the
rows that a label taught the model to move, goes with it.

Every way in which a person can change a case needs a line in `REVERSALS`, or else in `find_irreversible_acts`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from core.audit.models import Entry
from core.audit.trail import subject_id, subject_key
from lending.cases import reversals
from lending.cases.assessments import CaseInputs, read_inputs
from lending.cases.edits import edits_of
from lending.cases.holds import statements_of
from lending.cases.models import Case, RecordedEdit, SecondOpinion
from lending.cases.reworked_rows import Rework, RowContext, rework_rows, split_parts
from lending.cases.signatories import policy_authors
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from transactions.ledger.models import Statement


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
    Reversal("other loans' outcomes", reversals.outcomes),
    Reversal("recorded checks", reversals.recorded_checks),
    Reversal("dismissed alerts and fraud marks", reversals.fraud_labels),
    Reversal("the customer's details", reversals.customer_details, Rework.ENRICH),
    Reversal("the accounts' details", reversals.accounts, Rework.ENRICH),
    Reversal("merged counterparties", reversals.counterparty_merges, Rework.ENRICH),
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


class Reversed(NamedTuple):
    """A case's inputs, and what shapes its rows, once the `found` reversals have been applied."""

    found: list[Reversal]
    inputs: CaseInputs
    context: RowContext | None = None


def reverse_acts(user: User, case: Case, inputs: CaseInputs) -> Reversed:
    """It changes nothing. The caller must have locked the case, and read its `inputs` under that lock."""
    with transaction.atomic():
        copy = Case.objects.get(pk=case.pk)
        result = Reversed([reversal for reversal in REVERSALS if reversal.apply(copy, user)], inputs)
        if result.found:
            without = read_inputs(Case.objects.get(pk=case.pk), PolicyVersion.draft(inputs.policy), inputs.scorecard)
            needs_context = any(reversal.rework for reversal in result.found)
            result = Reversed(result.found, without, RowContext.read(case.customer_id) if needs_context else None)
        transaction.set_rollback(True)
    return result


def calculate_without(user: User, case: Case, reversed_acts: Reversed) -> tuple[CaseCalculation | None, list[str]]:
    """The case without `user`'s acts, or None if they have made none, and the titles of those acts."""
    found, inputs, context = reversed_acts
    labels, teaching = reversals.labels_without(case, user), reversals.kept_from_teaching(case, user)
    on_labels = [title for title, acts in (("labels", labels), ("labels kept from teaching", teaching)) if len(acts)]
    titles = [reversal.title for reversal in found] + on_labels
    rework = max([Rework.CLASSIFY if on_labels else Rework.NOTHING, *(reversal.rework for reversal in found)])
    if not rework:
        return inputs.calculate() if titles else None, titles
    reworked = rework_rows(context or RowContext.read(case.customer_id), rework, labels=labels, teaching=teaching)
    rows = inputs.rows.load().frame.update(reworked.drop("label_id"), on="id", maintain_order="left")
    return replace(inputs, parts=split_parts(reworked, case.customer_id)).calculate_on(rows), titles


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
    if renamed and reversals.counterparties_of(case, among=renamed):
        yield "renamed one of the customer's counterparties onto or off a list"
    if user.pk in policy_authors(case):
        yield "changed the policy while the case was open"
