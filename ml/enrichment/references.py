"""The numbers in a description: references, account numbers and ABNs."""

import polars as pl

REFERENCE_LENGTH = 40
LABELLED = (
    r"(?i-u)\b(?:inv|invoice|ref|reference|crn|cheque|chq|order|po|job|claim|policy|bsb|terminal|tid)"
    r"[ .:#-]*(?:no[ .:]*|number )?([a-z]{0,4}-?[0-9][0-9a-z-]*)"
)
# A card's last digits ("xx1234"), dates and amounts are not references.
UNLABELLED = r"(?:^|[ {(#*])([A-Za-z]{0,4}-?[0-9]{5,}[0-9A-Za-z]*)"
ACCOUNT = r"(?i-u)(?:to|from|acc|acct|account|a/c|sav|savings)[ :x*]*((?:[0-9]{3}-?[0-9]{3} )?[0-9][0-9-]{2,})"
STRATA_PLAN_WORDING = r"\b(?:sp|cts|strata plan|owners corp(?:oration)?)[ .]?(?:no ?)?"
ABN = r"(?i-u)(?:abn[ :#]*([0-9]{11})|\b([0-9]{2} [0-9]{3} [0-9]{3} [0-9]{3}))\b"
ABN_WEIGHTS = (10, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19)


def reference(description: pl.Expr) -> pl.Expr:
    """Return the number labelled as an invoice, cheque or other reference, or else the first long number."""
    found = pl.coalesce(description.str.extract(LABELLED), description.str.extract(UNLABELLED), pl.lit(""))
    return found.str.slice(0, REFERENCE_LENGTH)


def account_digits(description: pl.Expr) -> pl.Expr:
    """Return the last four digits of the account that a transfer names, which is all that some banks print."""
    return description.str.extract(ACCOUNT).str.replace_all("[^0-9]", "").str.tail(4)


def strata_plan_digits(description: pl.Expr) -> pl.Expr:
    return description.str.extract(f"(?i-u){STRATA_PLAN_WORDING}([0-9]{{3,6}})\\b")


def abns(descriptions: pl.Series) -> pl.Series:
    """Return each description's ABN, if it is labelled or spaced as one, and passes its checksum.

    One in 89 of all eleven-digit references passes too, so a bare number is not enough.
    """
    written = descriptions.str.extract(ABN, 0).str.replace_all("[^0-9]", "")
    number = written.cast(pl.Int64) - 10**10
    total = sum(number // 10 ** (10 - place) % 10 * weight for place, weight in enumerate(ABN_WEIGHTS))
    return pl.select(pl.when((number >= 0) & (total % 89 == 0)).then(written).otherwise(pl.lit(""))).to_series()
