"""The transaction features that fraud rules may use. None uses data from after the transaction's date."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from ml.enrichment.vocabulary import Channel, Kind, Tag

ROLLING_WINDOW = 100
MIN_WINDOW_ROWS = 5
# Australian banks must report cash transactions of this much or more.
REPORTING_LIMIT = 10_000
TINY_CHARGE = 5


class FraudSignal(NamedTuple):
    """`values` are those that a text feature can take. A numeric one has none."""

    words: str
    meaning: str
    values: tuple[str, ...] = ()


SIGNALS = {
    "amount": FraudSignal("the amount", "The size of the transaction in its own currency, without a sign."),
    "direction": FraudSignal("the direction", "Whether money came in or went out.", ("in", "out")),
    "times_usual": FraudSignal(
        "the multiple of the usual amount",
        f"The amount over the median of the account's previous {ROLLING_WINDOW} in the same direction.",
    ),
    "times_largest": FraudSignal(
        "the multiple of the largest amount so far", "The amount over the account's largest earlier one that way."
    ),
    "balance_before": FraudSignal("the balance before", "The account's balance just before the transaction."),
    "share_of_balance": FraudSignal(
        "the share of the balance", "Money out over the balance before, if that was in credit."
    ),
    "count_today": FraudSignal("the day's count", "The account's transactions in this direction on this date."),
    "count_week": FraudSignal("the week's count", "The same over the last 7 days."),
    "pace": FraudSignal("the pace against a usual week", "The week's count over the account's weekly average so far."),
    "new_counterparty": FraudSignal(
        "new counterparty", "Whether the customer first dealt with this counterparty on this date.", ("yes", "no")
    ),
    "counterparty_days": FraudSignal("the days since first dealing", "Days since the customer first dealt with them."),
    "counterparty_today": FraudSignal("the day's count with this counterparty", "Transactions with them on this date."),
    "times_counterparty_usual": FraudSignal(
        "the multiple of this counterparty's usual", "The amount over the mean of earlier ones with them, that way."
    ),
    "days_since_other_way": FraudSignal(
        "the days since money went the other way", "Days since money last moved the other way with this counterparty."
    ),
    "round_to": FraudSignal("the round unit", "The largest of 1, 10, 100 and 1000 that divides the amount, or else 0."),
    "share_of_recent_deposit": FraudSignal(
        "the share of a recent deposit",
        "Money out over the largest deposit of the last 3 days. Near 1, money came in and went straight out.",
    ),
    "round_trips": FraudSignal(
        "the count of round trips",
        "On a payment of 1,000 or more that returns its counterparty's last deposit to the account within 5 days: how "
        "many they got in the last 90 days. Own transfers, refunds and returned payments are not counted.",
    ),
    "cash_outs": FraudSignal(
        "the count of deposits taken out as cash",
        "On a cash withdrawal of 2,000 or more that takes 90% to 100% of a deposit of that day or the day before: how "
        "many the customer made in the last 180 days.",
    ),
    "near_limit_deposits": FraudSignal(
        "the count of cash deposits just under the reporting limit",
        "On a cash deposit from 9,000 to under 10,000: how many the customer made in the last 14 days.",
    ),
    "tiny_new_charges": FraudSignal(
        "the day's count of tiny charges by new payees",
        f"On a payment under {TINY_CHARGE} to a new counterparty, other than a fee: how many the account had that day.",
    ),
    "quiet_days": FraudSignal("the quiet days before", "Days since the account's previous transaction."),
    "history_days": FraudSignal("the days of history", "Days since the account's first stored transaction."),
    "weekday": FraudSignal("the weekday", "Monday is 1 and Sunday is 7."),
    "day_of_month": FraudSignal("the day of the month", "From 1 to 31."),
    "overseas": FraudSignal("overseas", "Whether the description names a country other than Australia.", ("yes", "no")),
    "channel": FraudSignal("the channel", "How the money moved.", tuple(map(str, Channel))),
    "kind": FraudSignal("the kind of counterparty", "What sort of party is on the other side.", tuple(map(str, Kind))),
    "nature": FraudSignal("the nature", "What the row is, where it is not trade.", tuple(map(str, Tag))),
}
NUMBERS = [name for name, signal in SIGNALS.items() if not signal.values]
TEXTS = [name for name, signal in SIGNALS.items() if signal.values]
WORDS = {name: signal.words for name, signal in SIGNALS.items()}

SOURCE_COLUMNS = (
    *("id", "customer_id", "account_id", "counterparty_id"),
    *("date", "amount", "balance", "channel", "kind", "tag", "country"),
)


def signals_of(rows: pl.DataFrame, names: Iterable[str] = SIGNALS) -> pl.DataFrame:
    """Compute `id` and these signals, in time order. `rows` are whole customer histories, ordered within each day."""
    size, day, out = pl.col("size"), pl.col("day"), pl.col("out")
    account, flow = "account_id", ["account_id", "out"]
    party = ["customer_id", "counterparty_id"]
    has_party = pl.col("counterparty_id").is_not_null()

    earlier = size.shift()
    usual = earlier.rolling_median(ROLLING_WINDOW, min_samples=MIN_WINDOW_ROWS).over(flow)
    # Polars is many times slower to divide within each of very many groups than to divide the results.
    usual_with_party = earlier.cum_sum().over(*party, *flow) / pl.int_range(pl.len()).over(*party, *flow)
    balance_before = (pl.col("balance") - pl.col("amount")) / 100
    deposit = pl.when(out).then(0.0).otherwise(size).rolling_max_by("date", "3d").over(account)
    count_week = pl.col("one").rolling_sum_by("date", "7d").over(flow)
    history_days = day - day.min().over(account)
    party_days = pl.when(has_party).then(day - day.min().over(party))
    last_in, last_out = (pl.when(way).then(day).forward_fill().over(party) for way in (~out, out))
    round_to = (pl.when(pl.col("amount") % (unit * 100) == 0).then(unit) for unit in (1000, 100, 10, 1))
    is_cash = pl.col("channel").is_in([Channel.CASH, Channel.ATM])
    is_trade = pl.col("tag").is_in(["", Tag.INVOICE])

    signals = {
        "amount": size,
        "direction": pl.when(out).then(pl.lit("out")).otherwise(pl.lit("in")),
        "times_usual": _ratio(size, usual),
        "times_largest": _ratio(size, earlier.cum_max().over(flow)),
        "balance_before": balance_before,
        "share_of_balance": pl.when(out).then(_ratio(size, balance_before)),
        "count_today": pl.len().over(*flow, "day"),
        "count_week": count_week,
        "pace": pl.when(history_days >= 28).then(count_week * (history_days + 1) / 7 / size.cum_count().over(flow)),
        "new_counterparty": party_days == 0,
        "counterparty_days": party_days,
        "counterparty_today": pl.when(has_party).then(pl.len().over(*party, "day")),
        "times_counterparty_usual": pl.when(has_party).then(_ratio(size, usual_with_party)),
        "days_since_other_way": pl.when(has_party).then(day - pl.when(out).then(last_in).otherwise(last_out)),
        "round_to": pl.coalesce(*round_to, 0),
        "share_of_recent_deposit": pl.when(out).then(_ratio(size, deposit)),
        "round_trips": _repeats(pl.col("is_round_trip"), "90d", party),
        "cash_outs": _repeats(pl.col("is_cash_out"), "180d", ["customer_id"]),
        "near_limit_deposits": _repeats(pl.col("is_near_limit"), "14d", ["customer_id"]),
        "tiny_new_charges": _repeats(pl.col("is_tiny_and_new"), "1d", [account]),
        "quiet_days": day.diff().over(account),
        "history_days": history_days,
        "weekday": pl.col("date").dt.weekday(),
        "day_of_month": pl.col("date").dt.day(),
        "overseas": ~pl.col("country").is_in(["", "AU"]),
        "channel": pl.col("channel"),
        "kind": pl.col("kind"),
        "nature": pl.col("tag"),
    }
    # Within one account, since the two legs of an unrecognised own transfer are in different ones.
    paid, paid_on = (pl.when(~out).then(value).forward_fill().over(*party, account) for value in (size, day))
    last_deposit = pl.when(out | is_cash | ~is_trade).then(0.0).otherwise(size).rolling_max_by("date", "2d")
    patterns = {
        "is_round_trip": out & has_party & is_trade & (size >= 1000) & (size == paid) & (day - paid_on <= 5),
        "is_cash_out": out & is_cash & (size >= 2000) & _ratio(size, last_deposit.over(account)).is_between(0.9, 1),
        "is_near_limit": ~out & is_cash & size.is_between(0.9 * REPORTING_LIMIT, REPORTING_LIMIT, closed="left"),
        "is_tiny_and_new": out & is_trade & (size < TINY_CHARGE) & (party_days == 0),
    }
    return (
        rows.lazy()
        .sort("date", maintain_order=True)
        .with_columns(
            size=pl.col("amount").abs() / 100, day=pl.col("date").dt.epoch("d"), out=pl.col("amount") < 0, one=1
        )
        .with_columns(**patterns)
        .select("id", **{name: signals[name] for name in names})
        .collect(engine="in-memory")
    )


def _repeats(pattern: pl.Expr, window: str, within: list[str]) -> pl.Expr:
    """On a row that fits `pattern`, the count of such rows in the `window` that ends on its date. Elsewhere 0."""
    fits = pattern.fill_null(False).cast(pl.Int32)
    groups = [pl.when(pattern).then(name) for name in within]  # Rows that do not fit make one group, and not many.
    return fits * fits.rolling_sum_by("date", window).over(groups)


def _ratio(amount: pl.Expr, base: pl.Expr) -> pl.Expr:
    return pl.when(base > 0).then(amount / base)
