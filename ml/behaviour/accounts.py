"""What each account is for, from its name and its rows, unless a person has said."""

import polars as pl

from ml.enrichment.cues import first_of, is_any
from ml.enrichment.vocabulary import AccountType, Channel, Kind, Tag

NAMED = {
    AccountType.CARD: r"card|visa|amex|american express|\bcc\b|platinum|rewards|low rate",
    AccountType.LOAN: r"\bloan\b|mortgage",
    AccountType.SAVINGS: r"\bsav|reserve|\btax\b|\bgst\b|\bbas\b|deposit|provision|maximiser|optimiser",
    AccountType.HOUSEHOLD: r"personal|private|joint|house|\bhome\b|family",
}
_AMOUNT = pl.col("amount")
_CREDIT, _DEBIT = _AMOUNT > 0, _AMOUNT < 0
_PRIVATE = is_any("kind", Kind.GROCER, Kind.CONSUMER, Kind.BOOKMAKER)


def describe_accounts(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `customer` and `account`, with its `account_type`, `private_share` of debits and `account_share` of credits.

    Rows need `balance`, `account_name`, and `account_type` where a person has stated one.
    """
    name, share, private = pl.col("account_name"), pl.col("account_share"), pl.col("private_share")
    accounts = rows.group_by("customer", "account").agg(
        pl.col("account_name", "account_type").first(),
        credits=_AMOUNT.clip(lower_bound=0).sum(),
        private_share=(_PRIVATE & _DEBIT).sum() / _DEBIT.sum().clip(1),
        credit_rows=_CREDIT.mean(),
        in_credit=(pl.col("balance") > 0).mean().fill_null(0),
        payers=pl.col("counterparty").filter(_CREDIT).n_unique(),
        payees=pl.col("counterparty").filter(_DEBIT).n_unique(),
        takings=(is_any("channel", Channel.SETTLEMENT) | is_any("tag", Tag.INVOICE)).filter(_CREDIT).mean(),
        by_bank=is_any("channel", Channel.DIRECT_DEBIT, Channel.BPAY, Channel.OSKO, Channel.TRANSFER)
        .filter(_DEBIT)
        .mean(),
        charged_interest=(is_any("tag", Tag.INTEREST) & _DEBIT).sum() / _DEBIT.sum().clip(1),
    )
    accounts = accounts.with_columns(
        name.str.to_lowercase(), account_share=pl.col("credits") / pl.col("credits").sum().over("customer").clip(1)
    )
    named = {kind: name.str.contains(pattern) for kind, pattern in NAMED.items()}
    few_payers, few_payees = pl.col("payers") <= 6, pl.col("payees") <= 6
    trades = (pl.col("takings").fill_null(0) > 0.25) | (share > 0.5) & ~few_payers
    only_purchases = (pl.col("by_bank") < 0.08) & (pl.col("credit_rows") < 0.25) & few_payers & ~few_payees
    only_purchases &= pl.col("in_credit") < 0.5
    guess = first_of(
        [
            (trades, AccountType.TRADING),
            (named[AccountType.CARD] & ~name.str.contains("debit") | only_purchases, AccountType.CARD),
            (few_payees & (named[AccountType.LOAN] | (pl.col("charged_interest") > 0.4)), AccountType.LOAN),
            (named[AccountType.HOUSEHOLD] & ~few_payees, AccountType.HOUSEHOLD),
            ((private > 0.4) & (share < 0.5) & ~few_payees, AccountType.HOUSEHOLD),
            (few_payers & (few_payees | named[AccountType.SAVINGS]) & (share < 1), AccountType.SAVINGS),
            (pl.lit(True), AccountType.TRADING),
        ]
    )
    stated = pl.col("account_type")
    # A person's word also overrules the private spending that suggested otherwise.
    private = pl.when(stated == AccountType.HOUSEHOLD).then(1.0).when(stated != "").then(0.0).otherwise(private)
    account_type = pl.when(stated != "").then(stated).otherwise(guess)
    return accounts.select("customer", "account", share, private_share=private, account_type=account_type)
