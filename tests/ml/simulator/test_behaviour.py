from datetime import date

import polars as pl
import pytest

from ml.simulator.simulate import simulate
from ml.simulator.vocabulary import banks

END = date(2026, 6, 30)
amount, flow = pl.col("amount"), pl.col("flow")


@pytest.fixture(scope="module")
def simulation():
    return simulate(customers=80, seed=1, end=END)


def test_every_row_has_a_description_and_an_amount(simulation):
    assert simulation.rows.filter((pl.col("description") == "") | (amount == 0)).is_empty()


def test_rows_carry_the_type_and_name_of_supplied_accounts_only(simulation):
    supplied = {
        (business.customer, account.number, account.type, account.name)
        for business in simulation.businesses
        for account in business.accounts
        if account.supplied
    }
    assert set(simulation.rows.select("customer", "account", "account_type", "account_name").rows()) <= supplied
    assert set(simulation.rows["account_type"]) == {"trading", "savings", "card", "loan", "household"}
    assert any(business.figures.missing_accounts for business in simulation.businesses)


def test_the_legs_of_a_transfer_cancel_and_may_be_days_apart(simulation):
    legs = simulation.rows.drop_nulls("transfer_id").sort("amount").group_by("customer", "transfer_id")
    pairs = legs.agg(
        pl.len(),
        net=amount.sum(),
        accounts=pl.col("account").n_unique(),
        days=(pl.col("date").last() - pl.col("date").first()).dt.total_days(),
    ).filter(pl.col("len") > 1)
    assert pairs.select("len", "net", "accounts").unique().rows() == [(2, 0, 2)]
    assert pairs["days"].min() == 0
    assert 2 <= pairs["days"].max() <= 7


def test_an_advance_is_followed_by_instalments_to_the_same_lender(simulation):
    rows = simulation.rows
    advances = rows.filter(flow == "online_loan_advance", pl.col("date") < date(2026, 5, 31))
    assert len(advances) > 5
    for customer, party, day in advances.select("customer", "party", "date").rows():
        assert len(rows.filter(pl.col("date") > day, customer=customer, party=party, category="LOAN_REPAYMENT")) > 0


def test_a_household_account_receives_the_owners_pay_and_holds_no_trade(simulation):
    rows = simulation.rows.filter(account_type="household")
    assert set(rows["category"]) == {"PERSONAL", "OTHER", "TRANSFER_OUT"}
    assert {"partners_salary", "household_transfer_in", "home_utilities"} <= set(rows["flow"])


def test_the_owners_pay_is_personal_and_employees_pay_is_wages(simulation):
    for business in simulation.businesses:
        paid = simulation.rows.filter(amount < 0, customer=business.customer)
        to_owners = paid.filter(pl.col("party").is_in([*business.owners, *business.related_names]))
        assert set(to_owners["category"]) <= {"PERSONAL", "TRANSFER_OUT"}
    assert set(simulation.rows.filter(flow="staff")["category"]) == {"WAGES"}


def test_a_cut_feed_cuts_every_row_of_the_business(simulation):
    longest = dict(simulation.rows.group_by("customer").agg(pl.col("description").str.len_chars().max()).rows())
    cut = [business for business in simulation.businesses if business.description_width]
    assert 5 < len(cut) < 30
    assert all(longest[business.customer] <= business.description_width for business in cut)


def test_businesses_differ_in_trade_structure_bank_and_stated_industry(simulation):
    businesses = simulation.businesses
    assert len({business.trade for business in businesses}) > 45
    assert {business.structure for business in businesses} == {"company", "trust", "partnership", "sole_trader"}
    assert any(business.bank not in banks() for business in businesses)
    assert any(not business.industry for business in businesses)


def test_a_builders_progress_draws_from_banks_are_revenue():
    rows = simulate(customers=1, seed=1, end=END, industry="Construction").rows.filter(flow="progress_draws")
    assert set(rows["category"]) == {"INCOME_INVOICE"}
    assert rows["amount"].median() > 10_000_00


def test_a_simple_business_has_one_bank_and_no_private_or_credit_accounts():
    for business in simulate(customers=20, months=1, seed=1, end=END, simple=True).businesses:
        assert {account.bank for account in business.accounts} == {business.bank} <= set(banks())
        assert {account.type for account in business.accounts} <= {"trading", "savings"}
        assert (business.industry, business.description_width) == (business.trade, None)
