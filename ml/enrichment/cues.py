"""A row's channel and tag, from the phrases in its description."""

from collections.abc import Iterable
from functools import cache

import polars as pl

from ml.enrichment.datafiles import read_data
from ml.enrichment.phrases import AT_END, cuts_of, find_phrases, phrase_table
from ml.enrichment.vocabulary import Channel, Kind, Tag, Term

CREDIT = pl.col("credit")
DEBIT = ~CREDIT
SHORTEST_CUT = 8


@cache
def _bits() -> dict[str, int]:
    return {cue: 1 << position for position, cue in enumerate(read_data("wording")["cues"])}


@cache
def _cue_table() -> pl.DataFrame:
    rows = [(phrase, _bits()[cue]) for cue, phrases in read_data("wording")["cues"].items() for phrase in phrases]
    listed = pl.DataFrame(rows, schema=["phrase", "cues"], orient="row")
    whole = listed.group_by("phrase").agg(pl.col("cues").bitwise_or())
    # A description cut within a phrase's last word has the cues that all its completions share.
    cut = (
        cuts_of(whole, shortest=SHORTEST_CUT)
        .filter(~pl.col("rest").str.contains(" ").any().over("phrase"), ~pl.col("phrase").str.contains(" .$"))
        .group_by(pl.col("phrase") + f" {AT_END}")
        .agg(pl.col("cues").bitwise_and())
    )
    return phrase_table(pl.concat([whole, cut]))


def find_cues(texts: pl.DataFrame, *, words: pl.Series, in_names: pl.DataFrame) -> pl.DataFrame:
    """Add `cues`, with one bit for each cue that the text holds.

    `in_names` has the `id` and `word` of each word that is in a name, and so is no cue: "Olive Branch Cafe".
    """
    found = find_phrases(texts["spaced"], _cue_table(), words=words, overlapping=True)
    # The same word may be there again as the bank's own: "Transfer to Coastal Transfer Services".
    named = in_names.group_by("id", phrase="word").len("in_name")
    found = (
        found.group_by("id", "phrase")
        .agg(pl.col("cues").first(), pl.len())
        .join(named, on=["id", "phrase"], how="left")
        .filter(pl.col("len") > pl.col("in_name").fill_null(0))
    )
    cues = found.group_by("id").agg(pl.col("cues").bitwise_or())
    return texts.join(cues, on="id", how="left", maintain_order="left").with_columns(pl.col("cues").fill_null(0))


def says(*cues: str) -> pl.Expr:
    """Whether the text holds any of these cues."""
    return (pl.col("cues") & sum(_bits()[cue] for cue in cues)) != 0


def is_any(column: str, *terms: Term | str) -> pl.Expr:
    return pl.col(column).is_in([str(term) for term in terms])


def first_of(rules: Iterable[tuple[pl.Expr, Term | str]]) -> pl.Expr:
    """Return the value of the first rule that holds, or else an empty string."""
    return pl.coalesce(*(pl.when(holds).then(pl.lit(str(value))) for holds, value in rules), pl.lit(""))


@cache
def channel() -> pl.Expr:
    return first_of(
        [
            (says("cheque") & ~says("cheque_account", "osko"), Channel.CHEQUE),
            (says("atm"), Channel.ATM),
            (says("bpay"), Channel.BPAY),
            (DEBIT & says("direct_debit"), Channel.DIRECT_DEBIT),
            (CREDIT & says("settlement") & ~says("loan", "claim", "invoice"), Channel.SETTLEMENT),
            (says("osko"), Channel.OSKO),
            (says("direct_credit") & CREDIT, Channel.DIRECT_CREDIT),
            (says("cash"), Channel.CASH),
            (says("international"), Channel.INTERNATIONAL),
            (says("card") & ~says("own_account", "bank_fee") | says("fee_included"), Channel.CARD),
            (says("transfer"), Channel.TRANSFER),
            (pl.col("country") != "", Channel.CARD),
        ]
    )


@cache
def tag() -> pl.Expr:
    nameless = pl.col("name") == ""
    unlisted = pl.col("listed").is_null()
    payee_named = is_any("channel", Channel.OSKO, Channel.BPAY, Channel.DIRECT_DEBIT) & ~nameless
    payee_named |= is_any("channel", Channel.TRANSFER) & is_any("form", "company", "trader", "person")
    charges_fees = is_any("kind", Kind.PROCESSOR, Kind.BANK, Kind.INVOICING)
    from_bank = nameless & unlisted | says("bank_fee") & ~payee_named & (unlisted | ~says("fee_included"))
    between_accounts = pl.col("names_account") | says("own_account") & unlisted & (
        nameless | (pl.col("form") == "other")
    )
    between_accounts |= says("internal")
    refund = says("refund") & ~says("other_return")
    return first_of(
        [
            (CREDIT & says("goods_back"), Tag.REFUND),
            (DEBIT & says("returned") & says("fee"), Tag.DISHONOUR_FEE),
            (DEBIT & says("overdrawn") & ~says("interest"), Tag.OVERDRAWN_FEE),
            (says("returned") & ~says("fee", "card") & (CREDIT | says("cheque") | nameless), Tag.RETURNED_PAYMENT),
            (CREDIT & says("direct_debit") & says("given_back") & ~says("fee"), Tag.RETURNED_PAYMENT),
            (CREDIT & is_any("kind", Kind.TAX_OFFICE), Tag.TAX_REFUND),
            (DEBIT & is_any("kind", Kind.TAX_OFFICE) & says("arrears"), Tag.TAX_ARREARS),
            (CREDIT & is_any("kind", Kind.BOOKMAKER), Tag.WINNINGS),
            (CREDIT & says("refund") & is_any("kind", Kind.LENDER, Kind.PAYDAY_LENDER), Tag.RETURNED_PAYMENT),
            (CREDIT & refund, Tag.REFUND),
            (says("interest") & unlisted & ~payee_named, Tag.INTEREST),
            (DEBIT & says("fee", "bank_fee") & ~says("fee_included") & (from_bank | charges_fees), Tag.BANK_FEE),
            (CREDIT & says("grant"), Tag.GRANT),
            (CREDIT & says("claim") & ~says("invoice") & is_any("kind", Kind.INSURER), Tag.INSURANCE_CLAIM),
            (says("owner") & ~says("strata"), Tag.OWNER),
            (CREDIT & says("building_stage"), Tag.INVOICE),
            (says("loan"), Tag.LOAN),
            (DEBIT & says("wages"), Tag.WAGES),
            (says("invoice"), Tag.INVOICE),
            (between_accounts & ~is_any("channel", Channel.CARD, Channel.CASH, Channel.ATM), Tag.OWN_TRANSFER),
            (DEBIT & refund, Tag.REFUND),
        ]
    )
