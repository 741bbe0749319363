import re
from datetime import date, timedelta
from itertools import accumulate, pairwise

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.errors import InputError
from tests.factories import import_rows, run_jobs, statement_file
from transactions.imports import uploads
from transactions.imports.ingest import ingest
from transactions.ledger.models import Statement, Transaction

COFFEE = ("2026-03-02", "-4.50", "BEAN THERE CAFE")
MARCH = [
    ("2026-03-01", "900.00", "DIRECT CREDIT OKAFOR JOINERY INV 12"),
    COFFEE,
    COFFEE,
    ("2026-03-10", "1200.00", "DIRECT CREDIT LINDQVIST BUILD INV 13"),
    ("2026-03-20", "-310.20", "BPAY ORIGIN ENERGY"),
    ("2026-03-31", "75.00", "CASH DEPOSIT"),
]
APRIL = [("2026-04-02", "-80.00", "TELSTRA"), ("2026-04-09", "55.00", "CASH DEPOSIT")]


def ledger(customer):
    return sorted(Transaction.objects.ready().filter(customer=customer).values_list("date", "amount"))


def altered(rows, position, amount):
    return [(day, amount if index == position else old, text) for index, (day, old, text) in enumerate(rows)]


def held(customer, rows, **options):
    with pytest.raises(InputError, match="held"):
        import_rows(customer, rows, **options)
    return Statement.objects.get(status=Statement.Status.HELD)


def test_identical_payments_on_one_day_are_both_kept(customer):
    assert len(import_rows(customer, MARCH)) == 6


def test_an_overlapping_export_adds_only_what_is_new(customer):
    import_rows(customer, MARCH)
    added = import_rows(customer, MARCH[2:] + APRIL)
    assert [row.description for row in added] == ["TELSTRA", "CASH DEPOSIT"]
    assert added[0].statement.already_there == 4


def test_the_same_file_again_stores_nothing(customer):
    first = ingest(statement_file(MARCH), "a.csv", customer=customer)
    again = ingest(statement_file(MARCH), "b.csv", customer=customer)
    assert (again.statement, again.added, again.already_there) == (first.statement, 0, 6)


def test_one_period_in_another_banks_wording_adds_nothing(customer):
    import_rows(customer, MARCH)
    assert import_rows(customer, [(day, amount, f"Item {n}") for n, (day, amount, _) in enumerate(MARCH)]) == []


def test_another_payment_of_the_same_amount_on_the_joining_day_is_new(customer):
    import_rows(customer, MARCH)
    assert len(import_rows(customer, [("2026-03-31", "75.00", "OSKO FROM P NGUYEN"), *APRIL])) == 3


def test_balances_tell_apart_twins_that_two_exports_share_out(customer):
    import_rows(customer, [("2026-03-01", "20.00", "CASH DEPOSIT", "20.00"), (*COFFEE, "15.50")])
    assert len(import_rows(customer, [(*COFFEE, "11.00"), ("2026-03-03", "-1.00", "FEE", "10.00")])) == 2


@pytest.mark.parametrize("position", [0, 3, 5], ids=["first day", "middle", "last day"])
def test_a_resent_file_with_one_amount_altered_is_held(customer, position):
    import_rows(customer, MARCH)
    before = ledger(customer)
    [hold] = held(customer, altered(MARCH, position, "9999.00")).holds
    assert (hold["lacking"], hold["extra_rows"][0]["amount"]) == (1, 999900)
    assert ledger(customer) == before


def test_a_resent_file_with_a_row_slipped_in_is_held(customer):
    import_rows(customer, MARCH)
    assert held(customer, [*MARCH[:4], ("2026-03-12", "5000.00", "INV 99"), *MARCH[4:]]).holds[0]["extra"] == 1


@pytest.mark.parametrize(("keep", "amounts"), [("stored", [120000]), ("file", [999900]), ("both", [120000, 999900])])
def test_a_person_chooses_which_rows_to_keep(customer, keep, amounts):
    import_rows(customer, MARCH)
    resent = altered(MARCH, 3, "9999.00") + APRIL
    held(customer, resent)
    import_rows(customer, resent, keep=keep)
    assert [amount for day, amount in ledger(customer) if day == date(2026, 3, 10)] == amounts
    assert len(ledger(customer)) == 7 + len(amounts)


def test_a_file_on_the_wrong_account_is_held_and_can_be_moved(customer, bookkeeper):
    [first, *_] = import_rows(customer, MARCH)
    statement = held(customer, MARCH + APRIL, account="Savings")
    assert statement.holds[0]["other_account"] == first.account_id
    uploads.release(statement, by=bookkeeper, account=first.account)
    import_rows(customer, MARCH + APRIL, account="Savings")
    assert Transaction.objects.ready().filter(account=first.account).count() == len(ledger(customer)) == 8


@pytest.mark.parametrize(
    "exports",
    [["cde", "ab"], ["cde", "abc"], ["de", "a", "bcd"], ["ab", "de", "c"]],
    ids=["meeting", "overlapping", "between", "by balance alone"],
)
def test_rows_of_one_day_keep_their_order_whichever_export_comes_first(customer, exports):
    days = dict(zip("abcde", ["01", "02", "02", "02", "03"], strict=True))
    for names in exports:
        rows = [(f"2026-03-{days[name]}", ord(name), f"PAYER {name}", sum(range(97, ord(name) + 1))) for name in names]
        import_rows(customer, rows)
    assert "".join(row.description[-1] for row in Transaction.objects.in_order()) == "abcde"


