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
