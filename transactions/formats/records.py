"""Collecting rows one at a time, for the formats that are lists of records and not tables."""

from dataclasses import replace
from typing import Any

import polars as pl

from transactions.formats import limits
from transactions.formats.amounts import DecimalMark, detect_decimal_mark, read_amounts, unreadable_amount
from transactions.formats.dates import read_dates, unreadable_date
from transactions.formats.finalise import StatedPeriod, finalise_reading, standard_text
from transactions.formats.reading import AccountSummary, Options, Reading, Skip

_TEXTS = ("date", "amount", "balance", "description", "customer", "industry", "bank", "account", "currency")
_EXTRAS = ("other_date", "utc_date", "external_id", "bank_id", "category", "category_source")


class Records:
    """Dates and amounts are kept as text until `finish`, which picks one date order and decimal mark for them all."""

    def __init__(self, format_name: str, options: Options) -> None:
        self.options = options
        self.reading = Reading(format_name, pl.DataFrame())
        self.statements: list[StatedPeriod] = []
        self.rows: list[dict[str, Any]] = []

    def begin(self, **stated: Any) -> StatedPeriod:
        """Start a statement. The rows that follow belong to it, and default to its final account and currency."""
        self.statements.append(StatedPeriod())
        self.state(**stated)
        return self.statements[-1]

    def state(self, **stated: Any) -> None:
        """Set fields of the `AccountSummary` of the current statement."""
        statement = self.statements[-1] if self.statements else self.begin()
        statement.summary = replace(statement.summary, **{key: _printable(value) for key, value in stated.items()})

    def add(self, line: int, *, date: str | None, amount: str | None, **texts: str | None) -> None:
        if not self.statements:
            self.begin()
        self.rows.append({"line": line, "statement": len(self.statements) - 1, "date": date, "amount": amount, **texts})

    def skip(self, line: int, reason: str) -> None:
        self.reading.skipped.append(Skip(line, reason))
        limits.at_most(len(self.reading.skipped), limits.SKIPPED_LINES, "lines that are not transactions")

    def finish(self, *, mark: DecimalMark | None = None) -> Reading:
        for row in self.rows:
            summary = self.statements[row["statement"]].summary
            row.update(
                {key: row.get(key) or getattr(summary, key) for key in ("customer", "bank", "account", "currency")}
            )
        schema = {"line": pl.Int64(), "statement": pl.Int64()} | dict.fromkeys((*_TEXTS, *_EXTRAS), pl.String())
        texts = pl.DataFrame(self.rows, schema=schema)

        mark = mark or detect_decimal_mark([texts["amount"], texts["balance"]]) or "."
        dates = read_dates(texts["date"], self.options)
        rows = texts.with_columns(
            date=dates.dates,
            other_date=read_dates(texts["other_date"], replace(self.options, date_order=dates.day_month_order)).dates,
            utc_date=read_dates(texts["utc_date"], self.options).dates,
            amount=read_amounts(texts["amount"], mark)["cents"],
            balance=read_amounts(texts["balance"], mark, rounded=True)["cents"],
        )
        for at in (rows["date"].is_null() | rows["amount"].is_null()).arg_true().head(1):
            if rows["date"][at] is None:
                raise unreadable_date(texts["date"][at], dates.order, rows["line"][at])
            raise unreadable_amount(texts["amount"][at], mark, rows["line"][at])

        self.reading.rows, self.reading.date_order = rows, dates.day_month_order
        if dates.alternatives:
            self.reading.doubt(dates.doubt)
        for at, total in rows.group_by("statement").agg(pl.col("amount").sum()).iter_rows():
            self.statements[at].total = total
        stated = [statement for statement in self.statements if statement.summary != AccountSummary()]
        return finalise_reading(self.reading, stated, self.options)


def _printable(value: Any) -> Any:
    return (standard_text(value) or None) if isinstance(value, str) else value
