"""A report as plain values, for spreadsheets and the API."""

from decimal import Decimal
from typing import Any

from django.http.response import HttpResponseBase

from core.errors import InputError
from core.money import to_decimal
from core.web.exports import csv_response, xlsx_response
from lending.reports.figures import CaseReport, ReportFigure


def plain_value(figure: ReportFigure) -> Decimal | float | None:
    if figure.value is None:
        return None
    return to_decimal(round(figure.value)) if figure.column.measure.is_money else round(figure.value, 4)


def export_report(report: CaseReport, name: str, extension: str) -> HttpResponseBase:
    """A line for each group, or for each of its reasons. There is no line of totals, so that columns can be summed."""
    headings = [report.grouping, *(column.key for column in report.columns)]
    lines: list[list[Any]] = [
        [row.label, *(plain_value(row.figure(column)) for column in report.columns)] for row in report.rows
    ]
    if report.definition.has_reasons:
        headings = [report.grouping, "reason", "cases", "share_of_declines"]
        lines = [[row.label, one.text, one.cases, round(one.share, 4)] for row in report.rows for one in row.reasons()]
    if extension == "csv":
        return csv_response(name, headings, lines)
    if extension != "xlsx":
        raise InputError("An export is csv or xlsx.")
    return xlsx_response(name, {report.definition.title: (headings, lines)})
