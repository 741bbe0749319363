"""The running balance as a witness: to the order of rows, and to rows that are missing or altered."""

from collections import defaultdict

import polars as pl

from transactions.formats.reading import ACCOUNT_KEY, Break

POSTING_DAYS = 14


def find_breaks(rows: pl.DataFrame) -> list[Break]:
    """Where a stated balance does not follow from the one before it. Each account's rows must be in time order.

    Rows with no balance count towards the next that has one. Rows that the bank merely posted in another order
    than their dates, so that every balance still follows from some other, are no break.
    """
    links = _links(rows)
    loose = links.filter(pl.col("before") != pl.col("previous"))
    if loose.is_empty():
        return []
    broken = _unexplained(loose, links)
    named = rows[broken["at"]]
    account, customer = (named.get_column(key, default=[None] * named.height) for key in ("account", "customer"))
    expected = broken["balance"] - broken["before"] + broken["previous"]
    return list(map(Break, account, named["line"], expected, broken["balance"], customer))


def count_misfits(rows: pl.DataFrame) -> int:
    """How many balances do not follow from the one just before them."""
    links = _links(rows)
    return int((links["before"] != links["previous"]).sum())


def count_ties(rows: pl.DataFrame) -> int:
    """How many balances follow from the one before them, with the rows read forwards or else backwards."""
    return max(int((links["before"] == links["previous"]).sum()) for links in map(_links, (rows, rows.reverse())))


def can_be_checked(rows: pl.DataFrame) -> bool:
    return _links(rows)["previous"].is_not_null().any()


def _owners(rows: pl.DataFrame) -> pl.Series:
    """For each row, the position of its account's first row."""
    keys = [key for key in ACCOUNT_KEY if key in rows.columns and rows[key].ne_missing(rows[key].first()).any()]
    if not keys:
        return pl.zeros(rows.height, pl.Int64, eager=True)
    return rows.select(keys).with_row_index("at").select(pl.col("at").min().over(keys).cast(pl.Int64)).to_series()


def _links(rows: pl.DataFrame) -> pl.DataFrame:
    """Each stated balance, with what it implies stood `before` and the `previous` one that was in fact stated."""
    if rows["balance"].null_count() == rows.height:
        rows = rows.clear()
    owner, total = pl.col("owner"), pl.col("total")
    slim = rows.select(pl.col("^(date|amount|balance)$")).with_columns(owner=_owners(rows)).with_row_index("at")
    if not slim["owner"].is_sorted():
        slim = slim.sort("owner", maintain_order=True)
    follows = owner == owner.shift()
    return (
        slim.with_columns(total=pl.col("amount").cum_sum())
        .drop_nulls("balance")
        .select(
            "at",
            "owner",
            "balance",
            *([pl.col("date"), pl.col("date").shift().alias("previous_date")] if "date" in rows.columns else []),
            before=pl.col("balance") - pl.when(follows).then(total.diff()).otherwise("amount"),
            previous=pl.when(follows).then(pl.col("balance").shift()),
        )
    )


def _unexplained(loose: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """The loose links that cannot be joined to a balance left dangling nearby in their account."""

    def numbered(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(nth=pl.int_range(pl.len()).over("owner", "before"))

    is_first = pl.col("previous").is_null()
    last = links.filter(pl.col("owner").ne_missing(pl.col("owner").shift(-1)))
    ends = pl.concat(
        [
            loose.select("owner", before="previous", end_date="previous_date", is_last=False),
            last.select("owner", before="balance", end_date="date", is_last=True),
        ]
    )
    starts = numbered(pl.concat([loose, links.filter(is_first)]))
    # An account that closes on its opening balance would otherwise form a ring, which explains any one break.
    joins = ((pl.col("date") - pl.col("end_date")).dt.total_days().abs() <= POSTING_DAYS) & ~(
        is_first & pl.col("is_last")
    )
    unjoined = starts.join(numbered(ends), on=["owner", "before", "nth"], how="left").filter(~joins.fill_null(False))
    # One start in each account is its opening balance, which follows from nothing.
    return unjoined.sort("at").filter(~pl.col("owner").is_first_distinct(), ~is_first)


def in_time_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Oldest first within each account, and within a day as the balances tie."""
    has_balances = rows["balance"].null_count() < rows.height
    if rows.height < 2 or (not has_balances and rows["date"].is_sorted()):
        return rows
    place = _owners(rows) * 2**20 + rows["date"].cast(pl.Int64)
    newest_first = _is_newest_first(place)
    ordered = _sorted(rows, place, newest_first)
    if not has_balances or not (misfits := count_misfits(ordered)):
        return ordered
    turned = _sorted(rows, place, not newest_first)
    if (turned_misfits := count_misfits(turned)) < misfits:
        ordered, misfits = turned, turned_misfits
    if misfits and not ordered["balance"].has_nulls() and len(find_breaks(ordered)) < misfits:
        return min(ordered, _chained(ordered), key=count_misfits)
    return ordered


def _is_newest_first(place: pl.Series) -> bool:
    by_account = place.gather(
        (place // 2**20).to_frame("owner").select(pl.arg_sort_by("owner", maintain_order=True))[:, 0]
    )
    steps = by_account.diff()
    steps = steps.filter(steps.abs() < 2**19)
    return bool((steps < 0).sum() > 2 * (steps > 0).sum())


def _sorted(rows: pl.DataFrame, place: pl.Series, backwards: bool) -> pl.DataFrame:
    if not backwards and place.is_sorted():
        return rows
    order = place.to_frame("place").with_row_index("at")
    # Gathering from many chunks is twenty times slower.
    return rows.rechunk()[(order.reverse() if backwards else order).sort("place", maintain_order=True)["at"]]


def _chained(rows: pl.DataFrame) -> pl.DataFrame:
    """Reorder each day's rows so that one's balance leads to the next's, for files that were sorted by date alone."""
    days = (
        rows.select("date", "balance", before=pl.col("balance") - pl.col("amount"), owner=_owners(rows))
        .with_row_index("at")
        .group_by("owner", "date", maintain_order=True)
        .agg("at", "before", "balance")
    )
    order: list[int] = []
    reached: dict[int, int] = {}
    for owner, _, places, befores, afters in days.iter_rows():
        after_of = dict(zip(places, afters, strict=True))
        leaving: dict[int | None, list[int]] = defaultdict(list)
        for place, before in zip(reversed(places), reversed(befores), strict=True):
            leaving[before].append(place)
        arrivals = set(afters)
        for balance in (reached.get(owner), *(before for before in befores if before not in arrivals), *befores):
            while leaving.get(balance):
                order.append(leaving[balance].pop())
                balance = reached[owner] = after_of[order[-1]]
    return rows[order]
