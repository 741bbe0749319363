"""Using the running balance to put rows in order, and to find rows that are missing or altered."""

from collections import defaultdict

import polars as pl

from transactions.formats.reading import ACCOUNT_KEY, Break

POSTING_DAYS = 14


def _count_agreeing(opening: pl.Expr) -> pl.Expr:
    """How many stated balances give the same `opening` balance as the last one in their account."""
    steps = (column.filter(pl.col("balance").is_not_null()).diff() for column in (opening, pl.col("account_index")))
    return pl.all_horizontal(step == 0 for step in steps).sum()


_RECONCILED = pl.max_horizontal(
    _count_agreeing(pl.col("balance") - pl.col("amount").cum_sum()),
    _count_agreeing(pl.col("balance") - pl.col("amount").cum_sum(reverse=True)),
)


def find_breaks(rows: pl.DataFrame) -> list[Break]:
    """Find where a balance does not follow from the previous one. Each account's rows must be in time order.

    Rows with no balance count towards the next row that has one. It is not a break if the bank only posted rows out of
    date order, so that every balance still follows from another one nearby.
    """
    if rows["balance"].count() < 2:
        return []
    steps = _balance_steps(rows)
    mismatched = steps.filter(pl.col("before") != pl.col("previous"))
    if mismatched.is_empty():
        return []
    broken = _unexplained(mismatched, steps)
    named = rows[broken["at"]]
    account, customer = (named.get_column(key, default=[None] * named.height) for key in ("account", "customer"))
    expected = broken["balance"] - broken["before"] + broken["previous"]
    return list(map(Break, account, named["line"], expected, broken["balance"], customer))


def count_mismatches(rows: pl.DataFrame) -> int:
    """How many balances do not follow from the one just before them."""
    steps = _balance_steps(rows)
    return int((steps["before"] != steps["previous"]).sum())


def count_reconciled(rows: pl.DataFrame) -> int:
    """How many balances follow from the one before them, with the rows read forwards or else backwards."""
    return int(_by_account(rows).select(_RECONCILED).item())


def can_be_checked(rows: pl.DataFrame) -> bool:
    return rows["balance"].count() > 1 and _balance_steps(rows)["previous"].is_not_null().any()


def is_one_account(rows: pl.DataFrame) -> bool:
    return not _differing_keys(rows)


def is_one_unbroken_run(rows: pl.DataFrame) -> bool:
    """Whether the rows are one account's, in date order, and no balance differs from what the rows before it give.

    Most statements are, and this takes a tenth of the time of sorting them and looking for breaks.
    """
    if not (rows["date"].is_sorted() and is_one_account(rows)):
        return False
    openings = rows["balance"] - rows["amount"].cum_sum()
    return openings.min() == openings.max()


def _differing_keys(rows: pl.DataFrame) -> list[str]:
    columns = (rows[key] for key in ACCOUNT_KEY if key in rows.columns)
    return [c.name for c in columns if 0 < c.null_count() < len(c) or c.min() != c.max()]


def _account_indexes(rows: pl.DataFrame) -> pl.Series:
    """For each row, the position of its account's first row."""
    if not (keys := _differing_keys(rows)):
        return pl.zeros(rows.height, pl.Int64, eager=True)
    return rows.select(keys).with_row_index("at").select(pl.col("at").min().over(keys).cast(pl.Int64)).to_series()


def _by_account(rows: pl.DataFrame) -> pl.DataFrame:
    """The dates, amounts and balances, with each account's together. `at` is a row's position in `rows`."""
    columns = [rows[name] for name in ("date", "amount", "balance") if name in rows.columns]
    slim = pl.DataFrame([*columns, _account_indexes(rows).alias("account_index")]).with_row_index("at")
    return slim if slim["account_index"].is_sorted() else slim.sort("account_index", maintain_order=True)


