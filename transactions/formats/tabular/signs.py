"""Giving amounts their signs. Banks show direction by a sign, two columns, a debit or credit mark, or only the
balance."""

import re

import polars as pl

from transactions.formats.balances import count_reconciled
from transactions.formats.phrases import CARD_HEADING, CARD_NUMBER_HEADING, CARD_PAYMENT, PAYOUT, RECEIPT, directions_of
from transactions.formats.reading import ReadError, Reading
from transactions.formats.tabular.cells import FileConventions
from transactions.formats.tabular.headings import DEBIT_OR_CREDIT
from transactions.formats.text import quote

_AMOUNT, _BALANCE = pl.col("amount"), pl.col("balance")
SAMPLE_ROWS = 20_000


def sign_amounts(
    rows: pl.DataFrame, opening: int | None, reading: Reading, conventions: FileConventions
) -> pl.DataFrame:
    """Make money in positive, and a balance that is owed negative. Guesses are added to `reading` as doubts."""
    if (labelled := signed_by_columns(rows, conventions)) is not None:
        rows = _less_fees(labelled)
    elif (by_balance := _from_balances(rows, opening, reading)) is not None:
        rows = by_balance
    else:
        rows = _from_one_column(_with_balance_after(_less_fees(rows), conventions), reading, conventions)
    return _with_debts_negative(rows, reading, conventions)


def signed_by_columns(rows: pl.DataFrame, conventions: FileConventions) -> pl.DataFrame | None:
    """The rows with the `amount` that debit and credit columns, or marks, give. None where there are neither."""
    if "amount" not in rows.columns:
        return _from_pair(rows, conventions)
    return _from_marks(rows, conventions) if "direction" in rows.columns else None


