from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.web.lists import filter_context, filtered, list_page
from lending.cases.models import Case
from lending.cases.tables import CASE_EXPORT
from lending.reports.charts import report_charts
from lending.reports.definitions import REPORTS
from lending.reports.exports import export_report
from lending.reports.figures import CaseReport, ReportRow
from lending.reports.filters import ReportCaseFilter, ReportFilter
from lending.reports.groupings import GROUPINGS
from lending.reports.links import link_within
from lending.reports.tables import ReportCaseTable, RunningLoanTable
from transactions.ledger.populations import samples_exist

SHOWN_ROWS, SHOWN_REASONS = 60, 3
WITH_BALANCES = {one.segment for report in REPORTS.values() for one in report.measures if one.kind == "balance"}


@Requires(read=Can.VIEW_ALL)
def report_page(request: UserRequest, name: str = "volumes", by: str = "month") -> HttpResponseBase:
    if name not in REPORTS or by not in GROUPINGS:
        raise Http404
    filters = ReportFilter(request.GET, Case.objects.visible_to(request.user))
    if extension := request.GET.get("export"):
        response = export_report(CaseReport(REPORTS[name], filtered(filters), by), f"{name}-by-{by}", extension)
        used = sorted(one for one in filters.filters if request.GET.get(one))
        record("export", by=request.user, what=f"{name} by {by}", format=extension, filters=used)
        return response
    report = CaseReport(REPORTS[name], filters.qs if filters.is_valid() else Case.objects.none(), by)

    def page_url(other: str, grouping: str, **more: Any) -> str:
        return link_within(filters, reverse("reports:report", args=[other, grouping]))(**more)

    def shown(row: ReportRow) -> dict[str, Any]:
        return {
            "label": row.label,
            # A month is broken down by product, and any other group by month.
            "url": row.query and page_url(name, "product" if by == "month" else "month", **row.query),
            "figures": [(one, cases_url(**one.query)) for one in map(row.figure, report.columns)],
            "reasons": [(one, cases_url(**one.query)) for one in row.reasons(SHOWN_REASONS if row.query else None)],
        }

    cases_url = link_within(filters, reverse("reports:cases"))
    filters.name_linked_filters()
    context = {
        "report": report,
        "report_tabs": [(one.title, page_url(other, by), other == name) for other, one in REPORTS.items()],
        "grouping_tabs": [(one.capitalize(), page_url(name, one), one == by) for one in GROUPINGS],
        "charts": report_charts(report, cases_url) if report.rows else [],
        "rows": [shown(row) for row in (report.total, *report.rows[:SHOWN_ROWS])],
        "hidden_rows": max(0, len(report.rows) - SHOWN_ROWS),
        "has_samples": samples_exist(),
        "sample": filters.is_sample,
        "export_formats": ("csv", "xlsx"),
    }
    return render(request, "reports/report.html", filter_context(filters) | context)


@Requires(read=Can.VIEW_ALL)
def case_list(request: UserRequest) -> HttpResponseBase:
    cases = Case.objects.visible_to(request.user).with_approved_terms().select_related("customer", "assignee")
    filters = ReportCaseFilter(request.GET, cases)
    filters.name_linked_filters()
    table = RunningLoanTable if request.GET.get("segment") in WITH_BALANCES else ReportCaseTable
    return list_page(request, "reports/cases.html", filters=filters, table=table, export=CASE_EXPORT)
