"""Each row's behaviour: what the customer's other rows say about it."""

import polars as pl

from ml.behaviour.accounts import describe_accounts
from ml.behaviour.business_days import bank_holidays
from ml.behaviour.cadences import MONTHLY
from ml.behaviour.instalments import find_instalments
from ml.behaviour.legs import equal_and_opposite
from ml.behaviour.series import SERIES, describe_series
from ml.enrichment.cues import is_any
from ml.enrichment.text import WORD
from ml.enrichment.vocabulary import Channel, Kind, Tag

# Amounts are in cents, and shares are of the customer's money in that direction, less its own transfers.
FACTS = pl.Struct(
    {
        "count": pl.Int32,  # Rows in the series.
        "wait": pl.Float32,  # The usual days between them,
        "on_time": pl.Float32,  # and the share that keep to it.
        "spread": pl.Float32,  # How much their amounts vary: the median distance from the median, in logs.
        "round_share": pl.Float32,
        "share": pl.Float32,
        "began": pl.Boolean,
        "ended": pl.Boolean,
        "times_usual": pl.Float32,  # This row's amount over the series' median.
        "months": pl.Float32,  # This row's amount over a month's credits.
        "count_back": pl.Int32,  # Rows with the same counterparty in the other direction,
        "ratio_back": pl.Float32,  # and their total over this series'.
        "instalments": pl.Int32,  # Regular debits of this amount or, for an advance, those that followed it.
        "instalment_wait": pl.Float32,
        "advance": pl.Int64,
        "same_lender": pl.Boolean,  # Whether the advance and the instalments name one party.
        "leg": pl.String,  # The type of the account that has an equal and opposite row.
        "leg_share": pl.Float32,
        "account_type": pl.String,
        "account_share": pl.Float32,
        "private_share": pl.Float32,
        "peers": pl.Int32,  # The customer's other counterparties of this kind and direction,
        "kind_share": pl.Float32,  # and the share of them all.
        "tag_peers": pl.Int32,  # The counterparties that have rows with this row's tag and direction,
        "tag_share": pl.Float32,  # and the share of those rows.
        "takings_share": pl.Float32,  # The share of the customer's credits that are cash or card settlements.
        "owner_seen": pl.Boolean,  # Whether any row names an owner, so that other people are probably not owners.
        "usual_tag": pl.String,
        "varying_words": pl.String,  # For a row whose amount repeats in its series, the words that only some have.
    }
)
# Fewer or scattered rows, or rows that nearly all go one way, are an extract and not a business's statements.
FEWEST_ROWS, FEWEST_DAYS, FEWEST_ROWS_A_MONTH, LEAST_OTHER_WAY = 40, 25, 10, 0.15
LEAST_CARD_REPAYMENT = 200_00
FEWEST_REPEATS = 3

_AMOUNT, _SIZE = pl.col("amount"), pl.col("size")
_OPTIONAL = ("account", "account_name", "account_type", "counterparty", "text", "kind", "channel", "tag")
_ROW = ["customer", "account", "party", "day", "amount"]


def with_behaviour(rows: pl.DataFrame, history: pl.DataFrame | None = None) -> pl.DataFrame:
    """Add `behaviour`, a struct of `FACTS`, from the customers' enriched `history`, which is `rows` by default.

    It is null for a row that is not in the history, or where the history is too thin to tell. Rows may have `account`,
    `account_name`, `balance` and a stated `account_type`.
    """
    asked = _prepared(rows)
    known = asked if history is None or history is rows else _prepared(history)
    known = known.join(_whole_customers(known), on="customer", maintain_order="left")
    if known.is_empty():
        return rows.with_columns(behaviour=pl.lit(None, FACTS))
    facts = _facts(known.sort("day", *_ROW).with_row_index("id")).unique(_ROW, keep="first")
    found = asked.select(_ROW).join(facts, on=_ROW, how="left", maintain_order="left")
    return rows.with_columns(found["behaviour"])


def _prepared(rows: pl.DataFrame) -> pl.DataFrame:
    columns = ((pl.col(name) if name in rows.columns else pl.lit("")).alias(name) for name in ("customer", *_OPTIONAL))
    party = pl.when(pl.col("counterparty") != "").then("counterparty").otherwise("text")
    return rows.select(
        *(column.cast(pl.String).fill_null("") for column in columns),
        pl.col("date").cast(pl.Date),
        _AMOUNT.cast(pl.Int64),
        balance=pl.col("balance") if "balance" in rows.columns else pl.lit(None, pl.Int64),
    ).with_columns(party=party, credit=_AMOUNT > 0, size=_AMOUNT.abs(), day=pl.col("date").cast(pl.Int32))


