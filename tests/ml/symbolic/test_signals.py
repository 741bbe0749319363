from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ml.simulator.simulate import simulate
from ml.symbolic.signals import SIGNALS, signals_of

BLANKS = {name: pl.lit("") for name in ("channel", "kind", "tag", "country")}


def test_features_describe_a_row_against_its_account():
    rent = [(week * 7, -10_000, 1) for week in range(6)]
    days, amounts, parties = zip(
        *rent, (40, 510_000, 2), (41, -500_000, 3), (41, -1_250, None), (43, -500, 2), strict=True
    )
    rows = pl.DataFrame(
        {"date": [date(2025, 3, 3) + timedelta(day) for day in days], "amount": amounts, "counterparty_id": parties}
    ).with_columns(
        id=pl.int_range(pl.len()), customer_id=1, account_id=1, balance=550_000 + pl.col("amount").cum_sum(), **BLANKS
    )
    latest_day_first = rows.sort("date", descending=True, maintain_order=True)
    *_, last_rent, _, drained, anonymous, sent_back = signals_of(latest_day_first).to_dicts()

    expected = {
        "amount": 5000,
        "direction": "out",
        "times_usual": 50,
        "times_largest": 50,
        "balance_before": 10_000,
        "share_of_balance": 0.5,
        "count_today": 2,
        "count_week": 3,
        "new_counterparty": True,
        "round_to": 1000,
        "share_of_recent_deposit": pytest.approx(5000 / 5100),
        "quiet_days": 1,
        "weekday": 7,
    }
    assert {name: drained[name] for name in expected} == expected
    assert (last_rent["new_counterparty"], last_rent["times_counterparty_usual"], last_rent["pace"]) == pytest.approx(
        (False, 1, 6 / 7)
    )
    assert (anonymous["new_counterparty"], anonymous["round_to"]) == (None, 0)
    assert (sent_back["days_since_other_way"], sent_back["share_of_recent_deposit"]) == (3, None)


def test_later_rows_and_other_customers_change_nothing():
    rows = simulate(customers=2, months=4, seed=1, end=date(2025, 6, 30), simple=True).rows.with_columns(
        id=pl.int_range(pl.len()),
        customer_id=pl.col("customer").rank("dense"),
        account_id=pl.concat_str("customer", "account").rank("dense"),
        counterparty_id=pl.col("party").rank("dense"),
        **BLANKS,
    )
    then = signals_of(rows.filter(pl.col("date") < date(2025, 5, 15), customer_id=1))

    assert then.columns == ["id", *SIGNALS]
    assert len(then) > 50
    assert_frame_equal(signals_of(rows).join(then, on="id", how="semi", maintain_order="left"), then)
