"""Transfers whose counterparty is the customer, an owner, or an owner's family or trust.

A name counts only where it is the counterparty. Elsewhere it is the payer's message, or the holder's name, which some
banks print on every row.
"""

import polars as pl

from ml.enrichment.cues import is_any
from ml.enrichment.describe import ACCOUNT, describe
from ml.enrichment.listed_names import FLAGGED_KINDS
from ml.enrichment.lists import Lists
from ml.enrichment.own_names import OwnNames
from ml.enrichment.text import plain_words
from ml.enrichment.vocabulary import Channel, Kind, Tag

IS_TRANSFER = is_any("channel", Channel.TRANSFER, Channel.OSKO, Channel.DIRECT_CREDIT, Channel.DIRECT_DEBIT, "")
OWNERS_PAY = r"\b(?:pay|wages?|salary|draw\w*)\b"
OWN_TAGS = {Kind.OWN_BUSINESS.value: Tag.OWN_TRANSFER.value, Kind.OWNER.value: Tag.OWNER.value}

_KEY = ["customer", "text", "credit"]
_PARTY, _WORDS, _MENTION = pl.col("counterparty"), pl.col("words"), pl.col("mention")
_PARTY_WORDS = _PARTY.str.split(" ").list.eval(pl.element().filter(pl.element().str.len_chars() > 1))
_SHARES_A_WORD = _PARTY_WORDS.list.set_intersection(_MENTION.str.split(" ")).list.len() > 0
# Some surnames are also banks' words, which leaves only the initials as the counterparty.
_IS_THE_PARTY = _SHARES_A_WORD | _MENTION.is_not_null() & (_PARTY_WORDS.list.len() == 0)


def with_own_parties(rows: pl.DataFrame, names: OwnNames, *, lists: Lists) -> pl.DataFrame:
    """Give such rows their kind and tag, and one counterparty for all spellings of a name."""
    keyed = rows.with_columns(credit=pl.col("amount") > 0, described_as=_PARTY)
    is_open = IS_TRANSFER & ~is_any("kind", *FLAGGED_KINDS, Kind.PROCESSOR, Kind.PLATFORM)
    key = [*_KEY, "described_as"]
    transfers = keyed.filter(is_open).select(*key, "counterparty", "kind").unique(key, maintain_order=True)
    transfers = transfers.with_row_index("transfer").with_columns(words=plain_words(pl.col("text")))
    transfers = transfers.update(_before_own_name(transfers, names, lists), on="transfer", maintain_order="left")
    transfers = transfers.update(_own_parties(transfers, names), on="transfer", maintain_order="left")

    found = keyed.select(key).join(transfers, on=key, how="left", maintain_order="left")
    rows = rows.with_columns(
        pl.when(is_open).then(found[name]).otherwise(name).alias(name) for name in ("counterparty", "kind")
    )
    own_tag = pl.col("kind").replace_strict(OWN_TAGS, default=None, return_dtype=pl.String)
    return rows.with_columns(tag=pl.coalesce(pl.when(is_any("tag", "", Tag.OWN_TRANSFER)).then(own_tag), "tag"))


def _mentions(transfers: pl.DataFrame, patterns: pl.DataFrame) -> pl.DataFrame:
    joined = transfers.join(patterns, on="customer", maintain_order="left_right")
    return joined.with_columns(mention=_WORDS.str.extract_all(pl.col("pattern")).list.first())


def _before_own_name(transfers: pl.DataFrame, names: OwnNames, lists: Lists) -> pl.DataFrame:
    """Read again each name that ran on into the business's own, as in "Ann Lee Wren Bakery pay"."""
    starts_with_it = _MENTION.str.split(" ").list.contains(_PARTY_WORDS.list.first())
    adjoins_it = _WORDS.str.contains(pl.format("{} {}", _PARTY, _MENTION), literal=True)
    run_on = _mentions(transfers, names.businesses).filter(_SHARES_A_WORD | adjoins_it, ~starts_with_it)
    run_on = run_on.unique("transfer", maintain_order=True)
    run_on = run_on.with_columns(words=_WORDS.str.split(_MENTION).list.join(" | "))
    if run_on.is_empty():
        return run_on.select("transfer")
    described = describe(run_on.select("credit", folded="words"), lists=lists)
    return run_on.select("transfer", "words", described["counterparty"], described["kind"])


def _own_parties(transfers: pl.DataFrame, names: OwnNames) -> pl.DataFrame:
    # "Transfer to Ann", "Transfer to xx1234 Ann pay"
    given_name = pl.col("name").str.split(" ").list.first()
    in_message = _PARTY.str.starts_with(f"{ACCOUNT} ") & _WORDS.str.split(" ").list.contains(given_name)
    by_given_name = _PARTY.eq(given_name) | in_message & _WORDS.str.contains(OWNERS_PAY)
    comes_first = _WORDS.str.starts_with(_MENTION) & is_any("kind", "", Kind.BUSINESS)
    # A family trust, or an agent's or solicitor's trust account, holds other people's money.
    names_a_trust = _WORDS.str.contains(pl.format(r"{} (?:fam|tr\b|trust\b|super\b|smsf)", "pattern"))

    businesses = _mentions(transfers, names.businesses).filter(_IS_THE_PARTY)
    family = _mentions(transfers, names.surnames).filter(_IS_THE_PARTY | names_a_trust)
    matches = {
        Kind.OWN_BUSINESS: businesses.filter(~names_a_trust),
        Kind.OWNER: _mentions(transfers, names.owners).filter(_IS_THE_PARTY | comes_first | by_given_name),
        Kind.RELATED: pl.concat([businesses.filter(names_a_trust), family]).with_columns(name=_PARTY),
    }
    found = (rows.select("transfer", counterparty="name", kind=pl.lit(kind.value)) for kind, rows in matches.items())
    return pl.concat(found).unique("transfer", keep="first")
