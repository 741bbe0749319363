"""The suburb, state and country that card networks write after a merchant's name."""

from functools import cache

import polars as pl

from ml.enrichment.datafiles import read_data
from ml.enrichment.phrases import find_phrases, phrase_table


@cache
def _codes(table: str) -> dict[str, str]:
    return {word: code for code, words in read_data("places")[table].items() for word in words}


@cache
def _suburb_table() -> pl.DataFrame:
    rows = [(suburb, state) for state, suburbs in read_data("places")["suburbs"].items() for suburb in suburbs]
    suburbs = pl.DataFrame(rows, schema=["suburb", "suburb_state"], orient="row").with_columns(
        phrase=pl.col("suburb").str.to_lowercase(),
        suburb_state=pl.when(pl.len().over("suburb") == 1).then("suburb_state"),
    )
    # The card networks' city field holds 13 characters.
    cut = suburbs.with_columns(pl.col("phrase").str.slice(0, 13).str.strip_chars())
    return phrase_table(pl.concat([suburbs, cut]))


def find_places(texts: pl.DataFrame, *, words: pl.Series) -> pl.DataFrame:
    """Add `suburb`, `state` and `country`. A place counts only where nothing but the bank's wording follows it."""
    states, countries = _codes("states"), _codes("countries")
    ending = r"(?: \|)?(?: (?:#|card|value|date|tap|aud|usd|eur|gbp|nzd|foreign|effective|cash)(?: |$)|$)"
    in_state = f"(?P<state>{'|'.join(states)})(?: \\|)?(?: au| aus)?"
    tail = f"[^|#] (?:[|#] )*(?:{in_state}|(?P<country>{'|'.join(countries)})){ending}"
    rest = pl.col("spaced").str.split(pl.col("pattern")).list.last().str.replace_all("  ", " ", literal=True)
    suburbs = (
        find_phrases(texts["spaced"], _suburb_table(), words=words)
        .unique("id", keep="last")
        .join(texts.select("id", "spaced"), on="id")
        .filter(
            rest.str.strip_suffix(" ").str.contains(f"^(?: \\|)?(?: (?:{'|'.join([*states, 'au', 'aus'])}))*{ending}")
        )
        .select("id", "suburb", "suburb_state")
    )
    state = pl.col("state").replace_strict(states, default=None, return_dtype=pl.String)
    country = pl.col("country").replace_strict(countries, default=None, return_dtype=pl.String)
    return (
        texts.with_columns(tail=pl.col("plain").str.extract_groups(tail))
        .unnest("tail")
        .join(suburbs, on="id", how="left", maintain_order="left")
        .with_columns(
            state=state, country=pl.coalesce(country, pl.when(state.is_not_null()).then(pl.lit("AU")), pl.lit(""))
        )
    )


def settle_places(texts: pl.DataFrame, *, located: pl.Expr) -> pl.DataFrame:
    """Keep the suburb only on the `located` rows, and take it off the end of a name that ran on into it."""
    abroad = ~pl.col("country").is_in(["", "AU"])
    suburb = pl.when(located & ~abroad).then("suburb")
    first_word = pl.col("suburb").str.to_lowercase().str.split(" ").list.first()
    ran_on = pl.col("suburb").is_not_null() & (pl.col("form") != "company") & pl.col("trade_kind").is_null()
    before = (pl.col("name") + " ").str.split(" " + first_word.fill_null("|") + " ").list.first().str.strip_chars()
    return texts.with_columns(suburb=suburb).with_columns(
        name=pl.when(ran_on).then(before).otherwise("name"),
        suburb=pl.col("suburb").fill_null(""),
        state=pl.coalesce("state", pl.when(pl.col("suburb").is_not_null()).then("suburb_state"), pl.lit("")),
        country=pl.when(pl.col("suburb").is_not_null()).then(pl.lit("AU")).otherwise("country"),
    )
