"""Files that go wrong together, through the commands that read them."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from casemanager.cli import main
from core.money import to_cents
from tests.factories import run_jobs
from transactions.formats.readers import read
from transactions.imports import uploads
from transactions.imports.merge_files import merge_files
from transactions.ledger.models import Account, Customer, Statement, Transaction

FILES = Path(__file__).with_name("pairs")
FEED = "7c1e52aa-0b3d-4f6e-9a21-5d8c3e7b91fa"


@pytest.fixture
def run(installed, monkeypatch):
    for command in ("ingest", "analyse", "classify"):
        monkeypatch.setattr(f"casemanager.commands.{command}.prepare", lambda: None)
    monkeypatch.chdir(FILES)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
@pytest.mark.parametrize(
    ("files", "options", "count"),
    [
        ("twins-1.csv twins-2.csv", "", 4),
        ("two-dates.csv two-dates.ofx", "", 4),
        ("first.csv second.csv", "", 7),
        ("strangers-1.csv strangers-2.csv", "--keep both --confirmed", 6),
        ("feed-bank.csv feed-basiq-utc.json", "", 67),
    ],
)
def test_two_files_of_one_account_give_each_row_once(run, files, options, count, step):
    files = " ".join(files.split()[::step])
    assert run(f"ingest {files} --customer Ash {options}").exit_code == 0
    assert (Account.objects.count(), Transaction.objects.ready().count()) == (1, count)
    figures = json.loads(run(f"analyse {files} {options}").stdout)
    amounts = Transaction.objects.values_list("amount", flat=True)
    assert to_cents(figures["gross_credits"]) == sum(amount for amount in amounts if amount > 0)
    merged = merge_files({Path(name): read(Path(name).read_bytes()) for name in files.split()}, keep=options and "both")
    assert [len(account.rows) for account in merged] == [count]


def test_repayments_of_the_customers_card_are_no_revenue(run):
    figures = json.loads(run("analyse card-repayment-bank.csv card-repayment-card.csv").stdout)
    assert (figures["true_revenue"], figures["own_transfer_pairs"]) == ("30000.00", 3)


def test_equal_amounts_from_different_people_where_exports_meet_raise_a_question(run):
    for command in ("ingest --customer Ash", "analyse"):
        done = run(f"{command} --confirmed strangers-1.csv strangers-2.csv")
        assert (done.exit_code, "--keep both" in done.stderr) == (1, True)
    assert Statement.objects.latest("pk").holds[0]["alike"] == 2


@pytest.mark.parametrize("command", ["ingest --customer Ash", "classify", "analyse"])
def test_a_command_stops_at_a_file_in_doubt_and_names_the_option(run, command):
    for file, option in [("layout-numbered.csv", "--date-order"), ("layout-card.csv", "--confirmed")]:
        done = run(f"{command} {file}")
        assert (done.exit_code, option in done.stderr, Customer.objects.count()) == (1, True, 0)
    assert run(f"{command} layout-card.csv --confirmed").exit_code == 0


def test_a_feed_goes_to_the_chosen_account_and_is_known_from_then_on(run):
    run("ingest feed-basiq-zero-balances.json --customer Ash --account 10203040")
    assert list(Account.objects.values_list("number", "feed_id")) == [("10203040", FEED)]
    assert (Transaction.objects.exclude(balance=None).count(), Statement.objects.get().warnings) == (0, [])
    assert "Leave out --account" in run("ingest feed-basiq-utc.json --customer Ash --account Savings").stderr


def test_the_page_asks_which_account_a_new_feed_is_of(customer):
    with (FILES / "feed-basiq-utc.json").open("rb") as file:
        assert uploads.receive(file, "a", by=None, customer=customer)[0].warnings == ["It does not name its account."]


def test_a_feed_that_was_stored_a_day_early_does_not_double(run, settings):
    settings.TIME_ZONE = "UTC"
    run("ingest feed-basiq-utc.json --customer Ash")
    Transaction.objects.update(bank_id=None, balance=None)
    Account.objects.update(number=FEED, feed_id="")
    Statement.objects.update(sha256="")
    settings.TIME_ZONE = "Australia/Sydney"
    assert json.loads(run("ingest feed-basiq-utc.json --customer Ash").stdout)["already_there"] == 67
    run_jobs()
    assert Transaction.objects.count() == 67


def test_files_that_are_imported_together_are_each_reported_in_order(run):
    done = run("ingest first.csv first.csv missing.csv second.csv --customer Ash")
    first, again, missing, second = map(json.loads, done.stdout.splitlines())
    assert (again["added"], again["already_there"]) == (0, first["added"])
    assert (done.exit_code, missing["file"], first["added"] + second["added"]) == (1, "missing.csv", 7)
