"""Date order, decimal mark, sign and currency are each decided once for a file."""

import pytest

from tests.transactions.formats.statements import amounts, dated_amounts, read_text
from transactions.formats.reading import ReadError

HEADER = "Date,Description,Amount\n"
AMBIGUOUS = f"{HEADER}01/02/2026,Tea,-1.00\n03/04/2026,Tea,-2.00\n"


def test_one_late_date_settles_the_order_of_all():
    reading = read_text(f"{AMBIGUOUS}03/24/2026,Tea,-3.00")

    assert (str(reading.rows["date"][0]), reading.date_order, reading.in_doubt) == ("2026-01-02", "mdy", False)


@pytest.mark.parametrize(
    ("choices", "first", "in_doubt"),
    [
        ({}, "2026-02-01", True),
        ({"usual_order": "mdy"}, "2026-01-02", True),
        ({"date_order": "mdy"}, "2026-01-02", False),
    ],
)
def test_dates_that_fit_both_orders_are_in_doubt_until_a_person_says(choices, first, in_doubt):
    reading = read_text(AMBIGUOUS, **choices)

    assert (str(reading.rows["date"][0]), reading.in_doubt, bool(reading.warnings)) == (first, in_doubt, in_doubt)


def test_a_date_in_the_title_is_a_witness():
    assert read_text(f"Period 01/01/2026 to 03/31/2026\n{AMBIGUOUS}").date_order == "mdy"


def test_the_running_balance_is_a_witness_to_date_order():
    reading = read_text("""
        Date,Description,Amount,Balance
        01/05/2026,Tea,-1.00,9.00
        01/09/2026,Tea,-2.00,7.00
        02/03/2026,Tea,-3.00,4.00
        """)

    assert (reading.date_order, reading.in_doubt, reading.reconciled) == ("mdy", False, True)


def test_an_order_that_the_file_contradicts_is_refused():
    with pytest.raises(ReadError, match="Line 2"):
        read_text(f"{HEADER}14/01/2026,Tea,-1.00", date_order="mdy")


@pytest.mark.parametrize("stamp", ["2026-01-14T23:59:59-11:00", "2026-01-14T00:00:00.000Z", "14/01/2026 11:59 PM AEDT"])
def test_no_time_zone_moves_a_date(stamp):
    assert dated_amounts(read_text(f"{HEADER}{stamp},Tea,-1.00")) == ["2026-01-14 -1.00"]


@pytest.mark.parametrize(
    ("written", "read", "in_doubt"),
    [
        (["1.080", "-3,90"], ["1080.00", "-3.90"], False),
        (["1.080", "-3.90"], ["1.08", "-3.90"], False),
        (["1,080", "-3.90"], ["1080.00", "-3.90"], False),
        (["1.080", "-35"], ["1080.00", "-35.00"], True),
        (["1,23,456.70", "-.5"], ["123456.70", "-0.50"], False),
        (["0.30000000000000004", "-1"], ["0.30", "-1.00"], False),
        (["9999999999999.99", "-1"], ["9999999999999.99", "-1.00"], False),
    ],
)
def test_the_decimal_mark_comes_from_all_the_amounts(written, read, in_doubt):
    reading = read_text("Date;Text;Amount\n" + "".join(f"14/01/2026;Tea;{amount}\n" for amount in written))

    assert (amounts(reading), reading.in_doubt) == (read, in_doubt)


@pytest.mark.parametrize("payment", ["50.00 CR", "+50.00"])
def test_where_only_payments_are_marked_the_rest_is_spending(payment):
    assert amounts(read_text(f"{HEADER}14/01/2026,Tea,4.00\n15/01/2026,Repaid,{payment}")) == ["-4.00", "50.00"]


@pytest.mark.parametrize("payment", ["(50.00)", "-50.00"])
def test_a_card_that_shows_spending_as_positive_is_turned_and_questioned(payment):
    reading = read_text(f"{HEADER}14/01/2026,Tea,4.00\n15/01/2026,PAYMENT RECEIVED - THANK YOU,{payment}")

    assert (amounts(reading), reading.in_doubt) == (["-4.00", "50.00"], True)


@pytest.mark.parametrize(("usual", "odd"), [("", "-"), ("-", "")])
def test_an_odd_sign_in_a_debit_column_is_a_refund(usual, odd):
    rows = f"14/01/2026,Tea,{usual}4.00,\n15/01/2026,Tea,{usual}5.00,\n16/01/2026,Refund,{odd}4.00,"

    assert amounts(read_text(f"Date,Details,Debit,Credit\n{rows}")) == ["-4.00", "-5.00", "4.00"]