def _balance_steps(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each stated balance. `before` is that balance less the amounts since `previous`, the last one
    stated."""
    if rows["balance"].null_count() == rows.height:
        rows = rows.clear()
    account_index, total = pl.col("account_index"), pl.col("total")
    follows = account_index == account_index.shift()
    return (
        _by_account(rows)
        .with_columns(total=pl.col("amount").cum_sum())
        .drop_nulls("balance")
        .select(
            "at",
            "account_index",
            "balance",
            *([pl.col("date"), pl.col("date").shift().alias("previous_date")] if "date" in rows.columns else []),
            before=pl.col("balance") - pl.when(follows).then(total.diff()).otherwise("amount"),
            previous=pl.when(follows).then(pl.col("balance").shift()),
        )
    )


def _unexplained(mismatched: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """The mismatches that posting out of order cannot explain: they follow from no unused balance nearby."""

    def numbered(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(nth=pl.int_range(pl.len()).over("account_index", "before"))

    is_first = pl.col("previous").is_null()
    last = steps.filter(pl.col("account_index").ne_missing(pl.col("account_index").shift(-1)))
    ends = pl.concat(
        [
            mismatched.select("account_index", before="previous", end_date="previous_date", is_last=False),
            last.select("account_index", before="balance", end_date="date", is_last=True),
        ]
    )
    starts = numbered(pl.concat([mismatched, steps.filter(is_first)]))
    # An account that closes on its opening balance would otherwise form a ring, which explains any one break.
    joins = ((pl.col("date") - pl.col("end_date")).dt.total_days().abs() <= POSTING_DAYS) & ~(
        is_first & pl.col("is_last")
    )
    unjoined = starts.join(numbered(ends), on=["account_index", "before", "nth"], how="left").filter(
        ~joins.fill_null(False)
    )
    # One start in each account is its opening balance, which follows from nothing.
    return unjoined.sort("at").filter(~pl.col("account_index").is_first_distinct(), ~is_first)


def in_time_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Oldest first within each account, and within a day as the balances tie."""
    has_balances = rows["balance"].null_count() < rows.height
    if rows.height < 2 or (not has_balances and rows["date"].is_sorted()):
        return rows
    place = _account_indexes(rows) * 2**20 + rows["date"].cast(pl.Int64)
    newest_first = _is_newest_first(place)
    ordered = _sorted(rows, place, newest_first)
    if not has_balances or not (mismatches := count_mismatches(ordered)):
        return ordered
    reversed_order = _sorted(rows, place, not newest_first)
    if (reversed_mismatches := count_mismatches(reversed_order)) < mismatches:
        ordered, mismatches = reversed_order, reversed_mismatches
    if mismatches and not ordered["balance"].has_nulls() and len(find_breaks(ordered)) < mismatches:
        return min(ordered, _sorted_by_balance(ordered), key=count_mismatches)
    return ordered


def _is_newest_first(place: pl.Series) -> bool:
    by_account = place.gather(
        (place // 2**20).to_frame("account_index").select(pl.arg_sort_by("account_index", maintain_order=True))[:, 0]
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


def _sorted_by_balance(rows: pl.DataFrame) -> pl.DataFrame:
    """Reorder each day's rows so that one's balance leads to the next's, for files that were sorted by date alone."""
    days = (
        rows.select(
            "date", "balance", before=pl.col("balance") - pl.col("amount"), account_index=_account_indexes(rows)
        )
        .with_row_index("at")
        .group_by("account_index", "date", maintain_order=True)
        .agg("at", "before", "balance")
    )
    order: list[int] = []
    reached: dict[int, int] = {}
    for account_index, _, places, befores, afters in days.iter_rows():
        after_of = dict(zip(places, afters, strict=True))
        leaving: dict[int | None, list[int]] = defaultdict(list)
        for place, before in zip(reversed(places), reversed(befores), strict=True):
            leaving[before].append(place)
        arrivals = set(afters)
        for balance in (
            reached.get(account_index),
            *(before for before in befores if before not in arrivals),
            *befores,
        ):
            while leaving.get(balance):
                order.append(leaving[balance].pop())
                balance = reached[account_index] = after_of[order[-1]]
    return rows[order]
