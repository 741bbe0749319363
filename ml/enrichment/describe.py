"""Everything that follows from a description's words and the row's direction alone."""

from functools import cache

import polars as pl

from ml.enrichment import cues
from ml.enrichment.cues import CREDIT, DEBIT, first_of, is_any
from ml.enrichment.datafiles import read_data
from ml.enrichment.listed_names import find_listed
from ml.enrichment.lists import Lists
from ml.enrichment.names import find_names, split_words
from ml.enrichment.phrases import spaced
from ml.enrichment.places import find_places, settle_places
from ml.enrichment.references import STRATA_PLAN_WORDING
from ml.enrichment.text import KEY_LENGTH, cleaned, plain_text
from ml.enrichment.vocabulary import Channel, Kind, Tag

COLUMNS = ("text", "channel", "counterparty", "kind", "tag", "suburb", "state", "country")
ACCOUNT, STRATA_PLAN = "account", "strata plan"
# "Transfer to xx1234", "TFER 552817 FROM 012345678"
ACCOUNT_WORDING = r"(?:to|from) (?:acc |acct |account |a c |sav |savings )?(?:xx )?#|(?:acc|acct|account|a c) xx #"


def describe(texts: pl.DataFrame, *, lists: Lists) -> pl.DataFrame:
    """Return `COLUMNS` for each row of `folded` text and `credit`, and the `numbered` party that it names, if any."""
    folded = pl.col("folded")
    texts = texts.with_row_index("id").with_columns(text=cleaned(folded), plain=plain_text(folded))
    texts = texts.with_columns(spaced=spaced(pl.col("plain")))
    words = texts["plain"].str.split(" ").explode().unique()

    lettered = split_words(texts)
    texts = cues.find_cues(texts, words=words, in_names=lettered.filter("reclaimed"))
    texts = find_places(find_names(texts, lettered), words=words)
    texts = texts.with_columns(channel=cues.channel())
    in_person = is_any("channel", Channel.CARD, Channel.ATM, Channel.CASH, Channel.CHEQUE)
    is_shop = is_any("channel", Channel.CARD) & (pl.col("form") == "person")
    texts = texts.with_columns(form=pl.when(is_shop).then(pl.lit("other")).otherwise("form"))
    texts = settle_places(texts, located=in_person | (pl.col("channel") == "") & (pl.col("form") != "person"))

    texts = find_listed(texts, lists=lists, words=words)
    texts = texts.with_columns(kind=_kind(), names_account=_names_account()).with_columns(tag=cues.tag())
    texts = texts.with_columns(banks_own=_banks_own())
    is_strata = pl.col("name").is_in(
        ["", "owners corp", "owners corporation", "strata", "strata plan", "cts", "body corporate"]
    )
    return texts.select(
        *(column for column in COLUMNS if column not in ("counterparty", "kind")),
        counterparty=_counterparty().str.slice(0, KEY_LENGTH),
        kind=pl.when(pl.col("banks_own") == "", ~pl.col("names_account")).then("kind").otherwise(pl.lit("")),
        numbered=first_of(
            [
                (pl.col("names_account") & (pl.col("banks_own") == ""), ACCOUNT),
                (pl.col("text").str.contains(f"(?-u){STRATA_PLAN_WORDING}#") & is_strata, STRATA_PLAN),
            ]
        ),
    )


@cache
def _kind() -> pl.Expr:
    # A plumber who is paid is a supplier, but a plumber who pays is just a business.
    holds_both_ways = is_any("trade_kind", Kind.COUNCIL, Kind.INSURER, Kind.BOOKMAKER)
    by_trade = pl.when(DEBIT | holds_both_ways).then("trade_kind")
    by_form = first_of([(pl.col("form") == "person", Kind.PERSON), (pl.col("name") != "", Kind.BUSINESS)])
    return pl.coalesce("listed_kind", by_trade, by_form)


@cache
def _names_account() -> pl.Expr:
    return (
        is_any("channel", Channel.TRANSFER, Channel.OSKO, "")
        & pl.col("listed").is_null()
        & ~cues.says("external")
        & pl.col("plain").str.contains(ACCOUNT_WORDING)
        & ((pl.col("name") == "") | pl.col("plain").str.contains("(?:to|from) xx #"))
    )


@cache
def _banks_own() -> pl.Expr:
    """Name the rows that have no other party, so that every branch's and month's wording falls into one group."""
    unlisted = pl.col("listed").is_null()
    no_payer = unlisted & ((pl.col("name") == "") | (pl.col("suburb") != "") | (pl.col("form") == "other"))
    settled = is_any("channel", Channel.SETTLEMENT) | CREDIT & is_any("channel", Channel.CARD) & (pl.col("name") == "")
    in_cash = is_any("channel", Channel.ATM, Channel.CASH)
    return first_of(
        [
            (is_any("tag", Tag.DISHONOUR_FEE), "dishonour fees"),
            (is_any("tag", Tag.OVERDRAWN_FEE), "overdrawn fees"),
            (is_any("tag", Tag.INTEREST), "interest"),
            (
                is_any("tag", Tag.BANK_FEE)
                & (unlisted | is_any("channel", Channel.CARD, "") & ~is_any("kind", Kind.PROCESSOR)),
                "bank fees",
            ),
            (CREDIT & in_cash & no_payer, "cash deposits"),
            (DEBIT & (is_any("channel", Channel.ATM) | in_cash & no_payer), "cash withdrawals"),
            (is_any("channel", Channel.CHEQUE) & no_payer & (pl.col("tag") == ""), "cheques"),
            (settled & unlisted & (pl.col("tag") == ""), "card settlements"),
        ]
    )


@cache
def _counterparty() -> pl.Expr:
    dates = "|".join(read_data("wording")["words"]["date"])
    wording = (pl.col("plain") + " ").str.replace_all(rf"(?:[#|]|(?-u:\b)(?:{dates})) ", "").str.strip_chars()
    person = pl.when(~is_any("channel", Channel.CARD), pl.col("suburb") == "").then("full_name")
    choices = (pl.col("banks_own"), pl.col("listed"), person, pl.col("name"), pl.col("memo"), wording)
    return pl.coalesce(*(pl.when(choice != "").then(choice) for choice in choices), pl.lit(""))
