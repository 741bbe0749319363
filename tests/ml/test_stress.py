from datetime import date

import polars as pl

from ml import stress

ROWS = pl.DataFrame(
    [(1000_00, 1500_00, "Fast Transfer From Harbour Catering inv 12", True), (-33_33, 1466_67, "Card fee", False)],
    schema=["amount", "balance", "description", "is_revenue"],
    orient="row",
).with_columns(customer=pl.lit("a"), account=pl.lit("1"), bank=pl.lit("ANZ"), date=date(2026, 1, 5))


def test_each_scenario_alters_the_rows_as_a_customer_of_its_own():
    rows = stress.apply_scenarios(ROWS)
    assert rows["customer"].n_unique() == len(stress.SCENARIOS)
    assert len(rows.unique(["description", "amount"]).filter(row=0)) == len(stress.SCENARIOS)
    assert rows.filter(scenario="reworded")["description"][1] == "CRD CHG"


def test_balances_still_tie_when_revenue_falls():
    rows = stress.cut_revenue(ROWS)
    assert rows["balance"].diff()[1] == rows["amount"][1] == -33_33
    assert rows["amount"][0] == 700_00


def test_only_unexpected_changes_count_against_a_model():
    def verdicts(size):
        answers = [(name, key, name in ("as_is", "inflation")) for name in stress.SCENARIOS for key in range(size)]
        frame = pl.DataFrame(answers, schema=["scenario", "key", "answer"], orient="row")
        return [one["verdict"] for one in stress.results(frame.with_columns(wanted=True, may_follow=True), limit=0.1)]

    assert verdicts(40) == [None, "breach", "breach", "breach", "within", "within"]
    assert verdicts(5) == [None, *["unknown"] * 5]
