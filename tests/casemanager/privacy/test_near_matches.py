import io

import pytest
from django.core.files.storage import default_storage

from casemanager.privacy.models import Erasure
from casemanager.privacy.shortened_names import ShortenedNameMatcher
from casemanager.privacy.tasks import decide_near_matches, start_erasure
from core.notifications.models import Notice
from tests.factories import make_customer, run_jobs
from transactions.imports import uploads
from transactions.learning import datasets
from transactions.learning.dataset_files import import_dataset
from transactions.ledger.models import Customer, Statement
from transactions.review.models import Rule, SavedView
from transactions.review.rules import save_rule

NAME = "Quokka Zephyr Cyclery Pty Ltd"
pytestmark = pytest.mark.django_db(transaction=True)


def table(*lines):
    return io.BytesIO("\n".join(lines).encode())


@pytest.fixture
def dataset(installed, analyst):
    """The customer, and a dataset, a saved view and a rule under shortened names, beside some that are not theirs."""
    make_customer(NAME)
    for name, query in (("Quokka invoices", "q=invoice"), ("Bike shops", "q=cyclery")):
        SavedView.objects.create(owner=analyst, name=name, query=query)
    save_rule(Rule(text="QUOKKA ZEPH", direction="out", category_id="RENT"), by=analyst)
    rows = [f"{name},2026-05-14,-5.00,Paper,SUPPLIERS" for name in ("Quokka Cyclery", "Quokka Plumbing")]
    return import_dataset(table("customer,date,amount,description,category", *rows), by=analyst)


def test_an_admin_decides_on_each_near_match_before_it_finishes(dataset, admin, auditor, client_of):
    erasure, client = start_erasure(Customer.objects.get(), by=admin), client_of(admin)
    run_jobs()
    page = client.get(url := erasure.get_absolute_url())
    assert ("Needs a decision" in page.text, "Finished" in page.text) == (True, False)
    assert (Notice.objects.get().user, "Finish the erasure" in client_of(auditor).get(url).text) == (admin, False)
    keys = list(page.context["form"].fields)
    assert [key.partition(":")[0] for key in keys] == ["dataset", "view", "rule"]
    assert client.post(url, {keys[0]: "erase"}).status_code == 400

    client.post(url, dict(zip(keys, ("erase", "erase", "keep"), strict=True)))
    assert Erasure.objects.get().finished_at is None
    run_jobs()
    assert "Finished" in client.get(url).text
    dataset.refresh_from_db()
    assert datasets.dataset_rows(dataset)["customer"].to_list() == ["imported:Quokka Plumbing"]
    assert ([view.name for view in SavedView.objects.all()], Rule.objects.count()) == (["Bike shops"], 1)


def test_keeping_them_all_finishes_at_once_and_only_once(dataset, admin, api_of):
    api = api_of(admin)
    url = f"/api/v1/erasures/{start_erasure(Customer.objects.get(), by=admin).pk}/"
    run_jobs()
    assert "Quokka Cyclery" in api.get(url).json()["near_matches"][0]["text"]
    other = f"view:{SavedView.objects.get(name='Bike shops').pk}"
    answers = [api.post(f"{url}near-matches/", {"erase": keys}, format="json") for keys in ([other], [], [])]
    assert [answer.status_code for answer in answers] == [400, 202, 409]
    assert answers[1].json()["finished_at"]
    assert SavedView.objects.count() == 2


def test_the_command_does_not_say_erased_until_it_has_an_answer(dataset, run):
    waiting = run("erase", NAME, "--yes")
    assert (waiting.exit_code, "Quokka invoices" in waiting.stderr, "Erased." in waiting.stderr) == (1, True, False)
    assert run("erase", make_customer("Oak Joinery").name, "--yes").exit_code == 0
    done = run("erase", NAME, input="y\nn\ny\n")
    assert (done.exit_code, done.lines[0]["datasets"], done.lines[0]["rules_and_views"]) == (0, 1, 1)
    assert (SavedView.objects.count(), Rule.objects.count()) == (2, 0)


HEADER, SALE = "Date,Amount,Description", "2026-05-14,5.00,SALE"
UPLOADS = {
    "pays them": ([HEADER, f"2026-05-14,-5.00,OSKO TO {NAME.upper()}"], "kept"),
    "is theirs": ([f"Customer,{HEADER}", f"{NAME},01/02/2026,5.00,SALE"], "deleted"),
    "is shared": ([f"Customer,{HEADER}", f"{NAME},01/02/2026,5.00,SALE", "Oak,01/02/2026,5.00,SALE"], "asked"),
    "names them above its rows": ([f"Prepared for {NAME},,", HEADER, SALE, SALE], "asked"),
}


@pytest.mark.parametrize(("lines", "fate"), UPLOADS.values(), ids=UPLOADS)
def test_a_waiting_upload_goes_only_if_it_is_the_customers(lines, fate, installed, bookkeeper, admin):
    statement, _ = uploads.receive(table(*lines), "export.csv", by=bookkeeper)
    assert statement.status == "waiting"
    erasure = start_erasure(make_customer(NAME), by=admin)
    run_jobs()
    erasure.refresh_from_db()
    assert Statement.objects.exists() == default_storage.exists(statement.file.name) == (fate != "deleted")
    assert erasure.near_matches == ([f"upload:{statement.pk}"] if fate == "asked" else [])
    if fate == "asked":
        decide_near_matches(erasure, erase=erasure.near_matches, by=admin)
        assert not Statement.objects.exists()


def test_names_that_are_shortened_abbreviated_or_misspelt():
    matcher = ShortenedNameMatcher(["The Wren Street Bakery Pty Ltd", "51824753556"])
    theirs = ["Wren", "Wren St", "WRENSTREET", "wren st bkry p/l", "W Street Bakery", "Wren Stret Bakry"]
    assert matcher.could_name([*theirs, "Wren Plumbing", "Oak Street Bakery", "W S", "", "51824753556"]) == theirs
    texts = {"Wren's invoices": True, "WRENST": True, "street bakery": True, "Bakery": False, "Wrench hire": False}
    assert {text: matcher.found_in(text) for text in texts} == texts
