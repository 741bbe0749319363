"""A row's behaviour as features: each fact in a few bands, alone and crossed with others."""

from itertools import pairwise

import numpy as np
import polars as pl

from ml.behaviour.cadences import CADENCES, LONGEST_DAILY_WAIT
from ml.enrichment.text import WORD
from ml.features.hashing import NOTHING, Distinct, Indices, Keys, combine, keys_of
from ml.features.vocabulary import Bags

_WAITS = (LONGEST_DAILY_WAIT, *((one.days * other.days) ** 0.5 for one, other in pairwise(CADENCES[1:])))
# The edges between each number's bands. A fact that is not known has a band of its own.
BANDS = {
    "count": (1.5, 3.5, 8, 20, 70),
    "wait": _WAITS[:-1],
    "on_time": (0.7,),
    "spread": (0.002, 0.12, 0.45),
    "round_share": (0.25, 0.75),
    "share": (0.002, 0.01, 0.04, 0.15),
    "began": (0.5,),
    "ended": (0.5,),
    "times_usual": (0.3, 3, 10),
    "months": (0.003, 0.02, 0.1, 0.35, 1),
    "count_back": (0.5, 3.5, 12),
    "ratio_back": (1e-6, 0.1, 0.5, 2, 10),
    "instalments": (8,),
    "instalment_wait": _WAITS[:-2],
    "same_lender": (0.5,),
    "leg_share": (0.05, 0.5, 0.85),
    "account_share": (0.1, 0.4),
    "private_share": (0.15, 0.4),
    "peers": (0.5, 2.5, 8, 30),
    "kind_share": (0.02, 0.1, 0.35),
    "tag_peers": (1.5, 3.5, 8),
    "tag_share": (0.03, 0.12, 0.3),
    "takings_share": (0.05, 0.4, 0.8),
    "owner_seen": (0.5,),
}
NAMED = ("leg", "account_type", "usual_tag")
COLUMNS = (*BANDS, *NAMED, "repeats")
ONCE, REPEATS = 1, 2

# Each feature's tokens. `kind`, `tag` and `channel` are the row's own.
TOKENS = {
    "rhythm": (
        "count",
        "wait on_time spread",
        "count spread round_share",
        "count kind",
        "count tag",
        "count times_usual",
        "began ended on_time spread",
        "kind wait on_time",
        "channel on_time spread",
        "usual_tag",
        "usual_tag tag",
    ),
    "share": (
        "share",
        "count months",
        "months round_share",
        "kind share",
        "kind months",
        "tag months",
        "channel months",
    ),
    "both_ways": ("count_back ratio_back", "count count_back", "kind ratio_back"),
    "instalments": (
        "instalments instalment_wait",
        "same_lender",
        "same_lender kind",
        "instalments kind",
        "same_lender tag",
    ),
    "leg": ("leg account_type", "leg_share", "leg_share count", "leg_share kind", "leg round_share"),
    "account": (
        "account_type",
        "account_type kind",
        "account_type tag",
        "account_share private_share",
        "private_share kind",
    ),
    "peers": (
        "kind peers",
        "kind kind_share",
        "kind takings_share",
        "takings_share channel",
        "kind tag owner_seen",
        "tag tag_peers",
        "tag tag_share",
    ),
}
TOKEN_WEIGHT = 0.3


def without_varying_words(rows: pl.DataFrame) -> pl.DataFrame:
    """Take from each `text` the words that the other payments of its amount lack, so that they all read the same."""
    rows = rows.with_columns(varying=pl.col("behaviour").struct.field("varying_words"))
    words = rows.filter(pl.col("varying") != "").select("text", "varying").unique()
    is_varying = pl.col("varying").str.split(" ").list.contains(pl.col("word"))
    steady = (
        words.with_columns(word=pl.col("text").str.extract_all(WORD))
        .explode("word")
        .group_by("text", "varying")
        .agg(steady=pl.col("word").filter(~is_varying).str.join(" "))
    )
    joined = rows.join(steady, on=["text", "varying"], how="left", maintain_order="left")
    return joined.with_columns(text=pl.coalesce("steady", "text"))


def behaviour_keys(rows: pl.DataFrame) -> Keys:
    """Shape (rows, `COLUMNS`): a key for each fact's band, or `NOTHING` throughout where a row has no behaviour."""
    known = rows["behaviour"].is_not_null().to_numpy()
    facts = rows["behaviour"].struct.unnest()
    keys = np.empty((len(rows), len(COLUMNS)), np.uint64, order="F")
    for place, (name, edges) in enumerate(BANDS.items()):
        values = facts[name].cast(pl.Float32).to_numpy()
        keys[:, place] = np.where(np.isnan(values), 1, np.searchsorted(edges, values) + 2)
    for place, name in enumerate(NAMED, len(BANDS)):
        keys[:, place] = keys_of(facts[name].fill_null("")) | np.uint64(1)
    keys[:, -1] = np.where(facts["varying_words"].is_null().to_numpy(), ONCE, REPEATS)
    keys[~known] = NOTHING
    return keys


def behaviour_bags(facts: dict[str, Keys]) -> dict[str, tuple[Indices, Bags]]:
    """For each feature, every row's unit and every unit's tokens. `facts` has a key per row for each name in them."""
    features = {}
    for feature, tokens in TOKENS.items():
        names = list(dict.fromkeys(" ".join(tokens).split()))
        whole = facts["count"] != NOTHING
        units = Distinct(_crossed(whole.astype(np.uint64), names, facts))
        distinct = {name: facts[name][units.place] for name in names}
        first = whole[units.place].astype(np.uint64)
        keys = [_crossed(first * np.uint64(seed), token.split(), distinct) for seed, token in enumerate(tokens, 1)]
        features[feature] = units.number, Bags.even(np.column_stack(keys), TOKEN_WEIGHT)
    return features


def _crossed(keys: Keys, names: list[str], facts: dict[str, Keys]) -> Keys:
    for name in names:
        keys = combine(combine(keys, 0), facts[name])
    return keys
