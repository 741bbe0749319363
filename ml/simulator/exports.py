"""An account's rows as the CSV file that its bank would export."""

import polars as pl

from ml.simulator.business import SimulatedAccount


def bank_csv(rows: pl.DataFrame, account: SimulatedAccount) -> bytes:
    """Write the account's rows among `rows`, newest first, in its bank's layout. ANZ's has no balances."""
    amount = pl.col("amount")
    day, text = pl.col("date").dt.strftime("%d/%m/%Y"), pl.col("description")
    signed, balance = _dollars(amount), _dollars(pl.col("balance"))
    debit, credit = pl.when(amount < 0).then(_dollars(-amount)), pl.when(amount >= 0).then(signed)
    number = pl.lit(account.number)
    layouts: dict[str, dict[str, pl.Expr]] = {
        "CommBank": {"Date": day, "Amount": _with_plus(signed), "Description": text, "Balance": _with_plus(balance)},
        "ANZ": {"Date": day, "Amount": signed, "Description": text},
        "Bendigo": {"Date": day, "Amount": signed, "Description": text, "Balance": balance},
        "NAB": {
            "Date": pl.col("date").dt.strftime("%d %b %y"),
            "Amount": signed,
            "Account Number": number,
            "Transaction Details": text,
            "Balance": balance,
        },
        "Westpac": {
            "Bank Account": account.bsb.replace("-", "") + number,
            "Date": day,
            "Narrative": text,
            "Debit Amount": debit,
            "Credit Amount": credit,
            "Balance": balance,
        },
        "Bankwest": {
            "BSB Number": pl.lit(account.bsb),
            "Account Number": number,
            "Transaction Date": day,
            "Narration": text,
            "Debit": debit,
            "Credit": credit,
            "Balance": balance,
        },
        "ING": {"Date": day, "Description": text, "Credit": credit, "Debit": "-" + debit, "Balance": balance},
    }
    usual = {"Date": day, "Description": text, "Debit": debit, "Credit": credit, "Balance": balance}
    table = rows.filter(pl.col("account") == account.number).reverse().select(**layouts.get(account.bank, usual))
    has_header = account.bank not in ("CommBank", "ANZ", "Bendigo")
    return table.write_csv(include_header=has_header, line_terminator="\r\n").encode()


def _dollars(cents: pl.Expr) -> pl.Expr:
    sign = pl.when(cents < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return pl.format("{}{}.{}", sign, cents.abs() // 100, (cents.abs() % 100).cast(pl.String).str.zfill(2))


def _with_plus(dollars: pl.Expr) -> pl.Expr:
    return pl.when(dollars.str.starts_with("-")).then(dollars).otherwise("+" + dollars)
