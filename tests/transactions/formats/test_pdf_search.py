"""Layouts that only the balances can settle, and faults that the search must not hide."""

import pytest

from tests.transactions.formats.pdfs import EVERYDAY, FIVE_COLUMNS, THREE_COLUMNS, pdf
from tests.transactions.formats.statements import amounts, dated_amounts
from transactions.formats.readers import read

PERIOD = "Statement period 1 Mar 2026 to 31 Mar 2026\n"
SIX_COLUMNS = (40, 110, -230, 300, 370, -490)


def balances(opening, closing):
    return f"{PERIOD}Opening balance||{opening}\nClosing balance||{closing}\n"


def proved(text, places=THREE_COLUMNS, **drawing):
    reading = read(pdf(text, places, **drawing))
    assert (reading.reconciled, reading.warnings) == (True, [])
    return reading


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Business Credit Card\nCredit limit $5,000.00", ["410.00", "-88.00"]),
        ("Business Loan statement", ["410.00", "-88.00"]),
        ("Business Everyday\nAsk us about a business loan or a credit card today", ["-410.00", "88.00"]),
    ],
    ids=["card", "loan", "an advert"],
)
def test_a_plain_balance_is_a_debt_on_a_card_or_loan(title, expected):
    rows = "Date|Details|Amount\n14 Mar|WATTLE 1|-410.00\n18 Mar|KELP|88.00"

    assert amounts(proved(f"{title}\n{balances('410.00', '88.00')}{rows}")) == expected


def test_an_overdraft_s_credit_limit_does_not_turn_its_signs_round():
    rows = "Date|Details|Amount\n14 Mar|Withdrawal|-400.00\n15 Mar|Fee|-10.00\n18 Mar|Deposit|88.00"

    assert amounts(proved(f"Credit limit $900.00\n{balances('410.00', '88.00')}{rows}"))[0] == "-400.00"


def test_signs_that_could_be_either_way_round_are_put_to_a_person():
    rows = "Date|Details|Amount\n14 Mar|WATTLE 1|-410.00\n18 Mar|KELP|88.00"

    reading = read(pdf(f"Credit limit $900.00\n{balances('410.00', '88.00')}{rows}", THREE_COLUMNS))

    assert (reading.reconciled, reading.in_doubt) == (True, True)
    assert "held or owed" in reading.warnings[0]


def test_half_understood_headings_cannot_turn_an_account_into_a_debt_in_silence():
    rows = "Date|Details|Spend|Debit|Balance\n14 Mar|KELP|4.00||6.00\n15 Mar|TERN||9.00|15.00"

    reading = read(pdf(f"{PERIOD}Opening balance||||10.00\nClosing balance||||15.00\n{rows}"))

    assert (reading.reconciled, reading.in_doubt) == (True, True)


def test_sections_with_no_titles_or_signs_are_told_apart_by_the_balances():
    rows = "13/03|Tern|600.00\n17/03|Reef|300.00\n14/03|Kelp|150.00\n19/03|Gull|50.00"

    assert amounts(proved(balances("1,000.00", "1,700.00") + rows)) == ["600.00", "-150.00", "300.00", "-50.00"]


def test_cheques_side_by_side_are_rows_and_daily_balances_side_by_side_are_not():
    rows = """Cheques
        Date|Number|Amount|Date|Number|Amount
        14/03|101|40.00|20/03|103|120.00
        16/03|102|80.00
        Your position
        14/03||960.00|16/03||880.00"""
    reading = proved(balances("1,000.00", "760.00") + rows, SIX_COLUMNS)

    assert dated_amounts(reading) == ["2026-03-14 -40.00", "2026-03-16 -80.00", "2026-03-20 -120.00"]
    first, _, beside = (reading.source.places[line] for line in reading.rows["line"])
    assert first.top == beside.top
    assert first.right < beside.left


def test_foreign_amounts_in_the_amount_column_are_part_of_the_description():
    rows = "Date|Details|Amount\n13 Mar|CLOUD|-153.00\n|Card 4411|-100.00\n19 Mar|Invoice|300.00"
    reading = proved(balances("1,000.00", "1,147.00") + rows)

    assert reading.rows.select("description", "amount").rows() == [
        ("CLOUD Card 4411 -100.00", -15300),
        ("Invoice", 30000),
    ]


def test_an_amount_under_a_dollar_on_a_rule_of_underscores():
    def rule(canvas):
        canvas.drawString(40, 800 - 13 * 4, "_" * 102)

    rows = "Date|Details|Amount\n20 Mar|Interest|.35"

    assert amounts(proved(balances("500.00", "500.35") + rows, after=rule)) == ["0.35"]


