import pytest

from tests.transactions.formats.statements import amounts, dated_amounts, read_text
from transactions.formats.reading import ColumnsInDoubt, ReadError

HEADER = "Date,Description,Amount\n"


def test_every_line_is_a_row_or_a_skip_with_a_reason():
    reading = read_text("""
        Account number: 062-000 1234 5678

        Date,Details,Amount,Balance
        13/01/2026,Opening balance,,100.00
        14/01/2026,Rent,-40.00,60.00
        ,for January,,
        Date,Details,Amount,Balance
        15/01/2026,AUTHORISATION ONLY - CAFE,-4.00,
        Pending,Fuel,-9.00,
        15/01/2026,Closing balance,,60.00
        ,Total,-40.00,
        Thank you for banking with us
        """)

    assert reading.rows.select("line", "account", "description").rows() == [
        (5, "062-000 1234 5678", "Rent for January")
    ]
    assert dict(reading.skipped) == {
        1: "title",
        2: "empty",
        4: "opening balance",
        6: "continues the description above",
        7: "header",
        8: "pending",
        9: "pending",
        10: "closing balance",
        11: "total",
        12: "note",
    }
    assert (reading.accounts[0].opening, reading.accounts[0].closing, reading.reconciled) == (10000, 6000, True)


@pytest.mark.parametrize(
    "name", ["TOTAL", "balance", "Total Tools", "Balance transfer", "NEW BALANCE SYDNEY", "Pending Pty Ltd"]
)
def test_a_merchant_named_like_a_summary_is_a_transaction(name):
    assert amounts(read_text(f"{HEADER}14/01/2026,{name},-5.00\n15/01/2026,Fuel,0.00")) == ["-5.00", "0.00"]


def test_a_shop_named_like_a_closing_balance_is_a_transaction():
    reading = read_text(f"{HEADER}14/01/2026,Fuel,-5.00\n15/01/2026,New Balance,-120.00\n16/01/2026,Fuel,-5.00")

    assert amounts(reading) == ["-5.00", "-120.00", "-5.00"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("15/01/2026,Fuel,-4O.5O", "'-4O.5O' is not a number"),
        ("15/01/2026,Fuel,", "amount is missing"),
        ("15/01/2026,Fuel,1e3", "not a number"),
        ("15/01/2026,Fuel,nan", "not a number"),
        ("15/01/2026,Fuel,4.505", "whole cents"),
        ('15/01/2026,Fuel,"4,50"', "decimal mark"),
        ("15/01/2026,Fuel,12345678901234567.00", "15 digits"),
        ("15/01/2026,Fuel,-1,200.00", "more cells than the header"),
        ("15/01/2026,Smith, John,-4.50", "more cells than the header"),
        ("31/02/2026,Fuel,-4.50", "not a date"),
        ("01/15/2026,Fuel,-4.50", "not a date when read day first"),
        ("soon,Fuel,-4.50", "not a date"),
        (",Fuel,-4.50", "date is missing"),
        ('15/01/2026,"Fuel,-4.50', "never closed"),
        ("15/01/2026;Fuel;-4.50", "not a date"),
        ("Date,Amount,Description", "second table"),
    ],
)
def test_a_bad_row_is_refused_at_its_line(row, cause):
    with pytest.raises(ReadError, match=f"Line 3: .*{cause}"):
        read_text(f"{HEADER}14/01/2026,Stock,-20.00\n{row}\n16/01/2026,Sales,300.00\n17/01/2026,Sales,1.00\n")


@pytest.mark.parametrize("first", ["41/01/2026,-20.00,Stock", "14/01/2026,-2O.00,Stock"])
def test_a_bad_first_row_does_not_pass_for_a_title(first):
    with pytest.raises(ReadError, match="Line 1"):
        read_text(f"{first}\n16/01/2026,300.00,Sales\n17/01/2026,1.00,Sales\n")


def test_a_date_is_carried_down_only_where_the_balances_vouch_for_it():
    reading = read_text(
        "Date,Details,Amount,Balance\n14/01/2026,Rent,-4.00,6.00\n,Fuel,-1.00,5.00\n15/01/2026,Tea,-2.00,3.00"
    )

    assert dated_amounts(reading) == ["2026-01-14 -4.00", "2026-01-14 -1.00", "2026-01-15 -2.00"]


