"""What every reader returns, and the errors that it may raise."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

import polars as pl

from core.errors import InputError
from transactions.formats.source_document import SourceDocument

DateOrder = Literal["dmy", "mdy"]
Progress = Callable[[int, int], None]

# Amounts and balances are hundredths of the currency unit, money in positive. `other_date` is a second day that the
# file gives a row, such as its day of posting beside its day of purchase. `utc_date` is the day that a feed wrote,
# where that was moved into the local time zone.
ROW_SCHEMA = pl.Schema(
    {
        "line": pl.Int64(),
        "customer": pl.String(),
        "industry": pl.String(),
        "bank": pl.String(),
        "account": pl.String(),
        "date": pl.Date(),
        "amount": pl.Int64(),
        "currency": pl.String(),
        "description": pl.String(),
        "balance": pl.Int64(),
        "external_id": pl.String(),
        "bank_id": pl.String(),
        "category": pl.String(),
        "category_source": pl.String(),
        "other_date": pl.Date(),
        "utc_date": pl.Date(),
    }
)
ACCOUNT_KEY = ("customer", "account", "currency")

# What a person may map a table's columns to.
FIELDS = {
    "date": "Date",
    "other_date": "Other date, of purchase or posting",
    "description": "Description",
    "description_2": "More description",
    "amount": "Amount",
    "debit": "Money out",
    "credit": "Money in",
    "fee": "Fee on top of the amount",
    "direction": "Debit or credit mark",
    "balance": "Balance",
    "balance_direction": "Balance's DR or CR",
    "account": "Account",
    "currency": "Currency",
    "status": "Pending or posted",
    "customer": "Customer",
    "industry": "Industry",
    "bank": "Bank",
    "category": "Category",
    "external_id": "Stable row id",
    "bank_id": "Bank's id for the row",
}


class Skip(NamedTuple):
    line: int
    reason: str


class Break(NamedTuple):
    """A place where the stated balance (`found`) is not what the rows before it add up to (`expected`)."""

    account: str | None
    line: int
    expected: int
    found: int
    customer: str | None = None


@dataclass(frozen=True)
class AccountSummary:
    """What a file itself states about one account. With `is_feed_id`, `account` is not the account's number."""

    customer: str | None = None
    account: str | None = None
    name: str | None = None
    bank: str | None = None
    currency: str | None = None
    start: date | None = None
    end: date | None = None
    opening: int | None = None
    closing: int | None = None
    is_feed_id: bool = False


@dataclass(frozen=True)
class Layout:
    """A table's shape. `signature` is the same for every export in that layout, so a mapping can be remembered."""

    signature: str
    headers: list[str]
    sample: list[list[str]]
    mapping: dict[str, int]


@dataclass(frozen=True)
class Application:
    """The loan application that came with the rows. `loan_amount` is in cents, and `rate` is as the sender wrote it."""

    id: str
    industry: str | None = None
    abn: str | None = None
    business_name: str | None = None
    loan_amount: int | None = None
    term_months: int | None = None
    rate: Decimal | None = None


def ignore_progress(done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


@dataclass(frozen=True)
class Options:
    """Settings and answers from the caller, for what a file may leave unclear."""

    date_order: DateOrder | None = None
    usual_order: DateOrder = "dmy"
    currency: str = "AUD"
    mapping: dict[str, int] | None = None
    passwords: tuple[str, ...] = field(default=(), repr=False)
    progress: Progress = field(default=ignore_progress, repr=False)
    time_zone: str = "Australia/Sydney"
    text_only: bool = False


@dataclass
class Reading:
    """One file's transactions, oldest first within each account, with its accounts, warnings and balance checks."""

    format: str
    rows: pl.DataFrame
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    in_doubt: bool = False
    date_order: DateOrder | None = None
    accounts: list[AccountSummary] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    reconciled: bool | None = None
    edited: bool = False
    layout: Layout | None = None
    application: Application | None = None
    holders: list[str] = field(default_factory=list)
    address: str | None = None
    source: SourceDocument | None = None

    def doubt(self, *reasons: str) -> None:
        """Add warnings that a person must confirm before the file is imported."""
        self.in_doubt |= bool(reasons)
        self.warnings += reasons


class ReadError(InputError):
    """The file cannot be read. The message says why, and names the line where there is one."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause if line is None else f"Line {line}: {cause}")
        self.line = line


class PasswordNeeded(ReadError):  # noqa: N818
    """The file is locked, and none of the given passwords opens it."""


class NoStatementFound(ReadError):  # noqa: N818
    """The file's pages were read, but they hold no transactions. It may be a letter or a licence."""


class RowsNotFound(NoStatementFound):
    """The pages state an opening and a closing balance, so they are a statement's, but no transactions were found."""


class ColumnsInDoubt(ReadError):  # noqa: N818
    """The table cannot be read until a person maps its columns."""

    def __init__(self, cause: str, layout: Layout) -> None:
        super().__init__(cause)
        self.layout = layout