def _whole_customers(rows: pl.DataFrame) -> pl.DataFrame:
    """The customers that have enough history, with the `months_known`."""
    money_in, money_out, months = pl.col("money_in"), pl.col("money_out"), pl.col("months_known")
    customers = rows.group_by("customer").agg(
        rows=pl.len(),
        months_known=(pl.col("day").max() - pl.col("day").min() + 1) / MONTHLY.days,
        money_in=_AMOUNT.clip(lower_bound=0).cast(pl.Float64).sum(),
        money_out=-_AMOUNT.clip(upper_bound=0).cast(pl.Float64).sum(),
    )
    return customers.filter(
        pl.col("rows") >= (FEWEST_ROWS_A_MONTH * months).clip(lower_bound=FEWEST_ROWS),
        months >= FEWEST_DAYS / MONTHLY.days,
        pl.min_horizontal(money_in, money_out) > LEAST_OTHER_WAY * pl.max_horizontal(money_in, money_out),
    ).select("customer", "months_known")


def _facts(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(_SIZE > 0)
    accounts = describe_accounts(rows)
    rows = rows.drop("account_type").join(accounts, on=["customer", "account"], maintain_order="left")
    rows = rows.join(_legs(rows), on="id", how="left", maintain_order="left")
    rows = rows.with_columns(leg=pl.col("other_account").is_not_null())

    streams = find_instalments(rows).rename({"wait": "instalment_wait", "same_party": "same_lender"})
    loan = ["instalments", "instalment_wait", "advance", "same_lender"]
    advances = streams.sort("same_lender", "instalments").unique("advance_id", keep="last")
    advances = advances.select(*loan, id="advance_id")
    streams = streams.select("customer", "party", "size", *loan, credit=False)

    earned = _SIZE * (pl.col("credit") & ~pl.col("leg"))
    takings = is_any("channel", Channel.SETTLEMENT, Channel.CASH) | is_any("kind", Kind.PROCESSOR, Kind.PLATFORM)
    customers = rows.group_by("customer").agg(
        monthly=earned.sum().clip(1) / pl.col("months_known").first(),
        owner_seen=is_any("kind", Kind.OWNER).any(),
        takings_share=(earned * takings).sum() / earned.sum().clip(1),
    )
    tags = rows.filter(pl.col("tag") != "").group_by(*SERIES, "tag").len().sort("len", "tag")
    tags = tags.unique(SERIES, keep="last").select(*SERIES, usual_tag="tag", tagged="len")
    joined = (
        rows.join(describe_series(rows).drop("kind"), on=SERIES, maintain_order="left")
        .join(customers, on="customer", maintain_order="left")
        .join(tags, on=SERIES, how="left", maintain_order="left")
        .join(streams, on=[*SERIES, "size"], how="left", maintain_order="left")
        .join(_varying_words(rows), on=[*SERIES, "size"], how="left", maintain_order="left")
        .update(advances, on="id", maintain_order="left")
    )
    facts = joined.with_columns(
        times_usual=_SIZE / pl.col("usual"),
        months=_SIZE / pl.col("monthly"),
        ratio_back=pl.col("total_back") / pl.col("total"),
        tag_peers=pl.col("party").n_unique().over("customer", "credit", "tag"),
        tag_share=_SIZE.sum().over("customer", "credit", "tag") / _SIZE.sum().over("customer", "credit"),
        leg=pl.col("other_account").fill_null(""),
        usual_tag=pl.when(pl.col("tagged") >= 0.25 * pl.col("count")).then("usual_tag").otherwise(pl.lit("")),
    )
    return facts.select(*_ROW, behaviour=pl.struct(field.name for field in FACTS.fields).cast(FACTS))


def _varying_words(rows: pl.DataFrame) -> pl.DataFrame:
    """Months and passing remarks differ between the payments of one amount, and should not change their category."""
    key = [*SERIES, "size"]
    texts = rows.filter(pl.len().over(key) >= FEWEST_REPEATS).select(*key, "text").unique()
    words = texts.with_columns(word=pl.col("text").str.extract_all(WORD).list.unique(), texts=pl.len().over(key))
    counts = words.explode("word").group_by(*key, "word").agg(is_varying=pl.len() < pl.col("texts").first())
    return counts.group_by(key).agg(varying_words=pl.col("word").filter("is_varying").sort().str.join(" "))


def _legs(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `id` that is a leg, with the type of the `other_account`. A row is the leg of its nearest match only."""
    # A card's repayment may be worded as a purchase, and some processors also keep accounts for their customers.
    also = is_any("kind", Kind.PROCESSOR) | is_any("channel", Channel.CARD) & (_SIZE >= LEAST_CARD_REPAYMENT)
    pairs = equal_and_opposite(rows, worded_as_own=is_any("tag", Tag.OWN_TRANSFER), also=also, holidays=bank_holidays())
    pairs = pairs.sort(pl.col("days") < 0, pl.col("days").abs(), "id", "id_credit")
    types = rows.select(other="id", other_account="account_type")
    sides = [pairs.select("id", other="id_credit"), pairs.select(id="id_credit", other="id")]
    return pl.concat(sides).unique("id", keep="first").join(types, on="other").drop("other")