def _less_fees(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(_AMOUNT - pl.col("fee").abs().fill_null(0)) if "fee" in rows.columns else rows


def _mostly_negative(amounts: pl.Series) -> bool:
    return bool((amounts < 0).sum() > (amounts > 0).sum())


def _from_pair(rows: pl.DataFrame, conventions: FileConventions) -> pl.DataFrame:
    """Net the debit and credit columns. An amount with the opposite sign to the rest of its column is a refund."""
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
        usual = max(possible, key=lambda choice: count_reconciled(net(*choice)))
    return net(
        conventions.once("debits are signed", usual[0]) if debit.abs().sum() else False,
        conventions.once("credits are negated", usual[1]) if credit.abs().sum() else False,
    )


def _from_marks(rows: pl.DataFrame, conventions: FileConventions) -> pl.DataFrame | None:
    """Sign amounts by their debit or credit marks. None if some marks are unknown but the balances give the signs."""
    known = directions_of(rows["direction"].drop_nulls().unique())
    direction = rows["direction"].replace_strict(known, default=None, return_dtype=pl.Int8)
    signed = conventions.once("amounts are signed", bool((rows["amount"].filter(direction.ne_missing(1)) < 0).any()))
    if not signed and len(set(known.values())) == 1 and (only := direction.max()):
        # Where only one direction is ever marked, a blank is the other.
        direction = direction.fill_null(-1 if only == 1 else 1)
    unknown = rows.filter(direction.is_null() & (rows["amount"] != 0))
    if not signed and unknown.height:
        if _balance_moves(rows) is not None:
            return None
        line, mark = unknown.select("line", "direction").row(0)
        raise ReadError(f"{quote(mark or '')} does not say whether the money went in or out.", line)
    paired = rows.with_columns(
        debit=pl.when(direction == -1).then(_AMOUNT), credit=pl.when(direction == 1).then(_AMOUNT)
    )
    return rows.with_columns(
        amount=pl.when(direction.is_null()).then(_AMOUNT).otherwise(_from_pair(paired, conventions)["amount"])
    )


def _balance_moves(rows: pl.DataFrame) -> pl.Series | None:
    """Each row's change in balance (null for the oldest), or None unless every change is the size of its amount."""
    if rows.height < 2 or rows["balance"].has_nulls():
        return None
    moves = (rows["balance"].diff(), rows["balance"].diff(-1))
    return next((moved for moved in moves if (moved.abs() == rows["amount"].abs()).all()), None)


def _from_balances(rows: pl.DataFrame, opening: int | None, reading: Reading) -> pl.DataFrame | None:
    """Amounts that have no signs or marks, signed by how each moved the balance."""
    if (rows["amount"] < 0).any() or rows["amount_marker"].is_not_null().any():
        return None
    moves = _balance_moves(rows)
    if moves is None or not (moves < 0).any():
        return None
    line, amount, balance = rows.filter(moves.is_null()).select("line", "amount", "balance").row(0)
    if opening is not None and abs(balance - opening) == amount:
        return rows.with_columns(amount=moves.fill_null(balance - opening))
    guess = -amount if _mostly_negative(moves) and balance != amount else amount
    reading.doubt(f"The amounts have no signs, so the balances gave them. That on line {line} is a guess.")
    return rows.with_columns(amount=moves.fill_null(guess))


def _from_one_column(rows: pl.DataFrame, reading: Reading, conventions: FileConventions) -> pl.DataFrame:
    markers = set(rows["amount_marker"].drop_nulls().unique())
    unsigned = not (rows["amount"] < 0).any()
    marks_of_payment = {"CR"} if "customer" in rows.columns else {"CR", "+"}
    if conventions.once("only payments are marked", unsigned and bool(markers & marks_of_payment)):
        return rows.with_columns(amount=pl.when(pl.col("amount_marker").is_null()).then(-_AMOUNT).otherwise(_AMOUNT))
    if markers & {"CR", "DR"}:
        return rows

    # A lender's extract holds everyday accounts, whose rows may mention cards too.
    own = rows.clear() if "customer" in rows.columns else rows
    payments = own["amount"].filter(own["description"].str.contains(CARD_PAYMENT))
    headers = " ".join(reading.layout.headers if reading.layout and own.height else [])
    numbers_cards = not unsigned and not rows["balance"].count() and re.search(CARD_NUMBER_HEADING, headers)
    headed_as_card = bool(numbers_cards or re.search(CARD_HEADING, headers))
    looks_like_card = _repay_a_card(payments, own["amount"]) if len(payments) else headed_as_card
    is_card = looks_like_card and (rows["amount"] > 0).sum() >= max((rows["amount"] < 0).sum(), 1)
    flipped = rows.with_columns(-_AMOUNT)
    against = not (payments > 0).any() and _reconciles_better(flipped, rows)
    if not conventions.once("spending is positive", is_card or against):
        if unsigned and own.height and not count_reconciled(own.head(SAMPLE_ROWS)):
            reading.doubt(
                "Every amount was read as money in, since none has a sign or a mark. Check that none is spending."
            )
        elif not rows["balance"].count() and not markers and not (payments > 0).any() and _may_be_spending(own):
            reading.doubt("Most amounts were read as money in. If they are a card's spending, map them as money out.")
        return rows
    reason = "it is a card's" if is_card else "its balances move against its amounts"
    reading.doubt(f"This file seems to show spending as positive, since {reason}. Every sign was turned.")
    return flipped


def _repay_a_card(payments: pl.Series, amounts: pl.Series) -> bool:
    """A trading account also pays off cards, but only on the card itself is that most of the negative money."""
    return bool((payments < 0).all() and payments.sum() <= amounts.clip(upper_bound=0).sum() / 2)


def _may_be_spending(rows: pl.DataFrame) -> bool:
    """Whether, as on a card, most amounts are positive though their descriptions do not say that money came in."""
    rows = rows.head(SAMPLE_ROWS)
    if rows.filter(_AMOUNT < 0)["description"].str.contains(PAYOUT).sum() > 1:
        return False  # A payment processor's account takes many sales, and pays them out in a few sums.
    unexplained = ((rows["amount"] > 0) & ~rows["description"].str.contains(RECEIPT).fill_null(False)).sum()
    return bool(unexplained >= 2 * max((rows["amount"] < 0).sum(), 1))


def _may_be_ledger(rows: pl.DataFrame, reading: Reading) -> bool:
    """Debits raise the balance in a card's statement, and also in a business's own record of its bank account."""
    layout = reading.layout
    if not layout or "debit" not in layout.mapping or "customer" in rows.columns:
        return False
    is_card = rows["description"].str.contains(CARD_PAYMENT).any()
    return not is_card and DEBIT_OR_CREDIT.search(layout.headers[layout.mapping["debit"]]) is not None


def _reconciles_better(flipped: pl.DataFrame, rows: pl.DataFrame) -> bool:
    if rows["balance"].null_count() == rows.height:
        return False
    return count_reconciled(flipped.head(SAMPLE_ROWS)) > count_reconciled(rows.head(SAMPLE_ROWS))


def _with_balance_after(rows: pl.DataFrame, conventions: FileConventions) -> pl.DataFrame:
    """Convert balances that are stated before each row. Only the dates tell these from flipped signs in reverse
    order."""
    top = rows.head(SAMPLE_ROWS)
    oldest_first, newest_first = top["date"].is_sorted(), top["date"].is_sorted(descending=True)
    in_time = top.reverse() if newest_first else top
    leads_on = in_time.select((_BALANCE.shift(-1) == _BALANCE + _AMOUNT).sum()).item()
    is_before = oldest_first != newest_first and leads_on > max(count_reconciled(top), top.height / 2)
    return rows.with_columns(_BALANCE + _AMOUNT) if conventions.once("balance is before", is_before) else rows


def _with_debts_negative(rows: pl.DataFrame, reading: Reading, conventions: FileConventions) -> pl.DataFrame:
    """A card or loan states what is owed, which rises with spending. That is a negative balance here."""
    flipped = rows.with_columns(-_BALANCE)
    if not conventions.once("balance is owed", _reconciles_better(flipped, rows)):
        return rows
    if _may_be_ledger(rows, reading):
        reading.doubt(
            "The balance rises with money out, as on a card or loan. "
            "For any other account, swap the columns of money out and money in."
        )
    return flipped
