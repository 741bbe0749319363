from datetime import date

import pytest

from transactions.formats.labelled import read_labelled
from transactions.formats.reading import ReadError
from transactions.formats.tables import read_table

LABELLED = b"""customer,industry,bank,date,amount,description,category
007,cafe,,2026-01-15,4.5,Opening balance,Other

008,cafe,ANZ,2026-01-14,+1.004,,Sales
007,cafe,,2026-01-13,0,PENDING - X,
"""


def test_labelled_rows_are_all_kept_in_order_with_their_signs():
    rows = read_labelled(LABELLED)

    assert rows.select("line", "customer", "amount", "description", "category").rows() == [
        (2, "007", 450, "Opening balance", "Other"),
        (4, "008", 100, "", "Sales"),
        (5, "007", 0, "PENDING - X", None),
    ]


@pytest.mark.parametrize(("good", "bad"), [(b"+1.004", b"much"), (b"2026-01-14", b"")])
def test_a_bad_labelled_row_is_refused_at_its_line(good, bad):
    with pytest.raises(ReadError, match="Line 4"):
        read_labelled(LABELLED.replace(good, bad))


def test_a_table_is_typed_however_it_was_saved():
    data = (
        "Loans\n\nCUSTOMER;Start Date;Term Months;Rate;Postcode;Note\n12;14.01.2026;24;1.200,5;0800;NA\n"
        ";;;;;\n13;1.2.26;NA;0,125;2000;é\n"
    )

    table = read_table(data.encode("cp1252"), required=["term_months"], text=["customer"])

    assert table.columns == ["line", "customer", "Start Date", "term_months", "Rate", "Postcode", "Note"]
    assert table.rows() == [
        (4, "12", date(2026, 1, 14), 24, 1200.5, "0800", "NA"),
        (6, "13", date(2026, 2, 1), None, 0.125, "2000", "é"),
    ]


def test_three_decimals_stay_decimals_in_a_table():
    assert read_table(b"score\n1.125\n2e-3\n")["score"].to_list() == [1.125, 0.002]


def test_a_missing_column_is_named():
    with pytest.raises(ReadError, match="Line 1: the header has no defaulted column"):
        read_table(b"customer,amount\n1,2\n", required=["customer", "defaulted"])


def test_labelled_rows_take_their_sign_from_a_column_of_marks():
    data = b"date,amount,type,description,category\n2026-01-14,4.50,Debit,Tea,Food\n2026-01-15,-9,Credit,Sale,Sales"

    assert read_labelled(data)["amount"].to_list() == [-450, 900]


def test_a_column_that_cannot_tell_follows_the_others():
    table = read_table(b"amount;rate;start;end\n12.500;9,5;01/02/2026;01/25/2027\n")

    assert table.row(0)[1:4] == (12500, 9.5, date(2026, 1, 2))
    assert read_table(b"id,start\n1,01/02/2026", usual_order="mdy")["start"][0] == date(2026, 1, 2)


def test_a_bad_date_refuses_a_table_only_in_a_column_that_is_asked_for():
    data = b"name,founded\n" + b"A,14/01/1990\n" * 20 + b"B,31/02/1990\n"

    assert read_table(data, text=["name"])["founded"][-1] == "31/02/1990"
    with pytest.raises(ReadError, match="Line 22"):
        read_table(data, optional=["founded"])


def test_a_list_of_one_column_keeps_its_commas():
    assert read_table(b"Watch list\nName\nLee,Ann\nAcme\n", text=["name"])["name"].to_list() == ["Lee,Ann", "Acme"]


def test_what_other_programs_do_to_a_table_is_undone():
    data = "id,date,name,amount\n1.0,46036,Zoe\u0308\0,5\n2.0,46037,Al,6\nTotal,,,11\n".encode()

    assert read_table(data, text=["id"]).drop("line").rows() == [
        ("1", date(2026, 1, 14), "Zoë", 5),
        ("2", date(2026, 1, 15), "Al", 6),
    ]


def test_labelled_dates_that_fit_both_orders_take_the_usual_one():
    data = b"date,amount,description,category\n01/02/2026,-4.50,Tea,Food"

    assert read_labelled(data, usual_order="mdy")["date"][0] == date(2026, 1, 2)
