"""Importing how past loans ended, and the protected attributes that fairness is measured by."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from core.audit.trail import record
from core.db.locks import advisory_lock
from core.errors import InputError
from core.text import fold
from lending.cases.changes import update_cases
from lending.cases.loan_tables import raise_where, read_columns
from lending.cases.models import Case, Event, ProtectedAttribute
from lending.cases.models.decisions import JOINED_SNAPSHOTS
from lending.cases.tasks import assess_past_loans, queue_assessment
from lending.cases.timeline import outcome_summary
from lending.cashflow.coverage import DAY
from lending.cashflow.loans import implied_rate
from lending.policy.models import PolicyVersion
from transactions.ledger.models import Account, Customer

MAX_FILE_BYTES = 20 * 2**20
Loan = dict[str, Any]


class OutcomeCounts(NamedTuple):
    added: int
    updated: int
    unchanged: int


def import_outcomes(upload: "UploadedFile[bytes]", *, by: User) -> OutcomeCounts:
    """Import loan outcomes in one transaction, creating a case for each loan that has none. It is idempotent."""
    if (upload.size or 0) > MAX_FILE_BYTES:
        raise InputError(f"A table of loans may be up to {MAX_FILE_BYTES // 2**20} MB.")
    table = read_columns(upload.read(), needed=["defaulted"], also=ProtectedAttribute.Name.values)
    raise_where(table, pl.col("amount") <= 0, "amount should be above zero")
    raise_where(table, pl.col("application_id").str.len_chars() > 100, "application_id is over 100 characters")
    with transaction.atomic():
        advisory_lock("importing outcomes")  # Or two imports of one table would each find its loans missing.
        finder = _CaseFinder(by)
        added: list[Case] = []
        updated: list[Case] = []
        attributes = {}
        for loan in table.iter_rows(named=True):
            case = finder.find(loan)
            outcome = Case.Outcome.DEFAULTED if loan["defaulted"] else Case.Outcome.REPAID
            if case.outcome != outcome:
                case.outcome = outcome
                (updated if case.pk else added).append(case)
            attributes[case.customer_id] = loan
        Case.objects.bulk_update(updated, ["outcome"], batch_size=500)
        Event.objects.bulk_create(
            Event(case=case, action="outcome", summary=outcome_summary(case.outcome, is_imported=True), by=by)
            for case in updated + Case.objects.bulk_create(added)
        )
        update_cases([case.pk for case in updated + added], "outcome")
        queue_assessment({case.customer_id for case in updated + added})
        record_attributes(attributes, by=by)
        record("case.import_outcomes", by=by, added=len(added), updated=len(updated))
        assess_past_loans.enqueue(by=by)
    return OutcomeCounts(len(added), len(updated), len(table) - len(added) - len(updated))


class _CaseFinder:
    """Finds a table row's case by application id, or by customer, date and amount. Otherwise it builds a new one."""

    def __init__(self, by: User) -> None:
        self.by = by
        self.found: set[object] = set()
        self.usual_rate = PolicyVersion.objects.in_force().policy.usual_rate
        self.customers: dict[str, set[int]] = defaultdict(set)
        for pk, *names in Customer.objects.values_list("pk", "name", "abn"):
            for name in filter(None, names):
                self.customers[_name_key(name)].add(pk)
        self.currencies = dict(Account.objects.order_by("-pk").values_list("customer", "currency"))
        cases = list(Case.objects.select_related("decision").defer("features", "facts", *JOINED_SNAPSHOTS))
        self.by_application = {case.application_id: case for case in cases if case.application_id}
        self.by_request = {
            (case.customer_id, case.applied_on, terms.amount): case
            for case in cases
            for terms in (case, case.decision or case)
        }

    def find(self, loan: Loan) -> Case:
        case = self.by_application.get(loan["application_id"]) or self._requested(loan)
        if case.status != Case.Status.APPROVED:
            raise InputError(f"Line {loan['line']}: {case} is {case.get_status_display().lower()}, so it has no loan.")
        if case.is_unsettled:
            raise InputError(f"Line {loan['line']}: the offer in {case} has not been settled, so it has no loan.")
        identity = case.pk or case.application_id or (case.customer_id, case.applied_on, case.amount)
        if identity in self.found:
            raise InputError(f"Line {loan['line']}: this loan is also on an earlier line.")
        self.found.add(identity)
        return case

    def _requested(self, loan: Loan) -> Case:
        if absent := [name for name in ("customer", "date", "amount", "term_months") if loan[name] is None]:
            raise InputError(f"Line {loan['line']}: no case has this application_id, and there is no {absent[0]}.")
        found = self.customers.get(_name_key(loan["customer"]), set())
        if len(found) != 1:
            cause = (
                "several customers are called this, so give the ABN" if found else "no customer has this name or ABN"
            )
            raise InputError(f"Line {loan['line']}: {cause}.")
        [customer] = found
        return self.by_request.get((customer, loan["date"], loan["amount"])) or Case(
            customer_id=customer,
            application_id=loan["application_id"] or "",
            applied_on=loan["date"],
            period_end=loan["date"] - DAY,
            amount=loan["amount"],
            currency=self.currencies.get(customer, ""),
            term_months=loan["term_months"],
            rate=Decimal(f"{self._rate(loan):.3f}"),
            status=Case.Status.APPROVED,
            created_by=self.by,
        )

    def _rate(self, loan: Loan) -> float:
        if loan["rate"] is not None:
            return float(loan["rate"])
        if loan["monthly_repayment"] is not None:
            return implied_rate(loan["amount"], loan["term_months"], loan["monthly_repayment"])
        return self.usual_rate


def _name_key(name: str) -> str:
    return fold(name).replace(" ", "")


@transaction.atomic
def record_attributes(answers: Mapping[int, Mapping[str, Any]], *, by: User | None) -> None:
    """`answers` are keyed by customer id and then by attribute. Other keys, and empty answers, are ignored."""
    given = [
        ProtectedAttribute(customer_id=customer, name=name, value=str(values[name]).strip().lower()[:60])
        for customer, values in answers.items()
        for name in ProtectedAttribute.Name.values
        if values.get(name) not in (None, "")
    ]
    if given:
        ProtectedAttribute.objects.bulk_create(
            given, update_conflicts=True, unique_fields=["customer", "name"], update_fields=["value"]
        )
        record("customer.attributes", by=by, answers=len(given))
