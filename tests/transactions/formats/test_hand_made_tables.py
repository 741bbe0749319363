from datetime import date, timedelta

import pytest

from tests.transactions.formats.test_workbooks import workbook
from transactions.formats.readers import read
from transactions.formats.reading import NoStatementFound

HEADER = ["Date", "Details", "Amount", "Balance"]


def ledger(count=20, *, balance=9000, step=7):
    rows = []
    for at in range(count):
        amount = (at + 1) * step * (-1 if at % 3 else 1)
        balance += amount
        rows.append([str(date(2026, 3, 1) + timedelta(at // 2)), "KELP" if at % 3 else "DEPOSIT", amount, balance])
    return rows


def table(rows, columns=4):
    return "\n".join(",".join(map(str, row[:columns])) for row in rows).encode()


def amounts(reading):
    return sorted(reading.rows["amount"] // 100)


def amounts_of(rows):
    return sorted(row[2] for row in rows)


def counts(reading):
    return dict(reading.rows.group_by("account").len().rows())


TRADING, SAVER = ledger(), ledger(8, balance=50_000, step=100)


@pytest.mark.parametrize("columns", [3, 4], ids=["no balances", "balances"])
@pytest.mark.parametrize("way", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("between", [[], [HEADER]], ids=["no second header", "second header"])
def test_overlapping_exports_pasted_together_count_once(columns, way, between):
    reading = read(table([HEADER, *TRADING[:15][::way], *between, *TRADING[5:][::way]], columns))

    assert (amounts(reading), reading.in_doubt, reading.breaks) == (amounts_of(TRADING), False, [])
    assert [skip.reason for skip in reading.skipped].count("repeats an earlier line") == 10


def test_twins_inside_a_pasted_overlap_stay_twins():
    rows = [*TRADING[:10], TRADING[9], *TRADING[10:]]

    assert amounts(read(table([HEADER, *rows[:16], *rows[4:]], 3))) == amounts_of(rows)


def test_a_batch_that_is_paid_twice_on_one_day_is_kept():
    batch = [["2026-03-11", "WAGES", -100 - at] for at in range(8)]
    reading = read(table([HEADER, *TRADING, *batch, *batch], 3))

    assert (reading.rows.height, reading.warnings) == (36, [])


def test_a_short_repeat_with_no_balances_is_previewed():
    assert read(table([HEADER, *TRADING[:12], *TRADING[8:]], 3)).in_doubt


def test_exports_that_were_pasted_and_then_sorted_are_previewed():
    reading = read(table([HEADER, *sorted(TRADING[:15] + TRADING[5:])], 3))

    assert reading.in_doubt
    assert "from 2026-03-04 to 2026-03-07 is listed twice" in reading.warnings[0]


@pytest.mark.parametrize("label", ["March total", "Total - Mar 2026", "Week 9 Totals", "Total"])
@pytest.mark.parametrize("day", ["2026-03-05", ""])
def test_a_periods_total_among_the_rows_is_skipped(label, day):
    first, second = TRADING[:10], TRADING[10:]
    totals = [[day, label, sum(amounts_of(rows))] for rows in (first, second, TRADING)]
    reading = read(table([HEADER, *first, totals[0], *second, *totals[1:]], 3))

    assert (amounts(reading), reading.in_doubt) == (amounts_of(TRADING), False)


@pytest.mark.parametrize(("columns", "in_doubt"), [(3, True), (4, False)])
def test_a_payment_that_is_only_worded_as_a_total_is_kept(columns, in_doubt):
    rows = [[row[0], "March total" if at == 9 else row[1], *row[2:]] for at, row in enumerate(TRADING)]
    reading = read(table([HEADER, *rows], columns))

    assert (reading.rows.height, reading.in_doubt) == (20, in_doubt)


def test_sheets_whose_balances_run_on_need_no_preview():
    reading = read(workbook(Early=[HEADER, *TRADING[:10]], Late=[HEADER, *TRADING[10:]]))

    assert (counts(reading), reading.in_doubt) == ({None: 20}, False)


def test_a_sheet_that_is_a_filtered_copy_adds_nothing():
    income = [row for row in TRADING if row[2] > 0]
    reading = read(workbook(Income=[HEADER, *income], All=[HEADER, *TRADING], Copy=[HEADER, *income]))

    assert (amounts(reading), reading.reconciled, reading.in_doubt) == (amounts_of(TRADING), True, False)


def test_sheets_on_different_balances_are_different_accounts():
    reading = read(workbook(Cheque=[HEADER, *TRADING[:10]], Saver=[HEADER, *SAVER], More=[HEADER, *TRADING[10:]]))

    assert (counts(reading), reading.reconciled, reading.in_doubt) == ({"Cheque": 20, "Saver": 8}, True, False)


def test_a_missing_sheet_is_a_break_and_not_a_second_account():
    reading = read(workbook(Early=[HEADER, *TRADING[:6]], Late=[HEADER, *TRADING[12:]]))

    assert (counts(reading), reading.reconciled, reading.in_doubt) == ({None: 14}, False, True)


def test_titled_sections_on_different_balances_are_different_accounts():
    reading = read(table([HEADER, ["Trading"], *TRADING, [], ["GST Saver"], *SAVER]))

    assert (counts(reading), reading.reconciled) == ({"Trading": 20, "GST Saver": 8}, True)


@pytest.mark.parametrize("way", [1, -1])
def test_accounts_whose_numbers_were_rounded_to_one_are_parted(way):
    rows = [["7.32001E+11", *row] for row in TRADING[::way] + SAVER[::way]]
    reading = read(table([["Bank Account", *HEADER], *rows], 5))

    assert (counts(reading), reading.reconciled) == ({"7.32001E+11": 20, "7.32001E+11 (2)": 8}, True)


def test_an_altered_row_under_a_rounded_number_is_still_a_break():
    rows = [["7.32001E+11", *row[:2], row[2] + 500 * (at == 9), row[3]] for at, row in enumerate(TRADING)]
    reading = read(table([["Bank Account", *HEADER], *rows], 5))

    assert (counts(reading), reading.reconciled) == ({"7.32001E+11": 20}, False)


@pytest.mark.parametrize(
    "text",
    [
        "Processed date,Effective date,Description,Debit (DR),Credit (CR),Running balance\n"
        "28/11/2026,27/11/2026,Payment received,,$400.00,$800.00 DR",
        "Income tax 551\nDate,Description,Amount\n28/11/2026,Payment received,400.00",
        "ContactName,InvoiceNumber,InvoiceDate,DueDate,Total\nOrr Homes,INV-1,14/11/2026,14/12/2026,400.00",
        "Wren Pty Ltd\nA/R Ageing Detail\nDate,Customer,Amount\n14/11/2026,Orr Homes,400.00",
        "Profit & Loss\nAccount,2026,2025\nSales,5000.10,4000.20",
        "Asset,Purchase date,Cost,Written down value\nHilux,14/03/2024,58000,34800",
        "Employee,Payment Date,Gross,Tax,Net Pay\nJ Smith,15/07/2026,5000.00,900.00,4100.00",
        "Cash flow forecast FY27\nDate,Details,Amount,Balance\n28/01/2027,Trade,80,280\n28/02/2027,Trade,80,360",
        "Tenant Ledger\nDate,Details,Debit,Credit,Balance\n13/07/2026,Rent,330.00,,330.00",
        "Loan amortisation schedule\nNo,Date,Payment,Interest,Balance\n1,15/01/2025,2200.00,200.00,46000.00",
        "BEGIN:VCARD\nVERSION:3.0\nFN:Dee\nEND:VCARD",
    ],
)
def test_a_table_of_another_kind_is_not_a_statement(text):
    with pytest.raises(NoStatementFound, match="not a bank statement"):
        read(text.encode())


def test_a_statement_is_read_beside_a_longer_list_of_invoices():
    invoices = [["Invoice Date", "Due Date", "Total"], *[["2026-03-01", "2026-04-01", 5 + at] for at in range(30)]]
    reading = read(workbook(Debtors=invoices, Bank=[HEADER, *TRADING]))

    assert (amounts(reading), reading.in_doubt) == (amounts_of(TRADING), False)


def test_a_cashbook_that_notes_its_invoices_is_still_read():
    rows = [[*row, "2026-02-01", "2026-02-28"] for row in TRADING]

    assert read(table([[*HEADER, "Invoice Date", "Due Date"], *rows], 6)).reconciled


@pytest.mark.parametrize(("headings", "details", "asks"), [(["Month"], [], False), (["Month", "For"], ["Rent"], True)])
def test_a_sheet_of_monthly_totals_is_passed_over_with_no_question(headings, details, asks):
    months = [[f"2026-0{month}-01", *details, 500.5 + month, 300.25] for month in range(1, 8)]
    reading = read(workbook(Summary=[[*headings, "In", "Out"], *months], Bank=[HEADER, *TRADING]))

    assert (amounts(reading), reading.in_doubt) == (amounts_of(TRADING), asks)
    assert "'Summary'" in reading.warnings[0]


@pytest.mark.parametrize(("money_out", "asks"), [("STRIPE PAYOUT", False), ("Internet transfer", True)])
def test_a_processors_sales_are_not_suspected_of_being_a_cards_spending(money_out, asks):
    rows = [[f"2026-03-{day}", *((f"Order {day}", day) if day % 5 else (money_out, -50))] for day in range(11, 29)]

    assert read(table([HEADER, *rows], 3)).in_doubt == asks
