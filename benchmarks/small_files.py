"""Many small files, as brokers and bookkeepers send them. Each round has a new business, with wordings of its own.

python -m benchmarks.small_files months    Processor time of 60 monthly CSV files, beside about as many rows in one
python -m benchmarks.small_files pack      A zip of 24 text PDFs, from upload to an assessed case on a real `serve`
"""

from benchmarks import install  # isort: skip

import argparse
import io
import statistics
import tempfile
import time
import zipfile
from decimal import Decimal
from itertools import count
from pathlib import Path

import polars as pl
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from benchmarks.importing import is_idle, seconds_until, served_site
from casemanager.commands.ingest import command as ingest_command
from casemanager.install import prepare
from casemanager.users.tokens import create_token
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from lending.cases.models import Case
from lending.cases.workflow import save_case
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from tests.transactions.formats.drawn_statements import Money, Sheet
from transactions.formats.readers import read
from transactions.ledger.customers import save_account, save_customer
from transactions.ledger.models import Account, Customer

MONTHS, PACK_MONTHS = 60, 12
ROWS_A_MONTH = range(100, 150)
TOP = """
60* {holder}|400* {bank}
400 Account Number|>555 {number}
400 Period|>555 {start:%-d %b %Y} - {end:%-d %b %Y}
400 Opening Balance|>555 {opening:$C}
400 Closing Balance|>555 {closing:$C}
"""
HEAD = "~2 45* Date|100* Transaction|>420* Debit|>480* Credit|>555* Balance"
ROW = "~1.3 45 {date:%d %b %Y}|100 {description:.60}|>420 {out:o}|>480 {in}|>555 {balance:$C}"


def businesses(*, months, accounts):
    """Yield each business, with its busiest `accounts` and their rows, whose main account has about 125 a month."""
    for seed in count(Customer.objects.count() * 1000):
        simulation = simulate(customers=1, months=months, seed=seed, end=install.END)
        rows = simulation.rows.filter(pl.col("date").dt.year() > install.END.year - months // 12)
        spans = rows.group_by("account").agg(pl.len(), months=pl.col("date").dt.truncate("1mo").n_unique())
        busiest = spans.filter(months=months).top_k(accounts, by="len")
        if len(busiest) == accounts and busiest["len"].max() // months in ROWS_A_MONTH:
            business = simulation.businesses[0]
            chosen = [account for account in business.accounts if account.number in busiest["account"]]
            yield business, [(account, rows.filter(account=account.number)) for account in chosen]


def by_month(rows):
    return rows.with_columns(month=pl.col("date").dt.truncate("1mo")).partition_by("month")


def applicant(name):
    customer = save_customer(Customer(name=name), by=None)
    case = Case(customer=customer, amount=50_000_00, term_months=24, rate=Decimal(15), applied_on=install.END)
    return save_case(case, by=None)


def through_page(client, account, paths):
    files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in paths]
    client.post(
        reverse("statements:upload", query={"customer": account.customer_id}), {"account": account.pk, "files": files}
    )


def through_api(client, account, paths):
    for path in paths:
        file = SimpleUploadedFile(path.name, path.read_bytes())
        client.post("/api/v1/statements/", {"account": account.pk, "file": file})


def through_ingest(client, account, paths):
    place = ["--customer", account.customer.name, "--account", account.name]
    CliRunner().invoke(ingest_command, [*map(str, paths), *place], catch_exceptions=False)


def singly_through_api(client, account, paths):
    for path in paths:
        through_api(client, account, [path])
        run_in_process(Job.objects.all())


WAYS = {
    "The upload page": through_page,
    "The API": through_api,
    "ingest, once started": through_ingest,
    "The API, with each file done before the next is sent": singly_through_api,
}


def processor_seconds(send, client, files):
    """To receive `files`, and run every job that follows."""
    customer = save_customer(Customer(name=f"Business {Customer.objects.count()}"), by=None)
    account = save_account(Account(customer=customer, name="Trading", currency="AUD"), by=None)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.csv") for number in range(len(files))]
        for path, file in zip(paths, files, strict=True):
            path.write_bytes(file)
        began = time.process_time()
        send(client, account, paths)
        run_in_process(Job.objects.all())
        taken = time.process_time() - began
    assert not Job.objects.not_done().exists(), Job.objects.not_done().values_list("name", "message")
    assert customer.statements.ready().count() == len(files), set(customer.statements.values_list("status"))
    return taken


def monthly_files():
    """Yield each business's one file and its monthly files, where none of them would ask a question."""
    for _, [(account, rows)] in businesses(months=MONTHS, accounts=1):
        files = [bank_csv(month, account) for month in by_month(rows)]
        if not any(read(file).in_doubt for file in files):
            yield [bank_csv(rows, account)], files


def months(rounds):
    client, sets = install.client("analyst"), monthly_files()
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {create_token(install.user('analyst'), by=None)}"
    processor_seconds(through_page, client, next(sets)[1][:3])  # To warm up.
    for name, send in WAYS.items():
        # Each is of another business, since customers who share rows are linked, which is work of its own.
        taken = [[processor_seconds(send, client, next(sets)[size]) for size in (0, 1)] for _ in range(rounds)]
        one, many = map(statistics.median, zip(*taken, strict=True))
        print(f"{name}: {many:.2f} s in {MONTHS} files, {many / one:.1f} times the {one:.2f} s in one (target 4)")


def pdf_statement(business, account, rows):
    sheet, month = Sheet({"size": 7}), rows["month"]
    facts = {"holder": business.customer.upper(), "bank": account.bank, "number": f"{account.bsb} {account.number}"}
    balances = {"opening": Money(rows["balance"][0] - rows["amount"][0]), "closing": Money(rows["balance"][-1])}
    sheet.write(TOP + HEAD, facts | balances | {"start": month[0], "end": month.dt.month_end()[0]})
    for day, description, cents, balance in rows.select("date", "description", "amount", "balance").iter_rows():
        if sheet.y < 60:
            sheet.turn_page()
            sheet.write(HEAD, {})
        amounts = {"out": Money(min(cents, 0) or None), "in": Money(max(cents, 0) or None), "balance": Money(balance)}
        sheet.write(ROW, {"date": day, "description": description.replace("|", " ")} | amounts)
    sheet.canvas.save()
    return sheet.file.getvalue()


def zipped_pdfs(business, accounts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for account, rows in accounts:
            for month in by_month(rows):
                archive.writestr(f"{account.number}/{month['month'][0]}.pdf", pdf_statement(business, account, month))
    return file.getvalue()


def pack(rounds):
    taken = []
    with served_site("analyst") as site:
        for _, (business, accounts) in zip(range(rounds + 1), businesses(months=PACK_MONTHS, accounts=2), strict=False):
            case, file = applicant(business.customer), zipped_pdfs(business, accounts)
            seconds_until(is_idle)
            began = time.perf_counter()
            sent = site.post(
                "/api/v1/statements/", data={"customer": case.customer_id}, files={"file": ("a.zip", file)}
            )
            sent.raise_for_status()
            seconds_until(is_idle, pause=0.05)
            taken.append(time.perf_counter() - began)
            case.refresh_from_db()
            assert case.customer.transactions.ready().count() == sum(len(rows) for _, rows in accounts)
            assert case.score is not None
    _, *warm = taken
    print(f"24 PDFs to an assessed case: median {statistics.median(warm):.1f} s, worst {max(warm):.1f} s (target 5)")


def main():
    parts = {part.__name__: part for part in (months, pack)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    prepare()
    parts[options.part](options.rounds)


if __name__ == "__main__":
    main()
