"""Separating a table's transactions from its other lines. Each line becomes a row, a skip with a reason, or an
error."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import Any, get_args

import polars as pl

from core.text import fold_words
from transactions.formats import limits
from transactions.formats.amounts import unreadable_amount
from transactions.formats.dates import unreadable_date
from transactions.formats.phrases import (
    AUTHORISATION,
    HOLD_TYPE,
    PENDING_DESCRIPTION,
    PENDING_HEADING,
    SUBTOTAL,
    SUMMARY_OR_PENDING_HINT,
    Summary,
    may_be_merchant,
    may_be_reference,
    mentions_total,
    summary_kind,
    unposted_reason,
)
from transactions.formats.reading import ReadError, Skip
from transactions.formats.tabular.cells import Cells
from transactions.formats.tabular.grid import cells_of, is_empty_line
from transactions.formats.tabular.headings import is_header
from transactions.formats.tabular.table import Table, is_transaction
from transactions.formats.tabular.titles import account_in, balance_in, currency_named_in

# Each line that may be a total costs a pass over the table, so only so many are tried.
_FOOTER_LINES = 20
_MOST_SUBTOTALS = 1000


@dataclass
class ClassifiedLines:
    """`deferred_errors` are raised unless the running balance shows that no money is missing.

    `from_titles` has the accounts and currencies that title lines name, by line number. `headings` has the text of
    each title and note.
    """

    rows: pl.DataFrame
    skipped: list[Skip] = field(default_factory=list)
    stated: dict[Summary, list[tuple[int, int]]] = field(default_factory=dict)
    from_titles: dict[str, dict[int, str]] = field(default_factory=dict)
    deferred_errors: list[ReadError] = field(default_factory=list)
    headings: list[tuple[int, str]] = field(default_factory=list)


class LineClassifier:
    """Ordinary rows pass a vectorised test. Only the irregular lines are examined one by one."""

    def __init__(self, table: Table, mapping: dict[str, int], cells: Cells) -> None:
        self.table, self.mapping, self.cells = table, mapping, cells
        self.lines = ClassifiedLines(cells.frame)
        self.continued: dict[int, list[str]] = {}
        self.previous = (-2, -1)  # The last line that continued a description, and the row that it continued.
        self.dropped: set[int] = set()
        self.last_dated: int = max(cells.frame["date"].is_not_null().arg_true().tail(1), default=-1)
        self.subtotals = [-1]  # Where each line that is labelled as one is.
        self.irregular: set[int] = set()
        self.in_footer = False
        self.currency: str | None = None
        types = [str(at) for at, name in enumerate(table.headers) if fold_words(name) in ("type", "transaction type")]
        self.holds = {at for name in types for at in table.body[name].str.contains(HOLD_TYPE).arg_true()}

    def classify(self) -> ClassifiedLines:
        frame, table = self.cells.frame, self.table
        irregular = frame.select(self._is_irregular()).to_series().arg_true()
        limits.at_most(len(irregular) + table.titles.height, limits.SKIPPED_LINES, "lines that are not transactions")
        for line, texts in cells_of(table.titles):
            self._record_skip(line, texts, "title" if any(texts) else "empty")
        empty = table.body[irregular].select(is_empty_line()).to_series()
        self.lines.skipped += map(Skip, frame["line"].gather(irregular.filter(empty)), repeat("empty"))
        self.dropped.update(irregular.filter(empty))
        irregular = irregular.filter(~empty)
        self.irregular.update(irregular)
        for at, (line, texts), row in zip(
            irregular, cells_of(table.body[irregular]), frame[irregular].iter_rows(named=True), strict=True
        ):
            if at - 1 not in self.dropped:
                self.currency = None
            if reason := self._skip_reason(at, texts, row):
                self.dropped.add(at)
                self._record_skip(line, texts, reason)
                self.in_footer |= at > self.last_dated and reason in get_args(Summary)
        self.lines.rows = self._kept() if len(irregular) or self.dropped else frame
        self._drop_pending_sections()
        return self.lines

    def _drop_pending_sections(self) -> None:
        """Rows under a heading such as "Pending transactions" are pending, up to the next heading."""
        for (start, heading), (end, _) in pairwise([*self.lines.headings, (limits.EXTRACT_LINES, "")]):
            if PENDING_HEADING.fullmatch(heading):
                is_pending = pl.col("line").is_between(start, end)
                self.lines.skipped += map(Skip, self.lines.rows.filter(is_pending)["line"], repeat("pending"))
                self.lines.rows = self.lines.rows.filter(~is_pending)

    def _is_irregular(self) -> pl.Expr:
        frame, money, description = self.cells.frame, self.cells.money, pl.col("description")
        suspects = frame["description"].filter(frame["description"].str.contains(SUMMARY_OR_PENDING_HINT)).unique()
        named = [text for text in suspects if len(text) < 80 and (summary_kind(text) or may_be_merchant(text))]
        named.extend(suspects.filter(suspects.str.contains(f"{PENDING_DESCRIPTION}|{AUTHORISATION}|{SUBTOTAL}")))
        tests = [
            pl.col("date").is_null(),
            pl.all_horizontal(pl.col(money).is_null()),
            pl.any_horizontal(pl.col("^.*_unreadable$")),
        ]
        if named:
            tests.append(description.is_in(named))
        if self.holds:
            tests.append(pl.int_range(pl.len()).is_in(list(self.holds)))
        if "status" in frame.columns:
            tests.append(
                pl.col("status").is_in([s for s in frame["status"].drop_nulls().unique() if self._unposted(s)])
            )
        return pl.any_horizontal(tests).fill_null(False)

    def _unposted(self, status: str) -> str | None:
        if fold_words(self.table.headers[self.mapping["status"]]) == "pending":
            return "pending" if fold_words(status) in ("true", "yes", "y", "1", "pending") else None
        return unposted_reason(status)

    def _skip_reason(self, at: int, texts: list[str], row: dict[str, Any]) -> str | None:
        """Why an irregular line is skipped, or None if it is a transaction after all."""
        line, date_text, description = row["line"], texts[self.mapping["date"]], row["description"] or ""
        if reason := unposted_reason(date_text) or (row.get("status") and self._unposted(row["status"])):
            return reason
        if re.search(SUBTOTAL, description) and self._is_subtotal(at, row):
            return "total"
        if row["date"] is None:
            return self._undated_reason(at, texts, row)
        if (
            at in self.holds
            or re.search(AUTHORISATION, description)
            or (re.search(PENDING_DESCRIPTION, description) and row["balance"] is None)
        ):
            return "pending"
        if kind := self._dated_summary(at, description, row):
            return kind
        for name in (*self.cells.money, "fee", "balance"):
            if row.get(f"{name}_unreadable"):
                what = name if name in ("fee", "balance") else "amount"
                raise unreadable_amount(texts[self.mapping[name]], self.cells.mark, line, what=what)
        if any(row[name] is not None for name in self.cells.money):
            return None
        if sum(map(bool, texts)) == 1:
            return "date heading"
        if kind := next(filter(None, map(summary_kind, texts)), None):
            return kind
        self.lines.deferred_errors.append(unreadable_amount(None, self.cells.mark, line))
        return "no amount"

    def _dated_summary(self, at: int, description: str, row: dict[str, Any]) -> Summary | None:
        """The kind of summary that a dated line is, or None. With an amount, its label alone may not be enough."""
        kind = summary_kind(description)
        sizes = [abs(row[name]) for name in self.cells.money if row[name]]
        if not sizes:
            return kind
        if self._moves_balance(at, row):
            return None
        # No balance comes before the oldest row's, but a true opening balance would not state two figures.
        is_oldest = kind == "opening balance" and at in (0, self.last_dated)
        if is_oldest and row["balance"] is not None and len(sizes) == 1 and sizes[0] != abs(row["balance"]):
            return None
        if not may_be_merchant(description):
            is_among_rows = 0 < at < self.last_dated and self.irregular.isdisjoint((at - 1, at + 1))
            return None if is_among_rows and may_be_reference(description) else kind
        is_at_end = self.last_dated - at < _FOOTER_LINES and self.irregular.issuperset(range(at, self.last_dated))
        if at < 2 or "customer" in row or not is_at_end:
            return None
        if self._sums_up(row, at):
            return "total"
        return "closing balance" if fold_words(description) == "new balance" and row["balance"] is None else None

    def _is_subtotal(self, at: int, row: dict[str, Any]) -> bool:
        """Whether a line that is labelled as a period's total is the sum of the rows since the last, or of them all."""
        start = self.subtotals[-1] + 1
        self.subtotals.append(at)
        has_money = any(row[name] for name in self.cells.money)
        if not has_money or "customer" in row or len(self.subtotals) > _MOST_SUBTOTALS or self._moves_balance(at, row):
            return False
        if self._sums_up(row, at, start=start):
            return True
        return start > 0 and self.last_dated - at < _FOOTER_LINES and self._sums_up(row, at)

    def _moves_balance(self, at: int, row: dict[str, Any]) -> bool:
        size = abs(next(row[name] for name in self.cells.money if row[name]))
        if row["balance"] is None or abs(row["balance"]) == size:
            return False
        nearby = self.cells.frame["balance"][max(at - 1, 0) : at + 2].drop_nulls()
        return any(abs(row["balance"] - balance) == size for balance in nearby)

    def _sums_up(self, row: dict[str, Any], at: int, *, start: int = 0) -> bool:
        """Whether each figure is the sum of its column above, or of the debits or credits in that column."""
        above = self.cells.frame[start:at].filter(self._is_kept(start), pl.col("date").is_not_null())
        if above.height < 2:
            return False
        return all(row[name] is None or abs(row[name]) in _sums(above, name) for name in self.cells.money)

    def _is_kept(self, start: int = 0) -> pl.Expr:
        return ~(pl.int_range(pl.len()) + start).is_in(list(self.dropped))

    def _undated_reason(self, at: int, texts: list[str], row: dict[str, Any]) -> str | None:
        line, date_text = row["line"], texts[self.mapping["date"]]
        after_rows = at > self.last_dated
        if is_header(texts):
            if not after_rows and list(map(fold_words, texts)) != list(map(fold_words, self.table.headers)):
                raise ReadError("a second table starts here, with other columns. Save each in its own file.", line)
            return "header"
        if kind := next(filter(None, map(summary_kind, texts)), None):
            return kind
        amounts = [row[name] for name in self.cells.money if row[name] is not None]
        looks_dated = re.match(r"\W*\d{1,4}\W{1,2}\w{1,9}\W{1,2}\d", date_text)
        has_money = amounts or any(row[f"{name}_unreadable"] for name in self.cells.money)
        if looks_dated and (has_money or re.search(r"\d[.,]\d\d\b(?![./])", " ".join(texts))):
            raise unreadable_date(date_text, self.cells.dates.order, line)
        if not amounts:
            return self._text_only_reason(at, texts, row)
        if self.in_footer and not is_transaction(texts):
            return "total"
        if mentions_total(date_text) or (not date_text and self._is_total(at, texts, row)):
            return "total"
        if date_text:
            raise unreadable_date(date_text, self.cells.dates.order, line)
        self.lines.deferred_errors.append(unreadable_date(None, None, line))
        return None

    def _text_only_reason(self, at: int, texts: list[str], row: dict[str, Any]) -> str:
        """For a line with neither a date nor an amount where they belong."""
        if is_transaction(texts) and sum(map(bool, texts)) > 2 and not any(map(mentions_total, texts)):
            self.lines.deferred_errors.append(
                ReadError("the row's cells are not in the header's columns.", row["line"])
            )
        has_figures = any(
            texts[self.mapping[name]] for name in ("date", "balance", *self.cells.money) if name in self.mapping
        )
        is_label = has_figures or fold_words(row["description"] or "") in ("", "total", "totals")
        if not is_label and self._continues(at, row["description"]):
            return "continues the description above"
        return "total" if any(map(mentions_total, texts)) else "note"

    def _is_total(self, at: int, texts: list[str], row: dict[str, Any]) -> bool:
        after_rows = at > self.last_dated
        if any(fold_words(text) in ("total", "totals") or (after_rows and mentions_total(text)) for text in texts):
            return True
        return 0 < at - self.last_dated <= _FOOTER_LINES and self._sums_up(row, self.last_dated + 1)

    def _continues(self, at: int, text: str) -> bool:
        parent = self.previous[1] if self.previous[0] == at - 1 else at - 1
        if parent < 0 or parent in self.dropped:
            return False
        self.continued.setdefault(parent, []).append(text)
        self.previous = (at, parent)
        return True

    def _record_skip(self, line: int, texts: list[str], reason: str) -> None:
        """Record a skip, and any balance or account number that the line states."""
        kind = next(filter(None, map(summary_kind, texts)), None)
        balance = kind if kind != "total" else None
        if balance and (cents := balance_in(texts, self.mapping.get("balance"), self.cells.mark)) is not None:
            self.lines.stated.setdefault(balance, []).append((line, cents))
        if reason in ("title", "note"):
            self.lines.headings.append((line, " ".join(texts)[:100]))
            if not kind and (account := account_in(texts)):
                self.lines.from_titles.setdefault("account", {})[line] = account
            self.currency = currency_named_in(texts) or self.currency
        # A note on one row may name a foreign currency, so a currency counts only above a header.
        if self.currency and reason in ("title", "header"):
            self.lines.from_titles.setdefault("currency", {})[line] = self.currency
        self.lines.skipped.append(Skip(line, balance or reason))

    def _kept(self) -> pl.DataFrame:
        frame = self.cells.frame
        if self.continued:
            descriptions = frame["description"]
            longer = [" ".join(filter(None, [descriptions[at], *more])) for at, more in self.continued.items()]
            frame = frame.with_columns(descriptions.scatter(list(self.continued), longer))
        kept = frame.with_columns(pl.col("date").forward_fill()).filter(self._is_kept())
        if kept["date"].has_nulls():
            raise unreadable_date(None, None, kept["line"][0])
        return kept


def _sums(rows: pl.DataFrame, name: str) -> set[int]:
    way = "direction" if "direction" in rows.columns else pl.col(name).sign().alias("way")
    parts = rows.group_by(way).agg(pl.col(name).sum())[name]
    return {abs(int(parts.sum())), *parts.abs()}
