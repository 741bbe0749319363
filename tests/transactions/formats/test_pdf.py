import pytest

from tests.transactions.formats.pdfs import EVERYDAY, THREE_COLUMNS, pdf
from tests.transactions.formats.statements import amounts, dated_amounts
from transactions.formats.readers import read
from transactions.formats.reading import ReadError


def test_a_statement_whose_balances_tie_is_accepted():
    reading = read(pdf(EVERYDAY))

    assert dated_amounts(reading) == ["2025-12-30 -4.50", "2026-01-02 1200.00", "2026-01-09 -1300.00"]
    assert reading.rows["description"].to_list() == [
        "7 ELEVEN NEWTOWN Card xx4410 USD 3.00",
        "Direct Credit ACME",
        "24 HOUR GYM",
    ]
    account = reading.accounts[0]
    assert (account.account, account.opening, account.closing, str(account.end)) == (
        "06200012345678",
        10000,
        -450,
        "2026-01-14",
    )
    assert (reading.reconciled, reading.in_doubt, reading.edited) == (True, False, False)


def test_a_statement_whose_balances_do_not_tie_is_shown_to_a_person():
    reading = read(pdf(EVERYDAY.replace("|1,200.00|", "|9,200.00|")))

    assert (reading.reconciled, reading.in_doubt, len(reading.rows)) == (False, True, 3)


def test_a_statement_with_no_balances_is_shown_to_a_person():
    assert read(pdf("Date|Description|Amount\n14/01/2026|Tea and cake|-4.00", THREE_COLUMNS)).in_doubt


def test_headings_on_two_lines_and_dates_that_carry_down():
    reading = read(
        pdf("""
        Your statement 1 March 2026 to 31 March 2026
        Date|Payment type and details|Paid|Paid|Balance
        ||out|in
        28 Feb 26|BALANCE BROUGHT FORWARD|||50.00
        02 Mar 26|DD WATER|10.00
        |Reference 1
        |CR ACME||30.00|70.00
        |Invoice 7
        |BALANCE CARRIED FORWARD|||70.00
        """)
    )

    assert dated_amounts(reading) == ["2026-03-02 -10.00", "2026-03-02 30.00"]
    assert reading.rows["description"].to_list() == ["DD WATER Reference 1", "CR ACME Invoice 7"]
    assert not reading.in_doubt


def test_on_a_card_plain_amounts_are_spending():
    card = """
        Statement date|Payment due date|Minimum amount
        05/01/2026|25/01/2026|20.00
        Previous balance||50.00
        New balance||14.20
        Date|Description|Amount (SGD)
        20/12|PAYMENT|50.00 CR
        03/01|BAKERY|14.20
    """
    reading = read(pdf(card, THREE_COLUMNS))

    assert dated_amounts(reading) == ["2025-12-20 50.00", "2026-01-03 -14.20"]
    assert (reading.accounts[0].closing, reading.accounts[0].currency, reading.in_doubt) == (-1420, "SGD", False)


def test_section_headings_give_direction_and_daily_balances_are_not_rows():
    sections = """
        January 1, 2026 through January 31, 2026
        Beginning Balance||$100.00
        Ending Balance||$370.00
        DEPOSITS AND ADDITIONS
        DATE|DESCRIPTION|AMOUNT
        01/20|Deposit|$300.00
        Total Deposits and Additions||$300.00
        ELECTRONIC WITHDRAWALS
        DATE|DESCRIPTION|AMOUNT
        01/05|Power company|$30.00
        DAILY ENDING BALANCE
        DATE||AMOUNT
        01/05||$70.00
    """
    reading = read(pdf(sections, THREE_COLUMNS))

    assert (dated_amounts(reading), reading.in_doubt) == (["2026-01-05 -30.00", "2026-01-20 300.00"], False)


def test_a_german_statement_with_trailing_signs():
    german = """
        Kontoauszug vom 31.01.2026
        Datum|Erläuterung|Betrag EUR
        |Alter Kontostand|1.000,00 H
        14.01.|Miete|1.200,00 S
        15.01.|Gutschrift|2 000,50 H
        |Neuer Kontostand|1.800,50 H
    """
    reading = read(pdf(german, THREE_COLUMNS))

    assert (dated_amounts(reading), reading.in_doubt) == (["2026-01-14 -1200.00", "2026-01-15 2000.50"], False)


