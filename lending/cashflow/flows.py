"""Gives each row the one flow that it counts in."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from lending.cashflow.books import CREDIT, DEBIT, UNREVIEWED, Books, SplitPart
from lending.cashflow.dishonours import Return, find_returns
from lending.cashflow.transfers import Pair, Transfers, find_transfers
from ml.enrichment.vocabulary import Kind, Tag


class Flow(StrEnum):
    REVENUE = "revenue"
    FUNDING = "funding"
    TRANSFER_IN = "transfer_in"
    RE_CREDIT = "re_credit"
    REFUND = "refund"
    INTEREST = "interest"
    TAX_REFUND = "tax_refund"
    GRANT = "grant"
    INSURANCE_CLAIM = "insurance_claim"
    WINNINGS = "winnings"
    ASSET_SALE = "asset_sale"
    OTHER_CREDIT = "other_credit"
    OPERATING = "operating"
    TAX = "tax"
    DEBT_SERVICE = "debt_service"
    DRAWINGS = "drawings"
    ASSET_PURCHASE = "asset_purchase"
    TRANSFER_OUT = "transfer_out"
    RETURNED_DEBIT = "returned_debit"
    OTHER_DEBIT = "other_debit"


FLOW = pl.col("flow")
_ROLE = pl.col("role")
_EXPLAINED_BY_TAG = [Flow.REFUND, Flow.INTEREST, Flow.TAX_REFUND, Flow.GRANT, Flow.INSURANCE_CLAIM, Flow.WINNINGS]
_COUNTED_DEBITS = [Flow.OPERATING, Flow.TAX, Flow.DEBT_SERVICE, Flow.DRAWINGS, Flow.ASSET_PURCHASE]

PAYER = (
    pl.when(pl.col("counterparty") != "")
    .then("counterparty")
    .otherwise(
        pl.col("description").str.to_lowercase().str.replace_all(r"[^\p{L}]+", " ").str.strip_chars().str.head(100)
    )
)
# Roles cannot tell a bet from other drawings, so this reads a category's code.
GAMBLING = FLOW.eq(Flow.DRAWINGS) & (
    (pl.col("category") == "GAMBLING") | ((pl.col("kind") == Kind.BOOKMAKER) & UNREVIEWED)
)


@dataclass(frozen=True)
class Flows:
    """The books' rows with `role`, `flow`, `payer`, `settled` (no category would change the flow) and `dishonour`."""

    rows: pl.DataFrame
    transfers: Transfers
    dishonours: list[Return]


def among(ids: list[int] | tuple[int, ...]) -> pl.Expr:
    return pl.col("id").is_in(pl.Series(ids, dtype=pl.Int64).implode())


def trace_flows(books: Books) -> Flows:
    role = pl.col("category").replace_strict(dict(books.roles), default="", return_dtype=pl.String)
    rows = books.rows.with_columns(role=role)
    returns = find_returns(rows)
    returned = among([row for event in returns for row in (event.debit, event.re_credit) if row is not None])
    transfers = find_transfers(books, rows.filter(~returned))
    paired = among([leg for pair in transfers.pairs for leg in pair[:2]])
    # Money that goes to an owner, or comes from one, keeps its role even where it is worded as a transfer.
    moved = paired | (among(transfers.unpaired) & ~_ROLE.is_in(["drawings", "debt_service", "funding"]))
    moved |= among(transfers.numbered_rows) & CREDIT
    dishonours = [event for event in returns if event.is_dishonour]
    if books.parts:
        rows = _split(rows, books.parts, unless=returned | paired).with_columns(role=role)
    if books.loans and books.version >= 3:
        rows, repays = _with_loan_repayments(books, rows, transfers.pairs)
        moved &= ~repays
    rows = rows.with_columns(
        flow=flow_by_role(returned=returned, moved=moved),
        settled=returned | (paired if books.version >= 2 else moved),
        dishonour=among([event.rows[0] for event in dishonours]),
        payer=PAYER,
    )
    return Flows(rows, transfers, dishonours)


def _with_loan_repayments(books: Books, rows: pl.DataFrame, pairs: list[Pair]) -> tuple[pl.DataFrame, pl.Expr]:
    """A transfer into a loan account serves a debt. Also returns whether a row is one.

    The interest that such a loan is charged is within its repayments, so it is not an expense too. A line of credit is
    drawn again and again, so only the transfers into it that are classified as repayments count.
    """
    accounts = dict(rows.filter(among([leg for pair in pairs for leg in pair[:2]])).select("id", "account").iter_rows())
    drawdowns = Counter(accounts[pair.debit] for pair in pairs)
    classified = set(rows.filter(_ROLE == Flow.DEBT_SERVICE)["id"])
    repaid = {
        debit: loan
        for debit, credit, _ in pairs
        if (loan := accounts[credit]) in books.loans and accounts[debit] not in books.loans
        if debit in classified or drawdowns[loan] <= 1
    }
    repays = among(list(repaid))
    is_interest = DEBIT & pl.col("account").is_in(set(repaid.values())) & (pl.col("tag") == Tag.INTEREST)
    role = pl.when(repays).then(pl.lit(Flow.DEBT_SERVICE.value)).when(is_interest).then(pl.lit("neutral"))
    # "Transfer to xx4021" names no lender, and would be grouped with the transfers to every other account.
    names = {account.key: account.name.lower() for account in books.accounts}
    lenders = {debit: names[loan] for debit, loan in repaid.items() if debit not in classified}
    lender = pl.col("id").replace_strict(lenders, default=pl.col("counterparty"), return_dtype=pl.String)
    return rows.with_columns(role=role.otherwise(_ROLE), counterparty=lender), repays


def _split(rows: pl.DataFrame, parts: tuple[SplitPart, ...], *, unless: pl.Expr) -> pl.DataFrame:
    shares = pl.DataFrame(parts, schema=list(SplitPart._fields), orient="row").filter(~unless)
    return (
        rows.join(shares, on="id", how="left", suffix="_part", maintain_order="left_right")
        .with_columns(
            pl.coalesce("category_part", "category").alias("category"), amount=pl.coalesce("amount_part", "amount")
        )
        .drop("category_part", "amount_part")
    )


def flow_by_role(*, returned: pl.Expr, moved: pl.Expr) -> pl.Expr:
    credit = (
        pl.when(returned)
        .then(pl.lit(Flow.RE_CREDIT.value))
        .when(moved)
        .then(pl.lit(Flow.TRANSFER_IN.value))
        .when(_ROLE.is_in([Flow.REVENUE, Flow.FUNDING, Flow.ASSET_SALE]))
        .then(_ROLE)
        .when(pl.col("tag").is_in(_EXPLAINED_BY_TAG))
        .then("tag")
        .when(pl.col("tag") == Tag.OWN_TRANSFER)
        .then(pl.lit(Flow.TRANSFER_IN.value))
        .otherwise(pl.lit(Flow.OTHER_CREDIT.value))
    )
    debit = (
        pl.when(returned)
        .then(pl.lit(Flow.RETURNED_DEBIT.value))
        .when(moved)
        .then(pl.lit(Flow.TRANSFER_OUT.value))
        .when(_ROLE.is_in(_COUNTED_DEBITS))
        .then(_ROLE)
        .when(_ROLE == "neutral")
        .then(pl.lit(Flow.OTHER_DEBIT.value))
        .otherwise(pl.lit(Flow.OPERATING.value))  # Spending of no known role must not flatter profit.
    )
    return pl.when(DEBIT).then(debit).otherwise(credit).cast(pl.Enum(Flow))