def test_text_drawn_a_letter_at_a_time_beside_a_mailing_code():
    def draw(canvas):
        for x, text in ((40, "20 Mar"), (120, "Sale"), (520, "724.37")):
            for at in reversed(range(len(text))):
                canvas.drawString(x + canvas.stringWidth(text[:at]), 800 - 13 * 4, text[at])
        canvas.setFontSize(6)
        canvas.drawString(8, 800 - 13 * 4, "0412.33")

    reading = proved(balances("1.00", "725.37") + "Date|Details|Amount", after=draw)

    assert reading.rows.select("description", "amount").rows() == [("Sale", 72437)]


def test_a_card_s_undated_interest_falls_on_the_last_day():
    rows = "Minimum payment||25.00\nInterest charged||3.10\nDate|Details|Amount\n18 Mar|KELP|88.00"

    assert dated_amounts(proved(balances("10.00", "101.10") + rows)) == ["2026-03-18 -88.00", "2026-03-31 -3.10"]


def test_each_currency_is_an_account():
    section = "Currency: {}\n|Balance brought forward|{}\n13/03/2026|Freight|-100.00\n|Balance carried forward|{}\n"
    text = (
        "Date|Details|Amount\n" + section.format("AUD", "800.00", "700.00") + section.format("USD", "150.00", "50.00")
    )

    assert [(account.currency, account.closing) for account in proved(text).accounts] == [("AUD", 70000), ("USD", 5000)]


def test_accounts_with_hidden_numbers_are_named_by_their_titles_and_no_summary_is_read_as_rows():
    first = f"Tax Saver\n{balances('100.00', '60.00')}Date|Details|Amount\n13 Mar|Freight|-40.00"
    second = f"Wages Saver\n{PERIOD}Opening balance||900.00\n|Deposits|25.00\nClosing balance||925.00\n"
    reading = proved(f"{first}---{second}Date|Details|Amount\n14 Mar|Sale|25.00")

    assert reading.rows.select("account", "amount").rows() == [("Tax Saver", -4000), ("Wages Saver", 2500)]


def test_months_in_one_file_are_one_account_and_must_meet():
    march = f"{balances('100.00', '60.00')}Date|Details|Amount\n13 Mar|Freight|-40.00"
    april = f"{balances('{}', '{}')}Date|Details|Amount\n13 Mar|Sale|5.00".replace("31 Mar", "30 Mar").replace(
        "Mar", "Apr"
    )

    assert len(proved(f"{march}---{april.format('60.00', '65.00')}").accounts) == 1
    assert read(pdf(f"{march}---{april.format('70.00', '75.00')}", THREE_COLUMNS)).reconciled is False


def test_a_dated_row_is_never_dropped_to_make_the_balances_tie():
    rows = "Date|Details|Amount\n13 Mar|Freight|-40.00\n14 Mar|Invented sale|9,000.00\n15 Mar|Tea|-4.00"
    reading = read(pdf(balances("100.00", "56.00") + rows, THREE_COLUMNS))

    assert (len(reading.rows), reading.reconciled, reading.in_doubt) == (3, False, True)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [("Total credits||500.00\nTotal debits||100.00", "gives 500.00 of money in"), ("2 credits||900.00", "counts 2")],
)
def test_rows_that_tie_are_doubted_if_the_stated_totals_or_counts_differ(stated, cause):
    rows = "\nDate|Details|Amount\n13 Mar|Sale|900.00\n14 Mar|Freight|-500.00"
    reading = read(pdf(balances("100.00", "500.00") + stated + rows, THREE_COLUMNS))

    assert (reading.reconciled, reading.in_doubt) == (True, True)
    assert cause in reading.warnings[0]


def test_a_first_page_alone_says_that_later_pages_are_missing():
    reading = read(pdf(EVERYDAY.split("---")[0]))

    assert (len(reading.rows), reading.in_doubt) == (2, True)
    assert "later pages" in reading.warnings[-1]
    assert str(reading.accounts[0].end) == "2026-01-02"


def test_a_last_page_alone_says_that_earlier_pages_are_missing():
    reading = read(pdf(f"{PERIOD}Page 2 of 2{EVERYDAY.split('---')[1].replace('Jan', 'Mar')}"))

    assert (reading.reconciled, reading.in_doubt) == (True, True)
    assert "earlier pages" in reading.warnings[-1]


def listing(days):
    rows = [f"{day:02} Mar|KELP|1.00||{100 - day}.00" for day in days]
    return PERIOD + "Date|Details|Debit|Credit|Balance\n" + "\n".join(rows)


@pytest.mark.parametrize(
    ("summary", "covered"),
    [("", (3, 27)), ("Opening balance||||98.00\n", (1, 27)), ("Total debits|25.00\nTotal credits|0.00\n", (1, 31))],
)
def test_a_listing_covers_no_days_beyond_its_rows_that_nothing_proves(summary, covered):
    reading = proved(listing(range(3, 28)).replace(PERIOD, PERIOD + summary), FIVE_COLUMNS)

    assert (reading.accounts[0].start.day, reading.accounts[0].end.day) == covered


