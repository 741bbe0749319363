"""Recognising listed counterparties, also where a bank has cut their names short."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import polars as pl

from ml.enrichment.cues import CREDIT, DEBIT, is_any, says
from ml.enrichment.datafiles import read_data
from ml.enrichment.lists import Lists
from ml.enrichment.names import GIVEN, INITIAL, word_table
from ml.enrichment.phrases import AT_END, cuts_of, find_phrases, phrase_table, spaced
from ml.enrichment.text import lower_and_mask, mask_digits_except, normalise_name, plain_text
from ml.enrichment.vocabulary import Channel, Kind

# The narrowest name field in common use holds 16 characters, and some banks spend a few of them on a prefix.
SHORTEST_CUT = 12
SHORTEST_CUT_BETWEEN_WORDS = 15
# Less may be left where the whole description was cut. A wrong lender or bookmaker does most harm, so those need more.
SHORTEST_CUT_AT_END, SHORTEST_FLAGGED_CUT = 7, 8
# Masked, "Credit24" would match every "Direct Credit 123456".
NUMBERED = re.compile(r"^[a-z]+ [0-9]+$|^[0-9]+ [a-z]+$|\b(?:[a-z]+[0-9]|[0-9]+[a-z])[a-z0-9]*", re.ASCII)
LENDING_WORD = " (?:advance|funding|lending)$"
FLAGGED_KINDS = (
    Kind.LENDER,
    Kind.PAYDAY_LENDER,
    Kind.BOOKMAKER,
    Kind.TAX_OFFICE,
    Kind.DEBT_COLLECTOR,
    Kind.CRYPTO,
    Kind.WATCH_LIST,
)
FLAGGED = is_any("listed_kind", *FLAGGED_KINDS)
# "PAYPAL *ACME" is a payment to Acme.
PASSES_ON = DEBIT & is_any("listed_kind", Kind.PROCESSOR, Kind.INVOICING)
NAME = pl.col("name")
FIRST_WORD, LAST_WORD = NAME.str.split(" ").list.first(), NAME.str.split(" ").list.last()


class SearchTables(NamedTuple):
    distinctive: pl.DataFrame
    ordinary: pl.DataFrame
    numbered: tuple[str, ...]


@lru_cache(maxsize=4)
def search_tables(lists: Lists) -> SearchTables:
    schema = {"name": pl.String, "listed_kind": pl.String, "same_as": pl.String, "ordinary": pl.Boolean}
    rows = [(entry.name, str(entry.kind), entry.same_as or entry.name, entry.ordinary) for entry in lists.entries]
    numbered = tuple(sorted({part for entry in lists.entries for part in NUMBERED.findall(entry.name.lower())}))
    name = pl.col("name").str.replace(r"(?i)\W+(pty|p/l)\b.*$", " pty")
    entries = (
        pl.DataFrame(rows, schema=schema, orient="row")
        .select(
            "listed_kind",
            "ordinary",
            listed=normalise_name(pl.col("same_as")),
            phrase=plain_text(lower_and_mask(mask_digits_except(name, names=numbered))),
        )
        .filter(pl.col("phrase").str.contains(r"\p{L}"))
        .sort(pl.col("listed_kind") != Kind.WATCH_LIST.value, maintain_order=True)
    )
    whole = entries.filter(~pl.col("ordinary"))
    bare = whole.with_columns(pl.col("phrase").str.strip_suffix(" pty").str.strip_prefix("the "))
    distinctive = pl.concat([whole, bare.filter(pl.col("phrase").str.contains(" ")), _cut_short(whole)])
    ordinary = entries.filter("ordinary").unique("phrase", keep="first")
    return SearchTables(phrase_table(distinctive.drop("ordinary")), ordinary.drop("ordinary"), numbered)


@lru_cache(maxsize=4)
def listed_kinds(lists: Lists) -> pl.DataFrame:
    """Return each `listed` counterparty's key, with its `listed_kind`."""
    tables = search_tables(lists)
    both = (table.select("listed", "listed_kind") for table in (tables.distinctive, tables.ordinary))
    return pl.concat(both).unique("listed", keep="first")


