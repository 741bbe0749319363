from datetime import date, timedelta

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from ml.enrichment.describe import COLUMNS
from ml.enrichment.enrich import EXTRAS, enrich
from ml.enrichment.text import KEY_LENGTH, clean_text
from ml.simulator.simulate import simulate


def found(rows, expected, column):
    return dict(zip(expected, rows[column], strict=True))


def test_channels(enriched):
    expected = {
        "-ANZ INTERNET BANKING BPAY TELSTRA {448120}": "bpay",
        "+Fast Transfer From A Lee": "osko",
        "-PAYMENT BY AUTHORITY TO AGL SALES": "direct_debit",
        "-Wdl ATM CBA ATM NEWTOWN": "atm",
        "+Cheque Deposit 0012": "cheque",
        "+Transfer from cheque account": "transfer",
        "+EFTPOS SETTLEMENT 3108": "settlement",
        "-SHELL OURIMBAH NSW AU": "card",
    }
    assert found(enriched(*expected), expected, "channel") == expected


def test_tags(enriched):
    expected = {
        "+Direct Debit Returned PROSPA ADVANCE 123": "returned_payment",
        "-Dishonour Fee PROSPA": "dishonour_fee",
        "-HONOUR/OVERDRAWN FEE": "overdrawn_fee",
        "-Account Fee": "bank_fee",
        "-Transfer To COWRA CONSULTING NetBank monthly fee": "",
        "-VISA DEBIT PURCHASE CARD 1 ADOBE 20 USD INC O/S FEE $0.60": "",
        "+VISA REFUND OFFICEWORKS": "refund",
        "+Direct Credit ACME returned goods": "refund",
        "+Transfer from A Lee tax return": "",
        "-TRANSFER DEBIT ONLINE H10326 Linked Acc Trns WREN BAKERY": "own_transfer",
        "+Credit Interest": "interest",
        "+Direct Credit 012721 ATO ATO009000018812": "tax_refund",
        "-BPAY TAX OFFICE PAYMENTS payment plan": "tax_arrears",
        "+SPORTSBET 9912": "winnings",
        "+Transfer from xx7731 CommBank app": "own_transfer",
        "+Transfer from xx7731 CommBank app INV 204": "invoice",
        "+Transfer from 4 Seasons Landscaping": "",
    }
    assert found(enriched(*expected), expected, "tag") == expected


def test_a_customers_own_names_and_accounts_mark_its_transfers(enriched):
    expected = {
        "+Transfer from BLUE WREN ESPRES": "own_transfer",
        "+DEPOSIT ONLINE 2448122 PYMT Blue Wren E": "own_transfer",
        "-Transfer to J Kowalski": "owner",
        "-Payment Zorro 062000 12349054": "own_transfer",
        "+MERCHANT SETTLEMENT BLUE WREN ESPRESSO": "",
        "+Transfer from Blue Wren Plumbing": "",
    }
    own = {"own_names": ["Blue Wren Espresso Pty Ltd", "Jane Kowalski"], "own_accounts": ["062-000 1234 9054"]}
    assert found(enriched(*expected, **own), expected, "tag") == expected


def test_places_are_read_only_where_a_merchants_address_goes(enriched):
    rows = enriched("-KMART 12 BONDI JUNCTIO NS AUS", "-TESCO 3 RICHMOND GB", "+Transfer from Ann Preston")
    assert rows.select("suburb", "state", "country").rows() == [
        ("Bondi Junction", "NSW", "AU"),
        ("", "", "GB"),
        ("", "", ""),
    ]


def test_references_and_abns(enriched):
    rows = enriched(
        "+Direct Credit 123456 ACME INV-2210", "+ACME ABN 51 824 753 556", "+ACME ABN 51824753557", "+ACME 51824753556"
    )
    assert rows["reference"][0] == "2210"
    assert rows["abn"].to_list() == ["", "51824753556", "", ""]


def test_recurrence_draws_on_the_customers_history():
    def rent(*weeks, customer="a"):
        days = [date(2026, 1, 5) + timedelta(weeks=week) for week in weeks]
        return pl.DataFrame({"customer": customer, "date": days, "amount": -100, "description": "RAY WHITE rent"})

    history = enrich(rent(0, 2, 4))
    assert enrich(rent(6))["recurrence"].to_list() == [""]
    assert enrich(rent(6), history=history)["recurrence"].to_list() == ["fortnightly"]
    assert enrich(rent(6, customer="b"), history=history)["recurrence"].to_list() == [""]
    assert set(enrich(rent(0, 1, 9, 12))["recurrence"]) == {"irregular"}


def test_a_row_is_described_the_same_alone_and_in_a_batch():
    rows = simulate(customers=2, months=1, seed=1, end=date(2026, 6, 30), simple=True).rows.sample(25, seed=1)
    alone = pl.concat(enrich(row, extras=False) for row in rows.iter_slices(1))
    assert_frame_equal(alone, enrich(rows, extras=False))
    assert enrich(rows.clear()).columns == enrich(rows).columns


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.text() | st.text(" #|-x*1aB\t") | st.just("ab " * 5000), min_size=1, max_size=20))
def test_any_text_gives_short_strings_and_no_nulls(descriptions):
    rows = pl.DataFrame({"description": descriptions}, schema={"description": pl.String})
    rows = enrich(rows.with_columns(customer=pl.lit("a"), date=date(2026, 1, 1), amount=-1))
    assert rows.select(*COLUMNS, *EXTRAS).null_count().sum_horizontal().item() == 0
    assert rows["counterparty"].str.len_chars().max() <= KEY_LENGTH
    assert rows["text"].to_list() == clean_text(rows["description"]).to_list()
