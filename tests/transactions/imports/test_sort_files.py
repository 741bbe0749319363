import pytest

from tests.factories import run_jobs, statement_file
from transactions.formats.packs import PackMember
from transactions.imports.packs import receive_files


def export(name, month, step):
    rows = [(f"2026-{month:02}-{day:02}", -step * day, "SUPPLIES") for day in (1, 10, 19, 28)]
    return PackMember(name, statement_file(rows).read())


def test_a_file_that_could_be_of_either_account_waits_even_where_a_program_sent_it(customer):
    files = [export("trading.csv", 1, 7), export("saver.csv", 1, 101), export("more.csv", 3, 3)]
    receive_files(files, "Three files", by=None, customer=customer, default_account=True)
    run_jobs()

    assert customer.statements.get(filename="more.csv").status == "waiting"
    assert {account.name for account in customer.accounts.all()} == {"Trading", "Saver"}


def numbered(name, month, step):
    rows = (f"10554471,2026-{month:02}-{day:02},{-step * day},SUPPLIES\n" for day in (1, 10, 19, 28))
    return PackMember(name, "".join(["Account Number,Date,Amount,Description\n", *rows]).encode())


@pytest.mark.parametrize("way", [1, -1])
def test_an_export_with_a_number_joins_the_one_without_whose_rows_it_has(customer, way):
    files = [export("a.csv", 1, 7), export("saver.csv", 1, 101), numbered("b.csv", 1, 7), numbered("c.csv", 2, 3)]
    receive_files(files[::way], "Four files", by=None, customer=customer, default_account=True)
    run_jobs()

    assert {statement.status for statement in customer.statements.all()} == {"ready"}
    assert sorted(customer.accounts.values_list("number", flat=True)) == ["", "10554471"]
    assert customer.transactions.count() == 12


def test_files_named_only_for_their_months_go_by_their_folders(customer):
    months = {"Jan": 1, "Mar": 3}
    files = [
        export(f"anz.zip/{folder}/{name}.csv", month, step + month)
        for folder, step in (("Trading", 7), ("Saver", 101))
        for name, month in months.items()
    ]
    receive_files(files, "anz.zip", by=None, customer=customer, default_account=True)
    run_jobs()

    assert {one.name: customer.transactions.filter(account=one).count() for one in customer.accounts.all()} == {
        "Trading": 8,
        "Saver": 8,
    }


def test_the_tax_offices_account_is_kept_as_a_document(customer):
    tax = PackMember("ATO.csv", b"Activity statement 001\nDate,Description,Amount\n28/01/2026,Payment,-400.00\n")
    pack = receive_files([export("trading.csv", 1, 7), tax], "Files", by=None, customer=customer, default_account=True)
    run_jobs()

    assert ([kept.kind for kept in pack.kept_files.all()], customer.transactions.count()) == (["document"], 4)


def test_a_third_copy_of_a_period_is_of_the_same_account(customer):
    copies = [PackMember(f"{name}.csv", export(name, 1, 7).data + b"\n" * at) for at, name in enumerate("abc")]
    receive_files(copies, "Three copies", by=None, customer=customer, default_account=True)
    run_jobs()

    assert (customer.accounts.count(), customer.transactions.count()) == (1, 4)