def _cut_short(entries: pl.DataFrame) -> pl.DataFrame:
    """Return the cuts of each phrase that can only be that counterparty."""
    phrase, length = pl.col("phrase"), pl.col("length")
    words = word_table().filter(pl.col("letter") != INITIAL)
    given_names = words.filter(pl.col("letter") == GIVEN)["word"].implode()
    first_word, last_word = phrase.str.split(" ").list.first(), phrase.str.split(" ").list.last()
    mid_word, unknown = ~pl.col("rest").str.starts_with(" "), ~last_word.is_in(words["word"].implode())
    anywhere = (length >= SHORTEST_CUT_BETWEEN_WORDS) | mid_word & unknown & (length >= SHORTEST_CUT)
    telling = unknown | (length >= SHORTEST_CUT) & ~last_word.is_in(read_data("wording")["words"]["channel"])
    at_end = mid_word & telling & ((length >= SHORTEST_FLAGGED_CUT) | ~FLAGGED)
    # "John Dee" is no cut of "John Deere Financial".
    at_end &= ~first_word.is_in(given_names)
    return (
        cuts_of(entries, shortest=SHORTEST_CUT_AT_END)
        .filter(pl.col("listed").n_unique().over("phrase") == 1)
        .filter(anywhere | at_end)
        .with_columns(phrase=pl.when(anywhere).then(phrase).otherwise(phrase + f" {AT_END}"))
        .select(entries.columns)
    )


def find_listed(texts: pl.DataFrame, *, lists: Lists, words: pl.Series) -> pl.DataFrame:
    """Add the `listed` counterparty's key and its `listed_kind`, or nulls."""
    tables = search_tables(lists)
    facts = texts.select("id", "name", "form", "credit", "cues", "channel", "trade_kind")
    phrases = find_phrases(texts["spaced"], tables.distinctive, words=words).join(facts, on="id", maintain_order="left")
    matches = [
        phrases.filter(_is_the_counterparty()).sort(PASSES_ON, maintain_order=True),
        *_ordinary_matches(facts, tables.ordinary),
    ]
    found = pl.concat(frame.select("id", "listed", "listed_kind") for frame in matches).unique("id", keep="first")
    return texts.join(found, on="id", how="left", maintain_order="left")


@cache
def _is_the_counterparty() -> pl.Expr:
    """Whether a listed name in the text is the other party, and not in its message or address."""
    pattern = pl.col("pattern")
    is_the_name = (NAME == "") | pattern.str.contains(" " + FIRST_WORD + " ", literal=True)
    # "J SMITH Bunnings receipts", "SUSHI BAR WESTFIELD BONDI", "WOOLWORTHS INSURANCE"
    in_message = is_any("form", "person")
    in_address = is_any("channel", Channel.CARD) & (
        is_any("form", "trader", "company") | is_any("listed_kind", Kind.PROPERTY)
    )
    lends_its_brand = pl.col("trade_kind").eq_missing(Kind.INSURER.value) & ~(
        FLAGGED | is_any("listed_kind", Kind.INSURER) | pattern.str.contains(" ins")
    )
    moves_money = is_any("listed_kind", Kind.PROCESSOR, Kind.PLATFORM, Kind.INVOICING)
    may_follow = FLAGGED | (DEBIT | moves_money | says("message_first")) & ~in_address
    for_another = PASSES_ON & (NAME != "australia") & ~says("fee")
    # "STREET" begins a listed name, but not in "BAKER STREET".
    only_part = pattern.str.ends_with(f"{AT_END} ") & ~pattern.str.contains(spaced(NAME), literal=True)
    return (is_the_name | may_follow & ~in_message & ~for_another) & ~lends_its_brand & ~only_part


def _ordinary_matches(facts: pl.DataFrame, entries: pl.DataFrame) -> list[pl.DataFrame]:
    """An ordinary word is the whole name, a lender's name before a word for lending, a shop's before its place, or a
    processor's beside its merchant's. "Shift Payments" and "Target Online" are their first words' too."""
    of_brand = f" (?:online|{'|'.join(read_data('wording')['in_names']['nouns'])})(?: .*)?$"
    shops, payouts = (facts.filter(direction, is_any("form", "other")) for direction in (DEBIT, CREDIT))
    processors = entries.filter(is_any("listed_kind", Kind.PROCESSOR))
    return [
        facts.join(entries, left_on=NAME, right_on="phrase"),
        facts.join(entries, left_on=NAME.str.replace(of_brand, ""), right_on="phrase"),
        facts.join(entries.filter(FLAGGED), left_on=NAME.str.replace(LENDING_WORD, ""), right_on="phrase"),
        shops.join(entries.filter(~FLAGGED), left_on=FIRST_WORD, right_on="phrase"),
        *(payouts.join(processors, left_on=word, right_on="phrase") for word in (FIRST_WORD, LAST_WORD)),
    ]