def test_lines_are_counted_through_cells_that_span_them():
    reading = read_text(f'{HEADER}14/01/2026,"Two\nlines",-1.00\n15/01/2026,12" pizza\0,-2.00\n')

    assert reading.rows.select("line", "description").rows() == [(2, "Two lines"), (4, '12" pizza')]


def test_an_unquoted_comma_in_the_last_column_stays_in_the_description():
    reading = read_text("Date,Amount,Description\n14/01/2026,-1.00,Smith, John\n15/01/2026,-2.00,Tea")

    assert reading.rows["description"].to_list() == ["Smith, John", "Tea"]


def test_text_that_looks_the_same_reads_the_same():
    assert read_text(f"{HEADER}14/01/2026,Cafe\u0301\u00a0Zoe\u0308,-1.00").rows["description"][0] == "Café Zoë"


def test_a_header_alone_is_a_statement_with_no_rows():
    assert read_text(HEADER).rows.is_empty()


@pytest.mark.parametrize("text", ["", " \n\n"])
def test_an_empty_file_is_refused(text):
    with pytest.raises(ReadError, match="empty"):
        read_text(text)


def test_columns_in_doubt_can_be_mapped_by_hand():
    text = "When,What,A,B\n14/01/2026,Stock,7.25,-20.00\n15/01/2026,Sales,-3.10,300.00"
    guessed = read_text(text)
    mapped = read_text(text, mapping={"date": 0, "description": 1, "amount": 3})

    assert guessed.in_doubt
    assert not mapped.in_doubt
    assert amounts(mapped) == ["-20.00", "300.00"]
    assert mapped.layout.signature == read_text("WHEN,WHAT,A,B\n20/03/2026,Tea,1.00,2.00").layout.signature


def test_a_table_with_no_dates_offers_its_layout():
    with pytest.raises(ColumnsInDoubt) as refusal:
        read_text("Name,Size\nStock,20.00\n")

    assert (refusal.value.layout.headers, refusal.value.layout.sample) == (["Name", "Size"], [["Stock", "20.00"]])


@pytest.mark.parametrize("mapping", [{"date": 0, "amount": 9}, {"date": 0}, {"date": 0, "amount": 2, "colour": 1}])
def test_a_mapping_that_cannot_be_followed_is_refused(mapping):
    with pytest.raises(ColumnsInDoubt):
        read_text(f"{HEADER}14/01/2026,Stock,-20.00", mapping=mapping)


def test_a_payment_described_as_a_balance_is_a_transaction():
    among_rows = f"{HEADER}14/01/2026,Fuel,-5.00\n15/01/2026,Final balance,900.00\n16/01/2026,Fuel,-5.00"
    with_balances = "Date,Details,Amount,Balance\n14/01/2026,Fuel,-5.00,95.00\n15/01/2026,Total for May,900.00,995.00"

    assert amounts(read_text(among_rows)) == ["-5.00", "900.00", "-5.00"]
    assert amounts(read_text(with_balances)) == ["-5.00", "900.00"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Amount,Details\n14/01/2026,-5.00,Tea\n15/01/2026,1,035.00,Sale\n16/01/2026,-5.00,Tea",
        "Date,Details,Amount,Balance\n14/01/2026,Tea,-5,95\n15/01/2026,Unit, 12,-5.00,90.00\n16/01/2026,Tea,-5,85",
    ],
)
def test_a_row_shifted_by_an_unquoted_comma_is_refused(text):
    with pytest.raises(ReadError, match="Line 3: the row has more cells"):
        read_text(text)


def test_a_first_line_with_no_amount_is_questioned_since_no_balance_comes_before_it():
    reading = read_text("Date,Details,Amount,Balance\n13/01/2026,Tea,,9\n14/01/2026,Tea,-1,8\n15/01/2026,Tea,-1,7")

    assert reading.in_doubt
    assert reading.warnings[0].startswith("Line 2: the amount is missing")


def test_rows_under_a_date_take_that_date():
    reading = read_text("Date,Details,Amount,Balance\n14/01/2026,Tea,-1,8\n15/01/2026,,,\n,Tea,-2,6")

    assert dated_amounts(reading) == ["2026-01-14 -1.00", "2026-01-15 -2.00"]


def test_a_first_row_with_no_amount_is_not_taken_for_a_title():
    with pytest.raises(ReadError, match="Line 1"):
        read_text("13/03/2026,,KELP HARDWARE\n14/03/2026,-4.50,BEAN THERE\n15/03/2026,-9.00,TERN FUEL\n")