@pytest.mark.parametrize(("label", "in_doubt"), [("Total", True), ("Year to date total", False)])
def test_totals_show_that_rows_were_cut_from_a_listing_whose_running_balances_tie(label, in_doubt):
    totals = f"{label} debits|31.00\n{label} credits|0.00\n"

    assert read(pdf(listing(range(1, 29)).replace(PERIOD, PERIOD + totals))).in_doubt == in_doubt


@pytest.mark.parametrize(("days", "cause"), [(range(1, 15), "later pages"), (range(18, 32), "earlier pages")])
def test_a_listing_that_leaves_out_much_of_its_period_lacks_pages(days, cause):
    assert cause in read(pdf(listing(days))).warnings[-1]


def test_a_listing_keeps_a_first_and_a_last_row_that_are_named_like_balances():
    first, *middle, last = listing(range(1, 31)).split("KELP")
    reading = proved(f"{first}NEW BALANCE{'KELP'.join(middle)}Final balance{last}", FIVE_COLUMNS)

    assert len(reading.rows) == 30


def test_with_no_headings_money_in_may_come_before_money_out():
    pages = ["03 Mar|KELP|5.00||15.00\n04 Mar|TERN||2.00|13.00", "05 Mar|KELP|9.00||22.00\n06 Mar|TERN||1.00|21.00"]
    text = f"{PERIOD}Opening balance||||10.00\n{'---'.join(pages)}\nClosing balance||||21.00"

    assert amounts(proved(text, FIVE_COLUMNS)) == ["5.00", "-2.00", "9.00", "-1.00"]


@pytest.mark.parametrize("header", ["Details||Foreign spending|Amount\n", ""])
def test_a_column_of_foreign_amounts_is_no_column_of_money_though_dates_have_no_heading(header):
    pages = [f"{header}1{day} Mar|KELP||-4.00\n1{day} Mar|CLOUD|3.00|-5.00\n1{day} Mar|TERN||-1.00" for day in range(4)]
    reading = proved(balances("50.00", "10.00") + "---".join(pages), (40, 120, -450, -550))

    assert amounts(reading) == ["-4.00", "-5.00", "-1.00"] * 4


def test_a_balance_brought_forward_after_a_closing_balance_starts_the_account_in_its_title():
    section = "Business {}\nDate|Details|Amount\n|Brought forward|{}\n13 Mar|Tea|-4.00\n|Closing balance|{}\n"
    text = (
        PERIOD + section.format("Everyday 03781164", "9.00", "5.00") + section.format("eSaver 03781209", "7.00", "3.00")
    )

    assert [account.account for account in proved(text).accounts] == ["03781164", "03781209"]


def test_a_year_that_nothing_states_is_put_to_a_person():
    text = "© 2019\nOpening balance||9.00\nClosing balance||5.00\nDate|Details|Amount\n13 Mar|Tea|-4.00"

    assert "year" in read(pdf(text, THREE_COLUMNS)).warnings[-1]


@pytest.mark.parametrize(("top", "holders"), [("Moss Barbers", ["Moss Barbers"]), ("Wattle Payments Pty Ltd", [])])
def test_a_name_over_an_abn_is_the_holder_unless_it_is_the_bank(top, holders):
    rows = "Date|Details|Amount\n13 Mar|Tea|-4.00"

    assert proved(f"wattle\n{top}\nABN 61 204 881 337\n{balances('9.00', '5.00')}{rows}").holders == holders


def test_an_odd_cheque_below_pairs_with_no_headings_has_its_own_date():
    rows = "1001|-10.00|14 Mar|1002|-20.00|16 Mar\n1003|-30.00|18 Mar|1004|-40.00|20 Mar\n1005|-50.00|25 Mar"

    reading = proved(f"{balances('500.00', '350.00')}\n{rows}", (40, -180, 200, 300, -440, 460))

    assert reading.rows["date"].dt.day().to_list() == [14, 16, 18, 20, 25]


def test_a_row_that_shows_another_date_than_the_one_carried_down_to_it_is_put_to_a_person():
    rows = "14 Mar|KELP||-10.00\n16 Mar|WATTLE||-20.00\n|25 Mar|Cheque 1005|-50.00"

    reading = read(pdf(f"{balances('500.00', '420.00')}\n{rows}", (40, 120, 200, -550)))

    assert "shows another date" in " ".join(reading.warnings)


def test_signed_amounts_with_no_headings_keep_their_signs_beside_a_column_of_cheques():
    cheques = "1001|02 Mar|-10.00\n1002|03 Mar|-20.00\n"
    rows = "14 Mar|KELP||300.00\n15 Mar|WATTLE||-40.00\n16 Mar|MOSS||-50.00\n17 Mar|FERN||-60.00"

    reading = proved(f"{balances('500.00', '620.00')}\n{cheques}{rows}", (40, 110, -280, -550))

    assert amounts(reading) == ["-10.00", "-20.00", "300.00", "-40.00", "-50.00", "-60.00"]
