"""A row's `Sha`: the sender's id for it, or else a fingerprint that is the same in a file and once it is stored."""

from hashlib import blake2b

import polars as pl

from core.text import compact_column

DAY_FORMAT = "%Y%m%d"


def shas_of(rows: pl.DataFrame, *, account: list[str]) -> pl.Series:
    """Each row's `Sha`. Identical rows are numbered in order, within each group of the `account` columns."""
    given = rows["external_id"].replace("", None).rename("Sha")
    if not given.has_nulls():
        return given
    content = pl.concat_str("amount", compact_column(pl.col("description")), separator=" ")
    parts = rows.select(*account, day=pl.col("date").dt.to_string(DAY_FORMAT), content=content)
    numbered = parts.select("day", "content", nth=pl.int_range(pl.len()).over(*account, "day", "content"))
    # The day is left legible, so that a stored row can be found from its fingerprint without hashing every row.
    prints = [
        f"{day}-{blake2b(f'{content} {nth}'.encode(), digest_size=8).hexdigest()}"
        for day, content, nth in numbered.iter_rows()
    ]
    return given.fill_null(pl.Series(prints, dtype=pl.String))