@st.composite
def overlapping_exports(draw):
    """A true ledger full of twins, and exports of it that start and end anywhere, even partway through a day."""
    count = draw(st.integers(4, 14))
    days = accumulate(draw(st.lists(st.sampled_from([0, 0, 1, 9]), min_size=count, max_size=count)))
    amounts = draw(st.lists(st.sampled_from([-4, -4, -7]), min_size=count, max_size=count))
    rows = [
        (date(2026, 1, 1) + timedelta(day), amount, f"SHOP {chr(70 + amount)}", 500 + balance)
        for day, amount, balance in zip(days, amounts, accumulate(amounts), strict=True)
    ]
    cuts = [0, *sorted(draw(st.sets(st.integers(2, count - 2), max_size=2))), count]
    spans = [(max(0, start - draw(st.integers(1, 3))), end) for start, end in pairwise(cuts)]
    return rows, [rows[start:end] for start, end in draw(st.permutations(spans))]


@pytest.mark.slow
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(overlapping_exports())
def test_any_order_of_overlapping_imports_gives_the_true_ledger(customer, case):
    truth, exports = case
    with transaction.atomic():
        for rows in exports:
            import_rows(customer, rows)
        stored = Transaction.objects.ready().in_order().values_list("date", "amount", "balance")
        assert list(stored) == [(day, amount * 100, balance * 100) for day, amount, _, balance in truth]
        transaction.set_rollback(True)


def test_a_person_says_of_each_row_where_exports_meet_whether_it_is_another_payment(customer, bookkeeper, client_of):
    fuel = ("2026-03-02", "-60.00", "TERN FUEL")
    import_rows(customer, [MARCH[0], COFFEE, fuel])
    statement = held(customer, [fuel, COFFEE, *APRIL])
    client = client_of(bookkeeper)
    assert "Line 3 is another payment" in client.get(statement.get_absolute_url()).text
    client.post(f"/statements/{statement.pk}/release/", {"keep": "stored", "different": 3})
    run_jobs()
    assert [amount for day, amount in ledger(customer) if day == date(2026, 3, 2)] == [-6000, -450, -450]


def test_an_answer_from_a_stale_page_is_not_taken_for_the_files_next_question(customer, bookkeeper, client_of):
    import_rows(customer, MARCH[:2])
    import_rows(customer, APRIL)
    statement = held(customer, [COFFEE, *altered(APRIL, 0, "-81.00"), ("2026-04-30", "-9.00", "FEE")])
    client = client_of(bookkeeper)
    page = client.get(statement.get_absolute_url()).text
    assert "It is another payment: add it" in page
    answer = {"keep": "both", "job": re.search(r'name="job" value="(\d+)"', page)[1]}
    client.post(f"/statements/{statement.pk}/release/", answer)
    run_jobs()
    before = ledger(customer)

    assert client.post(f"/statements/{statement.pk}/release/", answer).status_code == 409
    run_jobs()
    statement.refresh_from_db()
    assert (statement.status, statement.holds[0]["lacking"], ledger(customer)) == ("held", 1, before)


def test_a_whole_day_that_two_exports_repeat_needs_no_question(customer):
    day = [("2026-03-31", f"-{amount}.00", f"SHOP {amount}") for amount in (1, 2, 3)]
    import_rows(customer, MARCH[:5] + day)
    assert len(import_rows(customer, day + APRIL)) == 2


def test_rows_that_only_the_days_of_posting_tell_apart_are_held_and_add_nothing(customer):
    def export(days):
        return [(f"2026-03-{day}", f"-{number + 1}.00", f"SHOP {number}") for number, day in enumerate(days)]

    import_rows(customer, export([13, 17, 20, 24]))
    assert held(customer, export([16, 18, 23, 25])).holds[0]["extra"] == 4
    assert import_rows(customer, export([16, 18, 23, 25]), keep="stored") == []


@pytest.mark.parametrize("keep", ["stored", "file"])
@pytest.mark.parametrize("is_debited", [False, True], ids=["by card", "by direct debit"])
def test_a_daily_payment_is_counted_once_where_exports_differ_by_the_day_of_posting(customer, keep, is_debited):
    def export(days, *, lag):
        shops = [(day + lag, f"-{day}.00", f"SHOP {chr(64 + day)}") for day in days]
        others = [(8, "-900.00", "RENT")] if is_debited else []
        daily = [(day + lag * (not is_debited), "-4.50", "DAILY") for day in days]
        return [(f"2026-03-{day:02}", *rest) for day, *rest in sorted(shops + others + daily)]

    import_rows(customer, export(range(1, 11), lag=0))
    import_rows(customer, export(range(5, 15), lag=1), keep=keep)
    assert [amount for _, amount in ledger(customer)].count(-450) == 14


def test_a_weekly_payment_in_the_next_export_is_new(customer):
    import_rows(customer, [MARCH[0], ("2026-03-29", "-80.00", "TELSTRA"), MARCH[-1]])
    assert len(import_rows(customer, APRIL)) == 2
