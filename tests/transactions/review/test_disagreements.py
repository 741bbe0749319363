from importlib import import_module

import pytest
from django.apps import apps

from core.errors import ConflictError
from core.notifications.models import Notice
from tests.transactions.review.rows import among, category, states
from transactions.ledger.models import Split
from transactions.review.corrections import SplitLine, correct, split
from transactions.review.disagreements import disagreements
from transactions.review.models import Disagreement
from transactions.review.settle_disagreements import settle
from transactions.review.undo_actions import undo


@pytest.fixture
def colleague(customer, make_user):
    user = make_user("bookkeeper", "colleague")
    customer.assignees.add(user)
    return user


def heard_by(user):
    return [notice.text for notice in Notice.objects.visible_to(user).order_by("pk")]


def sides(user):
    return [(label.disagreement.overruled.category_id, label.category_id) for label in disagreements(user)]


def rent_and_wages(rent):
    return [SplitLine(category("RENT"), rent), SplitLine(category("WAGES"), 24000 - rent)]


def test_overruling_a_colleague_is_a_disagreement_until_an_analyst_settles_it(payments, bookkeeper, analyst, api_of):
    correct(among(*payments[:3]), category("RENT"), by=bookkeeper)
    correct(among(payments[0]), category("TAX"), by=bookkeeper)
    correct(among(payments[1]), category("RENT"), by=analyst)
    correct(among(payments[2]), category("WAGES"), by=analyst)
    [found] = api_of(analyst).get("/api/v1/review/disagreements/").json()["results"]
    assert (found["transaction"], found["previous"]["category"], found["category"]) == (payments[2].pk, "RENT", "WAGES")
    api_of(analyst).post(f"/api/v1/review/disagreements/{found['id']}/settle/", {"category": "RENT"}, format="json")
    assert states(payments[2:3]) == {("RENT", "person")}
    assert not disagreements(analyst).exists()


def test_both_reviewers_hear_of_the_overruling_and_of_the_settlement(payments, bookkeeper, colleague, analyst):
    correct(among(payments[0]), category("RENT"), by=bookkeeper)
    correct(among(payments[0]), category("TAX"), by=colleague)
    [overruled] = heard_by(bookkeeper)
    assert overruled.startswith("colleague changed your label on")
    assert not heard_by(colleague)

    label = disagreements(analyst).get()
    settle(label, by=analyst, category=category("RENT"))
    for user in (bookkeeper, colleague):
        assert heard_by(user)[-1].startswith("analyst settled your label")
        assert heard_by(user)[-1].endswith(f"It is now {category('RENT')}.")
    with pytest.raises(ConflictError, match="has been settled"):
        settle(label, by=analyst, category=category("TAX"))


def test_a_bulk_overruling_is_one_notice_that_opens_just_its_rows(payments, bookkeeper, colleague, client_of):
    correct(among(*payments[:3]), category("RENT"), by=bookkeeper)
    correct(among(*payments), category("TAX"), by=colleague)
    notice = Notice.objects.get()
    assert "your labels on 3 rows" in notice.text
    assert len(client_of(bookkeeper).get(notice.url).context["table"].page) == 3


def test_it_stays_when_the_second_reviewer_saves_again_and_ends_when_one_gives_way(payments, bookkeeper, colleague):
    row = among(payments[0])
    correct(row, category("RENT"), by=bookkeeper)
    for code in ("TAX", "TAX", "WAGES"):
        correct(row, category(code), by=colleague)
        assert sides(colleague) == [("RENT", code)]
    for code, by in (("RENT", colleague), ("WAGES", bookkeeper)):
        gave_way = correct(row, category(code), by=by)
        assert not sides(colleague)
        undo(gave_way.action, by=by)
        assert sides(colleague) == [("RENT", "WAGES")]


@pytest.mark.parametrize("rent", [None, 5000], ids=["its largest part", "other amounts"])
def test_replacing_a_split_disagrees_and_settling_for_it_keeps_its_parts(
    payments, bookkeeper, colleague, analyst, client_of, rent
):
    first = split(payments[0], rent_and_wages(4000), by=bookkeeper).action.labels.get()
    if rent:
        split(payments[0], rent_and_wages(rent), by=colleague)
    else:
        correct(among(payments[0]), category("WAGES"), by=colleague)
    client = client_of(analyst)
    assert f'value="{first.pk}">Settle on this split' in client.get("/review/disagreements/").text
    client.post(f"/review/disagreements/{disagreements(analyst).get().pk}/settle/", {"label": first.pk})
    assert set(Split.in_force().values_list("category", "amount")) == {("RENT", -4000), ("WAGES", -20000)}
    assert not sides(analyst)


def test_the_migration_keeps_the_disagreements_that_were_open(payments, bookkeeper, colleague):
    correct(among(*payments[:3]), category("RENT"), by=bookkeeper)
    correct(among(payments[0]), category("TAX"), by=bookkeeper)
    correct(among(payments[1]), category("RENT"), by=colleague)
    correct(among(payments[2]), category("WAGES"), by=colleague)
    Disagreement.objects.all().delete()
    import_module("transactions.review.migrations.0004_earlier_disagreements").store_disagreements(apps, None)
    assert sides(colleague) == [("RENT", "WAGES")]
