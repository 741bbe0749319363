"""Works out a report: a figure for each group and measure, with the filters that select the cases behind it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl
from django.db.models import Count, F, Min, Q, QuerySet, Sum
from django.utils import timezone

from core.db import bulk
from lending.cases.models import Case
from lending.reports.balances import LOAN_TERMS, balance_owing
from lending.reports.definitions import ReportDefinition, ReportMeasure
from lending.reports.groupings import TYPED, group_key, group_labels, group_query
from lending.reports.segments import SEGMENTS

Query = dict[str, Any]


class ReportColumn(NamedTuple):
    """Money has a column for each currency."""

    measure: ReportMeasure
    currency: str = ""

    @property
    def key(self) -> str:
        return "_".join(filter(None, [self.measure.key, self.currency]))

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.measure.title, self.currency]))


class ReportFigure(NamedTuple):
    """`query` is the filters that select its `cases`, within those of the report."""

    column: ReportColumn
    value: float | None
    cases: int
    query: Query


class ReasonFigure(NamedTuple):
    text: str
    cases: int
    share: float
    query: Query


@dataclass
class ReportRow:
    """`counts` are by segment and currency, and `values` by measure and currency. A currency of "" is all of them."""

    label: str = "All"
    query: Query = field(default_factory=dict)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    values: defaultdict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(int))
    reason_counts: Counter[str] = field(default_factory=Counter)

    def figure(self, column: ReportColumn) -> ReportFigure:
        measure, currency = column
        cases = self.counts[measure.segment, currency]
        value: float | None = cases if measure.kind == "count" else self.values[measure.key, currency]
        if measure.kind == "share":
            value = cases / whole if (whole := self.counts[measure.of, ""]) else None
        elif measure.kind == "hours" and not cases:
            value = None
        query = self.query | {"segment": measure.segment} | ({"currency": currency} if currency else {})
        return ReportFigure(column, value, cases, query)

    def reasons(self, most: int | None = None) -> list[ReasonFigure]:
        """The commonest first."""
        commonest = sorted(self.reason_counts.items(), key=lambda item: (-item[1], item[0]))[:most]
        declines = self.counts["declined", ""]
        return [
            ReasonFigure(text, cases, cases / max(declines, cases), self.query | {"reason": text})
            for text, cases in commonest
        ]


class CaseReport:
    """Its `rows` are the latest month first, or else the largest group first."""

    def __init__(self, definition: ReportDefinition, cases: QuerySet[Case], grouping: str) -> None:
        self.definition, self.grouping, self.total = definition, grouping, ReportRow()
        covered = Q(*(SEGMENTS[name].condition for name in definition.covers), _connector=Q.OR)
        self._cases = cases.filter(covered).annotate(key=group_key(grouping)).order_by()
        self._rows: dict[Any, ReportRow] = defaultdict(ReportRow)
        spellings = self._count()
        self._name_rows(spellings)
        for measure in definition.measures:
            if measure.kind == "balance":
                self._add_balances(measure)
        if quantiles := [measure for measure in definition.measures if measure.kind == "hours"]:
            self._add_times(quantiles)
        if definition.has_reasons:
            self._add_reasons()

        currencies = sorted({currency for _, currency in self.total.counts if currency})
        self.columns = [
            ReportColumn(measure, currency)
            for measure in definition.measures
            for currency in (currencies if measure.is_money else [""])
        ]
        in_order = sorted(spellings, reverse=True) if grouping == "month" else sorted(spellings, key=self._size_order)
        self.rows = [self._rows[key] for key in in_order]

    def _size_order(self, key: Any) -> tuple[int, str]:
        row = self._rows[key]
        return -sum(row.counts[name, ""] for name in self.definition.covers), row.label

    def _count(self) -> dict[Any, Any]:
        """Store the counts and sums, and return each group's spelling by its key."""
        measures = self.definition.measures
        segments = {one.segment for one in measures} | {one.of for one in measures if one.kind == "share"}
        sums = [one for one in measures if one.kind == "sum"]
        totals = {f"count_{name}": Count("pk", filter=SEGMENTS[name].condition) for name in segments}
        groups: Any = self._cases.values("key", "currency").annotate(
            **totals,
            **{f"sum_{one.key}": Sum(one.of, filter=SEGMENTS[one.segment].condition, default=0) for one in sums},
            **({"spelling": Min(TYPED[self.grouping])} if self.grouping in TYPED else {}),
        )
        spellings: dict[Any, Any] = {}
        for group in groups.order_by("currency"):
            spellings.setdefault(group["key"], group.get("spelling", group["key"]))
            currency = Case.currency_meant_by(group["currency"])
            for row in (self._rows[group["key"]], self.total):
                for name in segments:
                    row.counts[name, ""] += group[f"count_{name}"]
                    row.counts[name, currency] += group[f"count_{name}"]
                for measure in sums:
                    row.values[measure.key, currency] += group[f"sum_{measure.key}"]
        return spellings

    def _name_rows(self, spellings: dict[Any, Any]) -> None:
        labels = group_labels(self.grouping, spellings.values())
        for key, spelling in spellings.items():
            self._rows[key].label, self._rows[key].query = labels[spelling], group_query(self.grouping, spelling)

    def _add_balances(self, measure: ReportMeasure) -> None:
        running = self._cases.filter(SEGMENTS[measure.segment].condition).annotate(**LOAN_TERMS)
        loans = self._frame(running, "key", "currency", *LOAN_TERMS)
        owing = loans.group_by("key", "currency").agg(balance_owing(timezone.localdate()).sum().alias("balance"))
        for key, currency, balance in owing.iter_rows():
            for row in (self._rows[key], self.total):
                row.values[measure.key, Case.currency_meant_by(currency)] += balance

    def _add_times(self, measures: list[ReportMeasure]) -> None:
        times = self._frame(self._cases.annotate(hours=F("digest__hours_to_decide")), "key", "hours")
        quantiles = [pl.col("hours").quantile(one.of, "linear").alias(one.key) for one in measures]
        found = [(self._rows[key], hours) for key, *hours in times.group_by("key").agg(quantiles).iter_rows()]
        for row, hours in [*found, (self.total, times.select(quantiles).row(0))]:
            row.values.update({(one.key, ""): value for one, value in zip(measures, hours, strict=True)})

    @staticmethod
    def _frame(cases: QuerySet[Case], *columns: str) -> pl.DataFrame:
        """For rows this narrow, a plain fetch is several times faster than the COPY that `bulk.load` uses."""
        return pl.concat([bulk.load(cases.none(), *columns), *bulk.stream(cases, *columns)])

    def _add_reasons(self) -> None:
        given = self._cases.values("key", text=F("digest__reasons__text")).annotate(cases=Count("pk"))
        for group in given:
            for row in (self._rows[group["key"]], self.total):
                row.reason_counts[group["text"]] += group["cases"]
