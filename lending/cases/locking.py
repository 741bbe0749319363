"""Locking a case to decide it. Its figures are worked out before the lock is taken, and checked under it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet

from core.audit.trail import pause_actions_of
from core.db.sql import execute
from lending.cases import own_acts, reversals
from lending.cases.assessments import CaseInputs, case_scorecard, read_inputs
from lending.cases.catch_up import catch_up
from lending.cases.holds import statements_of
from lending.cases.models import Case
from lending.cases.queued_work import do_queued_work
from lending.cases.timeline import lock_case
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from transactions.alerts.models import Alert
from transactions.ledger.models import Customer, Statement

# A case that changes this many times while it is being worked out is worked out under the lock.
ATTEMPTS = 3


class CaseState(NamedTuple):
    """Two equal states give the same figures. `last_event` tells apart the same act by two people."""

    policy: PolicyVersion
    inputs: CaseInputs
    last_event: int | None

    @classmethod
    def of(cls, case: Case) -> Self:
        policy = PolicyVersion.objects.in_force()
        last_event = case.events.values_list("pk", flat=True).first()
        return cls(policy, read_inputs(case, policy, case_scorecard(case)), last_event)

    def matches(self, other: Self) -> bool:
        return (self.policy.pk, self.inputs, self.last_event) == (other.policy.pk, other.inputs, other.last_event)


@dataclass(frozen=True)
class CaseFigures:
    """The case in one `state`: as its pages show it, and `without` the decider's `own_acts` if they have made any."""

    state: CaseState
    as_shown: CaseCalculation
    classifiers: list[int]
    without: CaseCalculation | None = None
    own_acts: Collection[str] = ()


def work_out(case: Case, *, decider: User | None, by: User, expecting: Collection[str]) -> CaseFigures:
    """The case is locked only while its inputs are read. With no `decider`, nobody's acts are taken out."""
    bring_up_to_date(case.customer)
    # Holding these keeps them in a weak cache, so that they are not worked out under the lock.
    _kept = decider and reversals.rule_features_if_needed(case, decider)
    with transaction.atomic():
        _lock_all(case, by=by, expecting=expecting, rows=False)
        state = CaseState.of(case)
        reversed_acts = decider and own_acts.reverse_acts(decider, case, state.inputs)
    classifiers = state.inputs.rows.load().classifiers
    figures = state, state.inputs.calculate(), classifiers
    if decider and reversed_acts:
        return CaseFigures(*figures, *own_acts.calculate_without(decider, case, reversed_acts))
    return CaseFigures(*figures)


@contextmanager
def locked_with_figures(
    case: Case, *, decider: User | None, by: User, expecting: Collection[str], rehearse: Callable[[CaseFigures], object]
) -> Iterator[CaseFigures]:
    """Like `locked_for_decision`, with the case's figures as they are under the lock.

    Figures are lazy, so `rehearse` is called before the lock is taken, to read whichever the caller will need.
    """
    for _ in range(ATTEMPTS):
        rehearse(figures := work_out(case, decider=decider, by=by, expecting=expecting))
        with locked_for_decision(case, by=by, expecting=expecting):
            if figures.state.matches(CaseState.of(case)):
                yield figures
                return
    with locked_for_decision(case, by=by, expecting=expecting):
        yield work_out(case, decider=decider, by=by, expecting=expecting)


@contextmanager
def locked_for_decision(case: Case, *, by: User, expecting: Collection[str]) -> Iterator[None]:
    """A transaction in which nothing that the case rests on can change, and `by` can do nothing else."""
    bring_up_to_date(case.customer)
    with transaction.atomic():
        _lock_all(case, by=by, expecting=expecting, rows=True)
        bring_up_to_date(case.customer)
        yield


def bring_up_to_date(customer: Customer) -> None:
    do_queued_work(customer)
    catch_up(customer)


def _lock_all(case: Case, *, by: User, expecting: Collection[str], rows: bool) -> None:
    """Rows are locked in the order in which imports, undos and erasures lock them."""
    lock_case(case, expecting=expecting)
    customer = case.customer
    _lock(statements_of(customer).filter(status=Statement.Status.READY))
    _lock(customer.accounts.all())
    if rows:
        _lock(customer.transactions.all())
    _lock(Alert.objects.filter(transaction__customer=customer))
    pause_actions_of(by)


def _lock(rows: QuerySet[Any]) -> None:
    if connection.features.has_select_for_update:  # SQLite has already locked everything.
        locking = rows.select_for_update(no_key=True, of=["self"]).order_by("pk").values("pk")
        sql, parameters = locking.query.sql_with_params()
        execute(f"SELECT count(*) FROM ({sql}) AS locked", *parameters)  # noqa: S608
