from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from stdnum.au import abn

from ml.categories import DEFAULT_CATEGORIES
from ml.simulator.bulk import many_rows
from ml.simulator.business import Scenario
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from ml.simulator.vocabulary import banks, trades
from transactions.formats.readers import read

END = date(2026, 6, 30)


@pytest.fixture(scope="module", params=[True, False], ids=["simple", "wide"])
def simulation(request):
    return simulate(customers=20, seed=4, end=END, scenarios=list(Scenario), simple=request.param)


def test_a_seed_gives_the_same_rows_however_many_customers_follow(simulation):
    options = {"customers": 2, "end": END, "scenarios": list(Scenario), "simple": simulation.businesses[0].simple}
    fewer = simulate(seed=4, **options).rows
    assert_frame_equal(fewer, simulation.rows.head(len(fewer)))
    assert not fewer.equals(simulate(seed=5, **options).rows)


def test_a_loan_with_no_instalment_yet_is_not_costed_at_its_advance():
    for business in simulate(customers=20, months=1, seed=14, end=END, scenarios=["stacked"], simple=True).businesses:
        assert business.figures.yearly_debt_cost < 6 * business.monthly_revenue


def test_balances_tie_and_rows_lie_in_the_period_in_order(simulation):
    rows = simulation.rows
    assert rows.select((pl.col("balance").diff().over("account") == pl.col("amount")).all()).item()
    assert rows.select((pl.col("date").diff().over("account").dt.total_days() >= 0).all()).item()
    assert rows["date"].is_between(simulation.start, END).all()


def test_every_category_occurs_in_its_own_direction(simulation):
    seen = set(simulation.rows.select("category", pl.col("amount") > 0).unique().rows())
    expected = {(category.code, category.direction == "in") for category in DEFAULT_CATEGORIES}
    assets = {("ASSET_SALE", True), ("ASSET_PURCHASE", False)}
    assert seen == (expected - assets if simulation.businesses[0].simple else expected)


def test_scenarios_show_in_the_true_figures(simulation):
    for business in simulation.businesses:
        figures, rows = business.figures, simulation.rows.filter(customer=business.customer)
        assert abn.is_valid(business.abn)
        assert figures.true_revenue == rows.filter(pl.col("category").str.starts_with("INCOME"))["amount"].sum()
        assert (figures.gambling > 0) == (business.scenario == Scenario.GAMBLER)
        assert (rows["fraud"].sum() >= 60) == (business.scenario == Scenario.FRAUD)
        assert figures.active_lenders >= 2 or business.scenario != Scenario.STACKED
        if business.simple and business.scenario == Scenario.HEALTHY:
            assert figures.active_lenders + figures.dishonours <= 1
    assert any(business.figures.dishonours for business in simulation.businesses)


@pytest.mark.parametrize("simple", [True, False])
def test_every_trade_earns_revenue(simple):
    for seed, trade in enumerate(trades()):
        (business,) = simulate(customers=1, months=2, seed=seed, end=END, industry=trade, simple=simple).businesses
        assert business.figures.transactions > 20
        assert business.figures.true_revenue > 0


@pytest.mark.parametrize("bank", banks())
def test_each_banks_csv_reads_back_as_the_rows_that_were_written(bank):
    simulation = simulate(customers=1, months=2, seed=2, end=END, bank=bank, simple=True)
    account = simulation.businesses[0].accounts[0]
    written = simulation.rows.filter(account=account.number)
    reading = read(bank_csv(simulation.rows, account))
    assert reading.rows.select("date", "amount").rows() == written.select("date", "amount").rows()
    assert not reading.breaks


def test_bulk_rows_each_have_their_own_reference():
    rows = many_rows(5000, seed=1, end=END, businesses=1)
    assert rows["description"].n_unique() == len(rows) == 5000
    assert rows["customer"].n_unique() > 1
