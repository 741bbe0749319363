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
