"""Which rows a case uses. They are loaded once, and kept in memory until one of the customer's rows changes."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from typing import Self

import polars as pl
from django.db.models import Q

from core.db import bulk
from core.memo import Memo
from lending.cases.models import Case
from lending.cashflow.books import ROW_SCHEMA
from transactions.ledger.models import Transaction
from transactions.ledger.models.transactions import TransactionQuerySet
from transactions.ledger.row_versions import rows_version


@dataclass(frozen=True)
class LoadedRows:
    """`frame` has the `ROW_SCHEMA`. `classifiers` are the ids of the versions that classified the unreviewed rows."""

    frame: pl.DataFrame
    classifiers: list[int]


_loaded: Memo[LoadedRows] = Memo(latest=3)


@dataclass(frozen=True)
class CaseRows:
    customer: int
    version: Hashable
    start: date | None
    end: date | None
    accounts_left_out: frozenset[int]

    @classmethod
    def of(cls, case: Case) -> Self:
        left_out = frozenset(case.accounts_left_out.values_list("pk", flat=True))
        return cls(case.customer_id, rows_version(case.customer_id), case.period_start, case.period_end, left_out)

    def stored(self) -> TransactionQuerySet:
        rows = Transaction.objects.ready().filter(in_period(self.start, self.end), customer=self.customer)
        return rows.exclude(account__in=self.accounts_left_out)

    def load(self) -> LoadedRows:
        return _loaded.get(self, self._load)

    def _load(self) -> LoadedRows:
        renamed = {"account": "account_id", "counterparty": "counterparty__key", "category": "category_id"}
        plain = [name for name in ROW_SCHEMA if name not in renamed]
        rows = bulk.load(self.stored().in_order(), *plain, "model_version_id", **renamed)
        unreviewed = rows["model_version_id"].filter(rows["source"] != Transaction.Source.PERSON)
        frame = rows.with_columns(pl.col("counterparty").fill_null("")).select(list(ROW_SCHEMA)).cast(ROW_SCHEMA)
        return LoadedRows(frame, sorted(unreviewed.unique()))


def in_period(start: date | None, end: date | None, *, first: str = "date", last: str = "date") -> Q:
    """Matches what overlaps the period, given the fields of its `first` and `last` days."""
    limits = {f"{last}__gte": start, f"{first}__lte": end}
    return Q(**{lookup: day for lookup, day in limits.items() if day})