def test_a_table_with_no_header_is_found_by_its_alignment():
    rows = "Opening balance||||10.00\n14/01/2026|Tea|4.00||6.00\n15/01/2026|Sale||9.00|15.00\nClosing balance||||15.00"

    assert amounts(read(pdf(rows))) == ["-4.00", "9.00"]


def test_newest_first_with_balances():
    rows = (
        "Date|Details||Amount|Balance\n16 Jan 2026|Tea||-$1.00|$14.00\n15 Jan 2026|Sale||$9.00|$15.00\n"
        "15 Jan 2026|Tea||-$4.00|$6.00"
    )
    reading = read(pdf(rows))

    assert (amounts(reading), reading.in_doubt) == (["-4.00", "9.00", "-1.00"], False)


def test_a_later_table_that_is_not_the_accounts_is_left_out_and_questioned():
    reading = read(pdf(f"{EVERYDAY}---\nAn example\nDate|Transaction|Debit|Credit|Balance\n01 Jan|Example|5.00||1.00"))

    assert (len(reading.rows), reading.in_doubt) == (3, True)
    assert reading.skipped[-1].reason == "after the closing balance"


def test_each_account_is_read_against_its_own_balances():
    saver = """
        Account number: 777888
        Statement period 1 Jan 2025 - 31 Mar 2025
        Date|Transaction|Debit|Credit|Balance
        |Opening balance|||5,000.00
        30 Mar|Interest||1,000
        |Closing balance|||6,000.00
    """
    reading = read(pdf(f"{EVERYDAY}---{saver}"))

    assert [(account.account, account.closing) for account in reading.accounts] == [
        ("06200012345678", -450),
        ("777888", 600000),
    ]
    assert dated_amounts(reading)[-1] == "2025-03-30 1000.00"
    assert (reading.reconciled, reading.in_doubt) == (True, False)


def test_a_pdf_that_was_saved_again_is_marked_as_edited():
    data = pdf(EVERYDAY)

    assert read(data + data[data.rindex(b"startxref") :]).edited


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(""), "No table"),
        (pdf(EVERYDAY, encrypt="secret"), "password"),
        (pdf(EVERYDAY)[:400], "damaged"),
        (pdf("Dear customer, our fees are changing soon."), "No table"),
    ],
    ids=["blank", "locked", "cut short", "a letter"],
)
def test_a_pdf_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(ReadError, match=cause):
        read(data)


def test_a_card_with_two_dates_a_mark_below_and_totals_among_its_descriptions():
    card = """
        Statement date 28 Feb 2026|||Minimum payment due
        Previous balance|||50.00
        Post|Trans
        Date|Date|Description|Amount|Total
        18 Feb|16 Feb|BAKERY|14.20
        20 Feb|19 Feb|PAYMENT|50.00
        |||CR
        ||Total purchases & fees|14.20
        New balance total|||14.20
    """
    reading = read(pdf(card, (40, 100, 170, -460, -550)))

    assert (dated_amounts(reading), reading.in_doubt) == (["2026-02-16 -14.20", "2026-02-19 50.00"], False)


def test_nil_is_a_balance_and_fillers_and_the_closing_summary_are_not_rows():
    reading = read(
        pdf("""
        Date|Transaction|Debit|Credit|Balance
        01 Jan 2026|OPENING BALANCE|||Nil
        02 Jan|ACME|blank|$30.00|$30.00 CR
        |Card 12 Total Tools|20.00|$|$10.00 CR
        31 Jan 2026|CLOSING BALANCE|||$10.00 CR
        |Nil|$20.00|$30.00|$10.00 CR
        """)
    )

    assert reading.rows.select("description", "amount").rows() == [("ACME", 3000), ("Card 12 Total Tools", -2000)]
    assert (reading.accounts[0].opening, reading.in_doubt) == (0, False)


def test_of_two_dates_under_one_heading_the_earlier_counts():
    statement = """
        Statement period 15 Dec 2025 - 14 Jan 2026
        Date|Description|Amount
        02/01|30/12 BAKERY|-14.20
        13/01|12/01 FUEL|-40.00
    """
    reading = read(pdf(statement, THREE_COLUMNS))

    assert dated_amounts(reading) == ["2025-12-30 -14.20", "2026-01-12 -40.00"]
    assert reading.rows["description"].to_list() == ["BAKERY", "FUEL"]
    assert reading.rows["other_date"].dt.day().to_list() == [2, 13]
