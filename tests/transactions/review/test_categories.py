import pytest

from core.errors import InputError
from tests.factories import import_rows, run_jobs
from tests.transactions.review.rows import among, category, states, weekly
from transactions.ledger.models import Transaction
from transactions.review import categories
from transactions.review.corrections import SplitLine, correct, split
from transactions.review.models import Rule
from transactions.review.rules import save_rule
from transactions.review.undo_actions import undo

PHONE = "TELSTRA BILL PAYMENT"


def test_a_new_category_is_learned_from_one_label(payments, admin, bookkeeper, client_of):
    form = {"name": "Franchise fees", "code": "franchise-fees", "direction": "out", "role": "operating"}
    client = client_of(admin)
    assert client.post("/categories/new/", form).url == "/categories/FRANCHISE_FEES/"
    assert "already a category" in client.post("/categories/new/", form | {"name": "rent", "code": "r"}).text
    correct(among(payments[0]), category("FRANCHISE_FEES"), by=bookkeeper)
    run_jobs()
    assert states(payments[1:]) == {("FRANCHISE_FEES", "model")}
    assert (
        "from “Franchise fees” to “Royalties”"
        in client.post("/categories/FRANCHISE_FEES/edit/", form | {"name": "Royalties"}, follow=True).text
    )


def test_a_merged_category_never_comes_back_and_its_history_stays(customer, admin, bookkeeper):
    rows = import_rows(customer, weekly(3, "-80.00", PHONE))
    assert states(rows) == {("UTILITIES", "model")}
    correct(among(*rows[:2]), category("UTILITIES"), by=bookkeeper)
    later = correct(among(rows[0]), category("TAX"), by=bookkeeper)
    with pytest.raises(InputError, match="is for money in"):
        categories.merge(category("UTILITIES"), into=category("FUNDING"), by=admin)

    categories.merge(category("UTILITIES"), into=category("SERVICES"), by=admin)
    categories.merge(category("SERVICES"), into=category("RENT"), by=admin)
    undo(later.action, by=bookkeeper)
    run_jobs()
    import_rows(customer, [("2026-09-01", "-80.00", PHONE)])
    assert set(Transaction.objects.values_list("category", flat=True)) == {"RENT"}
    assert rows[1].labels.get().category_id == "UTILITIES"


def test_a_retired_category_stays_only_where_people_gave_it(customer, admin, bookkeeper, api_of):
    rows = import_rows(customer, weekly(3, "-80.00", PHONE))
    correct(among(rows[0]), category("UTILITIES"), by=bookkeeper)
    assert api_of(admin).post("/api/v1/categories/UTILITIES/retire/").status_code == 202
    run_jobs()
    assert list(Transaction.objects.filter(category="UTILITIES")) == rows[:1]
    with pytest.raises(InputError, match="has been retired"):
        correct(among(rows[1]), category("UTILITIES"), by=bookkeeper)
    assert api_of(admin).post("/api/v1/categories/UTILITIES/restore/").json()["is_retired"] is False


def test_a_merged_category_takes_back_only_what_it_gave_up(payments, customer, admin, analyst):
    phone = import_rows(customer, weekly(2, "-80.00", PHONE), account="Card")
    mine, theirs, halved, *ruled = payments
    save_rule(Rule(customer=customer, text="quorvex", category=category("UTILITIES")), by=analyst)
    correct(among(mine), category("UTILITIES"), by=analyst)
    correct(among(theirs), category("TAX"), by=analyst)
    split(halved, [SplitLine(category("UTILITIES"), -100), SplitLine(category("TAX"), halved.amount + 100)], by=analyst)
    categories.merge(category("UTILITIES"), into=category("TAX"), by=admin)
    with pytest.raises(InputError, match="still being moved"):
        categories.restore(category("UTILITIES"), by=admin)
    run_jobs()
    assert not Transaction.objects.exclude(category="TAX").exists()

    categories.restore(category("UTILITIES"), by=admin)
    run_jobs()
    assert states([mine, *ruled, *phone]) == {("UTILITIES", source) for source in ("person", "rule", "model")}
    assert (states([theirs]), category("UTILITIES").role) == ({("TAX", "person")}, "operating")
    assert [part.category_id for part in halved.splits.order_by("pk")] == ["UTILITIES", "TAX"]
