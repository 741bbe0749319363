from tests.transactions.formats.statements import read_text
from transactions.formats.balances import find_breaks
from transactions.formats.reading import Break

HEADER = "Date,Description,Amount,Balance\n"


def table(*rows):
    return read_text(HEADER + "".join(f"{day}/01/2026,Row,{amount},{balance}\n" for day, amount, balance in rows))


def test_an_altered_amount_breaks_the_balance_at_its_line():
    reading = table((14, -1, 9), (15, 500, 14), (16, -4, 10))

    assert reading.breaks == find_breaks(reading.rows) == [Break(None, 3, 50900, 1400)]
    assert reading.reconciled is False
    assert "line 3" in reading.warnings[0]


def test_a_missing_row_breaks_the_balance_after_it():
    assert [found.line for found in table((17, -4, 2), (16, -4, 6), (14, -1, 19)).breaks] == [3]


def test_a_repeated_row_breaks_the_balance():
    assert [found.line for found in table((14, -1, 9), (15, 5, 14), (15, 5, 14), (16, -4, 10)).breaks] == [4]


def test_rows_with_no_balance_count_towards_the_next():
    assert table((14, -1, 9), (15, -2, ""), (15, -3, 4)).reconciled
    assert not table((14, -1, 9), (15, -2, ""), (15, -3, 6)).reconciled


def test_with_nothing_to_check_nothing_is_claimed():
    assert table((14, -1, ""), (15, -2, 4)).reconciled is None


def test_a_days_rows_are_ordered_as_their_balances_tie():
    reading = table((14, -1, 99), (15, -8, 85), (15, -2, 97), (15, -4, 93), (16, -5, 80))

    assert (reading.rows["line"].to_list(), reading.reconciled) == ([2, 4, 5, 3, 6], True)


def test_rows_posted_out_of_date_order_are_no_break():
    reading = table((15, -1, 99), (13, -2, 97), (16, -4, 93), (14, -8, 85))

    assert reading.rows["date"].is_sorted()
    assert reading.reconciled


def test_a_days_closing_balance_may_be_repeated_on_each_of_its_rows():
    assert table((14, -1, 97), (14, -2, 97), (15, -4, 85), (15, -8, 85)).reconciled


def test_rows_must_lead_from_the_opening_to_the_closing_balance():
    reading = read_text(f"{HEADER},Opening balance,,10.00\n14/01/2026,Tea,-1.00,\n,Closing balance,,8.00")

    assert reading.breaks == [Break(None, 4, 900, 800)]


def test_rows_cut_from_the_top_break_the_opening_balance():
    reading = read_text(f"{HEADER},Opening balance,,10.00\n14/01/2026,Tea,-1.00,5.00\n15/01/2026,Tea,-1.00,4.00")

    assert reading.breaks == [Break(None, 3, 900, 500)]
