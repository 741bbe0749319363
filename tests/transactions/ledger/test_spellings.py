"""Names and descriptions are found with or without their capitals and accents."""

from importlib import import_module

import pytest
from django.apps import apps

from tests.factories import import_rows, make_customer
from transactions.imports.linked_customers import shared_details
from transactions.imports.match_customers import customer_known_as, customers_named
from transactions.ledger import search
from transactions.ledger.customers import lookalikes
from transactions.ledger.models import Customer, Transaction, Wording

WRITTEN_AND_TYPED = [
    ("Café Renée", "cafe renee"),
    ("Cafe Renee", "CAFÉ"),
    ("CAFÉ RENÉE", "renée"),
    ("Nguyễn Phở24", "nguyen pho24"),
    ("Großmann & SØN", "grossmann & son"),
    ("Zoë O\u2019Brien", "o'brien"),
    ("Zoe O'Brien", "o\u2019brien"),
    ("Crème [50%] a^b\\c-d", "creme [50%] a^b\\c-d"),
    ("ΟΔΟΣ 東京", "οδός 東"),
]


@pytest.mark.parametrize(("written", "typed"), [*WRITTEN_AND_TYPED, ("Rene\u0301e Dubois", "renee dubois")])
def test_a_name_is_found_by_any_spelling(installed, analyst, api_of, written, typed):
    wanted, _ = make_customer(written), make_customer("Öther Caffè")
    assert list(Customer.objects.named(typed)) == [wanted]
    assert [one["id"] for one in api_of(analyst).get("/api/v1/search/", {"q": typed}).json()["customers"]] == [
        wanted.pk
    ]


def test_a_description_is_found_by_any_spelling(customer):
    rows = import_rows(customer, [("2026-03-14", -1, written) for written, _ in WRITTEN_AND_TYPED])
    for row, (_, typed) in zip(rows, WRITTEN_AND_TYPED, strict=True):
        for one_page in (False, True):
            assert row in Transaction.objects.filter(search.containing(typed, one_page=one_page)), typed
        assert list(Transaction.objects.filter(search.equal_to(row.description)).filter(pk=row.pk)) == [row]
    assert not Transaction.objects.filter(search.containing("pho25"))


def test_wordings_that_were_stored_with_accents_are_found_after_migrating(customer):
    [row] = import_rows(customer, [("2026-03-14", -1, "Café Renée")])
    Wording.objects.all().delete()
    Wording.objects.create(pk=row.wording_id, text="café renée")
    import_module("transactions.ledger.migrations.0011_plain_wordings").make_plain(apps, None)
    assert list(Transaction.objects.filter(search.containing("Café"))) == [row]


def test_one_business_is_not_made_twice_for_its_spelling(installed):
    cafe = make_customer("Café Renée Pty Ltd")
    make_customer("A+ Plumbing")
    assert lookalikes(Customer.objects.all(), name="CAFE RENEE PTY. LTD.") == [cafe]
    found = customers_named(["Cafe Renee Pty Ltd", "A Plumbing"], by=None)
    assert [one.pk for one in found.values()] == [cafe.pk, None]


def test_of_two_stored_spellings_the_exact_one_is_chosen(installed):
    for one in [make_customer("Café Renée"), make_customer("Cafe Renee")]:
        assert customer_known_as(one.name.upper(), "", by=None) == one
        assert customers_named([one.name], by=None) == {one.name: one}


def test_an_owner_links_two_customers_with_or_without_accents(installed):
    one, other = make_customer("Ash", owners="José Müller"), make_customer("Oak", owners="Jose Muller")
    assert shared_details(one, Customer.objects.all()) == {other.pk: ["owner"]}
