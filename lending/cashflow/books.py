"""Everything that a case's figures are worked out from."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl

# A decision is frozen with the version of the arithmetic that made it, and replays under that version. A change that
# would alter a released version's results applies only from the next one. Release 0.1.0 has version 1.
ARITHMETIC_VERSION = 3

# Rows come oldest first within each account. `probabilities` is JSON, such as {"INCOME_CASH": 0.97, "OTHER": 0.02}.
ROW_SCHEMA = pl.Schema(
    {
        "id": pl.Int64(),
        "account": pl.String(),
        "date": pl.Date(),
        "amount": pl.Int64(),
        "balance": pl.Int64(),
        "description": pl.String(),
        "counterparty": pl.String(),
        "channel": pl.String(),
        "kind": pl.String(),
        "tag": pl.String(),
        "category": pl.String(),
        "source": pl.String(),
        "probabilities": pl.String(),
    }
)

CREDIT = pl.col("amount") > 0
DEBIT = pl.col("amount") < 0
UNREVIEWED = pl.col("source") == "model"


class CaseAccount(NamedTuple):
    """`key` is what the rows' `account` holds. `number` is any text with the account's number, or its end, in it.

    It `is_private` only if a person has said so.
    """

    key: str
    name: str
    number: str = ""
    currency: str = "AUD"
    is_private: bool = False


class CoveredSpan(NamedTuple):
    """The days that one statement covers for one account, with the balances at its ends where they are known."""

    account: str
    start: date
    end: date
    opening: int | None = None
    closing: int | None = None


class PairRuling(NamedTuple):
    """An analyst's word on whether two rows are the legs of one transfer."""

    debit: int
    credit: int
    is_transfer: bool


class SplitPart(NamedTuple):
    """A share of a row that a person split between categories."""

    id: int
    category: str
    amount: int


@dataclass(frozen=True)
class Books:
    """One customer's accounts. `roles` maps each category's code to its cash-flow role.

    `loans` has the keys of the loan accounts, whose balances are left out of the combined balance.
    """

    rows: pl.DataFrame
    accounts: tuple[CaseAccount, ...]
    spans: tuple[CoveredSpan, ...]
    roles: Mapping[str, str]
    rulings: tuple[PairRuling, ...] = ()
    parts: tuple[SplitPart, ...] = ()
    version: int = ARITHMETIC_VERSION
    loans: tuple[str, ...] = ()
