from django.urls import reverse

from casemanager.users.manage_users import change_user
from core.audit.trail import record
from transactions.ledger.models import Category


def test_the_trail_is_shown_and_searched_in_words(installed, admin, client_of):
    record("model.promote", installed, by=admin, live=installed.pk, was=installed.pk + 1, forced=True)
    page = client_of(admin).get(reverse("privacy:audit"), {"q": "promoted"}).text
    assert ">Model promoted</a>" in page
    assert ">Classifier version 1</a>" in page
    assert all(words in page for words in (f"was: Model version {installed.pk + 1}", "forced: yes"))


def test_a_search_finds_the_names_that_entries_are_shown_with(installed, customer, admin, make_user, api_of):
    leaver, api = make_user("analyst", "marguerite"), api_of(admin)
    record("case.assign", by=admin, assignee=leaver.pk)
    record("label", by=admin, category="VEHICLE_TRAVEL")
    record("model.promote", by=admin, live=installed.pk)
    change_user(leaver, role="analyst", email="", is_active=False, by=admin)
    searches = {
        "Marguerite": ["case.assign", "user.change", "user.deactivate"],
        "marguerite deactivated": ["user.deactivate"],
        "wren bakery": ["customer.create"],
        f"labelled {Category.objects.get(pk='VEHICLE_TRAVEL')}": ["label"],
        "promoted classifier": ["model.promote"],
    }
    for text, actions in searches.items():
        found = api.get("/api/v1/audit/", {"q": text}).json()["results"]
        assert sorted(entry["action"] for entry in found) == actions, text
