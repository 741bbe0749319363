"""Which way the money went. Banks say it with a sign, a pair of columns, a mark, or only through the balance."""

import polars as pl

from transactions.formats.balances import count_ties
from transactions.formats.phrases import CARD_PAYMENT, direction_of
from transactions.formats.reading import ReadError, Reading
from transactions.formats.tabular.cells import Decisions
from transactions.formats.text import quote

_AMOUNT, _BALANCE = pl.col("amount"), pl.col("balance")


def sign_amounts(rows: pl.DataFrame, reading: Reading, decisions: Decisions) -> pl.DataFrame:
    """The rows with `amount` as money in, and `balance` as money held. Guesses are noted on the reading."""
    if "balance" not in rows.columns:
        rows = rows.with_columns(balance=pl.lit(None, pl.Int64))
    if "amount" not in rows.columns:
        rows = _from_pair(rows, decisions)
    elif "direction" in rows.columns:
        rows = _from_marks(rows, decisions)
    else:
        return _from_one_column(_less_fees(rows), reading, decisions)
    return _with_balance_held(_less_fees(rows), decisions)


def _less_fees(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(_AMOUNT - pl.col("fee").abs().fill_null(0)) if "fee" in rows.columns else rows


def _mostly_negative(amounts: pl.Series) -> bool:
    return bool((amounts < 0).sum() > (amounts > 0).sum())


def _from_pair(rows: pl.DataFrame, decisions: Decisions) -> pl.DataFrame:
    """A column's usual sign is its own direction, so the odd sign in a debit column is a refund."""
    debit, credit = (
        rows.get_column(name, default=pl.zeros(rows.height, pl.Int64, eager=True)).fill_null(0)
        for name in ("debit", "credit")
    )

    def net(debits_signed: bool, credits_negated: bool) -> pl.DataFrame:
        return rows.with_columns(amount=(debit if debits_signed else -debit) + (-credit if credits_negated else credit))

    usual = (_mostly_negative(debit), _mostly_negative(credit))
    if (debit < 0).any() or (credit < 0).any():
        choices = [usual, (not usual[0], usual[1]), (usual[0], not usual[1])]
        possible = [(d, c) for d, c in choices if (not d or (debit < 0).any()) and (not c or (credit < 0).any())]
        usual = max(possible, key=lambda choice: count_ties(net(*choice)))
    return net(
        decisions.once("debits are signed", usual[0]) if debit.abs().sum() else False,
        decisions.once("credits are negated", usual[1]) if credit.abs().sum() else False,
    )


def _from_marks(rows: pl.DataFrame, decisions: Decisions) -> pl.DataFrame:
    known = {mark: direction_of(mark) for mark in rows["direction"].drop_nulls().unique()}
    direction = rows["direction"].replace_strict(known, default=None, return_dtype=pl.Int8)
    signed = decisions.once("amounts are signed", bool((rows["amount"].filter(direction.ne_missing(1)) < 0).any()))
    if not signed and len(set(known.values())) == 1 and (only := direction.max()):
        # Where only one direction is ever marked, a blank is the other.
        direction = direction.fill_null(-1 if only == 1 else 1)
    unknown = rows.filter(direction.is_null() & (rows["amount"] != 0))
    if not signed and unknown.height:
        if by_balance := _signed_by_balance(rows):
            return by_balance[0]
        line, mark = unknown.select("line", "direction").row(0)
        raise ReadError(f"{quote(mark or '')} does not say whether the money went in or out.", line)
    paired = rows.with_columns(
        debit=pl.when(direction == -1).then(_AMOUNT), credit=pl.when(direction == 1).then(_AMOUNT)
    )
    return rows.with_columns(
        amount=pl.when(direction.is_null()).then(_AMOUNT).otherwise(_from_pair(paired, decisions)["amount"])
    )


def _from_one_column(rows: pl.DataFrame, reading: Reading, decisions: Decisions) -> pl.DataFrame:
    markers = set(rows["amount_marker"].drop_nulls().unique())
    unmarked = pl.col("amount_marker").is_null()
    unsigned = not (rows["amount"] < 0).any()
    if decisions.once("only payments are marked", unsigned and bool(markers & {"CR", "+"})):
        return _with_balance_held(rows.with_columns(pl.when(unmarked).then(-_AMOUNT).otherwise(_AMOUNT)), decisions)
    if "CR" in markers or "DR" in markers:
        return _with_balance_held(rows, decisions)

    ties = count_ties(rows)
    if unsigned and ties < rows["balance"].count() - 1 and (by_balance := _signed_by_balance(rows)):
        signed, guessed = by_balance
        if count_ties(signed) > ties:
            reading.doubt(
                f"The amounts have no signs, so the balances gave them. Line {guessed} has no earlier balance to go by."
            )
            return signed

    payments = (
        rows["amount"].filter(rows["description"].str.contains(CARD_PAYMENT))
        if "customer" not in rows.columns
        else rows["amount"].clear()
    )
    turned = rows.with_columns(-_AMOUNT)
    against = count_ties(turned) > ties
    is_card = len(payments) > 0 and (payments < 0).all() and not _mostly_negative(rows["amount"])
    owed = len(payments) > 0 and (payments > 0).all()
    if decisions.once("spending is positive", bool(is_card or (against and not owed))):
        witness = "its card payments are negative" if is_card else "its balances move against its amounts"
        reading.doubt(f"This file seems to show spending as positive, since {witness}. Every sign was turned.")
        rows = turned
    return _with_balance_held(rows, decisions)


def _signed_by_balance(rows: pl.DataFrame) -> tuple[pl.DataFrame, int] | None:
    """Unsigned amounts, signed by how each moved the balance, and the line of the oldest, which nothing shows."""
    if rows.height < 2 or rows["balance"].has_nulls():
        return None
    for moved, oldest in ((_BALANCE.diff(), 0), (_BALANCE.diff(-1), -1)):
        if rows.select((moved.abs() == _AMOUNT.abs()).all()).item():
            return rows.with_columns(amount=moved.fill_null(_AMOUNT)), rows["line"][oldest]
    return None


def _with_balance_held(rows: pl.DataFrame, decisions: Decisions) -> pl.DataFrame:
    """A card or loan states what is owed, which rises with spending. That is a negative balance here."""
    if rows["balance"].null_count() == rows.height:
        return rows
    turned = rows.with_columns(-_BALANCE)
    sample, turned_sample = rows.head(5000), turned.head(5000)
    return turned if decisions.once("balance is owed", count_ties(turned_sample) > count_ties(sample)) else rows
