from functools import cached_property

from django.utils import timezone

from core.db import bulk
from core.web.tables import MoneyColumn, NumberColumn
from lending.cases.models import Case
from lending.cases.tables import CaseTable
from lending.reports.balances import LOAN_TERMS, balance_owing


class ReportCaseTable(CaseTable):
    class Meta:
        order_by = "-id"
        exclude = ["age", "due_at"]
        empty_text = "No cases yet."


class RunningLoanTable(ReportCaseTable):
    """The loans behind a balance, each with its part of it."""

    balance = MoneyColumn(empty_values=(), orderable=False)
    missed_repayments = NumberColumn("Missed")

    class Meta(ReportCaseTable.Meta):
        exclude = [*ReportCaseTable.Meta.exclude, "status", "recommendation", "cover"]
        sequence = ["id", "customer", "balance", "missed_repayments", "..."]

    @cached_property
    def _balances(self) -> dict[int, int]:
        """Of the loans on this page, by their cases' ids."""
        shown = Case.objects.filter(pk__in=[row.record.pk for row in self.paginated_rows])
        loans = bulk.load(shown.annotate(**LOAN_TERMS), "id", *LOAN_TERMS)
        return dict(loans.select("id", balance_owing(timezone.localdate())).iter_rows())

    def render_balance(self, record: Case) -> str:
        return self.render_amount(self._balances[record.pk], record)