def test_balances_give_unsigned_amounts_their_signs():
    reading = read_text("""
        Date,Details,Amount,Balance
        13/01/2026,Opening balance,,14.00
        14/01/2026,Tea,4.00,10.00
        15/01/2026,Sale,5.00,15.00
        16/01/2026,Tea,3.00,12.00
        """)

    assert amounts(reading) == ["-4.00", "5.00", "-3.00"]


def test_what_a_card_owes_is_a_negative_balance():
    reading = read_text("Date,Details,Debit,Credit,Balance\n14/01/2026,Tea,4.00,,4.00\n15/01/2026,Tea,5.00,,9.00")

    assert (reading.rows["balance"].to_list(), reading.reconciled) == ([-400, -900], True)


def test_amounts_with_nothing_to_show_their_direction_are_questioned():
    reading = read_text("Date,Details,Type,Amount\n14/01/2026,Tea,Sale,4.00\n15/01/2026,Cake,Sale,5.00")

    assert (amounts(reading), reading.in_doubt) == (["4.00", "5.00"], True)


def test_a_mark_that_gives_no_direction_is_refused():
    with pytest.raises(ReadError, match="Line 4: 'X' does not say"):
        read_text("Date,Details,Amount,D/C\n14/01/2026,A,4.00,D\n15/01/2026,B,5.00,C\n16/01/2026,C,5.00,X")


def test_each_currency_is_an_account_of_its_own():
    reading = read_text("""
        Date,Details,Amount,Currency,Balance
        14/01/2026,Tea,-1.00,eur,9.00
        14/01/2026,Tea,-1.00,USD,99.00
        15/01/2026,Tea,-2.00,EUR,7.00
        """)

    assert [account.currency for account in reading.accounts] == ["EUR", "USD"]
    assert reading.reconciled


@pytest.mark.parametrize(("amount", "currency"), [("-£4.00", "GBP"), ("-4.00 usd", "USD"), ("-$4.00", "NZD")])
def test_a_currency_beside_the_amount_is_kept(amount, currency):
    assert read_text(f"{HEADER}14/01/2026,Tea,{amount}", currency="NZD").rows["currency"][0] == currency


def test_descriptions_that_read_like_debit_and_credit_marks_stay_descriptions():
    rows = read_text("Date,Amount,Description\n2026-04-01,75.00,Refund\n2026-04-02,5.00,Fee\n").rows
    assert rows["description"].to_list() == ["Refund", "Fee"]


def test_a_balance_stated_before_each_row_does_not_turn_the_signs():
    reading = read_text("""
        14-01-2026,100.00,-20.00,1,1,Tea
        15-01-2026,80.00,35.00,2,1,Sale
        16-01-2026,115.00,-40.00,3,1,Fuel
        """)

    assert reading.rows.select("amount", "balance").rows() == [(-2000, 8000), (3500, 11500), (-4000, 7500)]


@pytest.mark.parametrize(
    "text",
    [
        f"Currency:,USD\n{HEADER}14/01/2026,Tea,-4.00",
        f"Account number:,12345678,USD\n{HEADER}14/01/2026,Tea,-4.00\nForeign currency: EUR\n15/01/2026,Tea,-4.00",
        "Date,Transaction Amount,Transaction Currency,Billing Amount,Billing Currency\n"
        "14/01/2026,-3.00,EUR,-4.00,USD\n15/01/2026,-4.00,USD,-4.00,USD",
    ],
)
def test_the_accounts_own_currency_is_found(text):
    assert set(read_text(text).rows["currency"]) == {"USD"}


def test_a_tills_buyers_are_not_the_lenders_customers():
    reading = read_text("Date,Amount,Description,Customer ID\n14/01/2026,4.00,Tea,\n15/01/2026,5.00,Cake,A1")

    assert reading.rows["customer"].to_list() == [None, None]


def test_a_file_laid_out_like_a_cards_is_questioned_when_most_of_it_is_money_in():
    rows = "01/14/2026,01/15/2026,Tea,4.00\n01/15/2026,01/16/2026,Tea,5.00\n01/16/2026,01/17/2026,Rebate,-1.00"

    assert read_text(f"Trans. Date,Post Date,Description,Amount\n{rows}").in_doubt


def test_a_short_currency_sign_counts_in_a_headings_brackets():
    assert read_text("Date,Text,Amount (RM)\n14/01/2026,Tea,-4.00").rows["currency"].to_list() == ["MYR"]
