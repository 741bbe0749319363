import csv
import io

from core.notifications.models import Notice
from tests.factories import import_rows
from tests.transactions.review.rows import among, category, states
from transactions.ledger.models import Action, Transaction
from transactions.review.corrections import SplitLine, correct, split
from transactions.review.models import Note
from transactions.review.notes import add_note, add_tag, ask, remove_tag
from transactions.review.undo_actions import undo


def test_a_bulk_edit_needs_the_count_that_was_shown(payments, customer, bookkeeper, analyst, client_of):
    [other] = import_rows(customer, [("2026-09-01", "-5.00", "Coffee")])
    client, url = client_of(bookkeeper), "/transactions/edit/?q=quorvex"
    counted = client.get(url).context["tally"]
    assert counted.rows == 6
    correct(among(payments[0]), category("TAX"), by=analyst)
    asked = {"change": "category", "category": "RENT", "stamp": counted.stamp, "keep_reviewed": "on"}
    refused = client.post(url, asked)
    assert "have changed since they were counted" in refused.text

    assert "Set 5 rows to" in client.post(url, asked | {"stamp": refused.context["tally"].stamp}, follow=True).text
    assert (states(payments[:1]), states(payments[1:])) == ({("TAX", "person")}, {("RENT", "person")})
    assert not among(other).reviewed().exists()
    client.post(f"/review/history/{Action.objects.last().pk}/undo/")
    assert Transaction.objects.reviewed().count() == 1


def test_a_mistyped_filter_never_widens_a_bulk_edit(payments, bookkeeper, api_of, client_of):
    api = api_of(bookkeeper)
    assert api.get("/api/v1/review/bulk/?descripton=rent").status_code == 400
    assert client_of(bookkeeper).get("/transactions/edit/?amount_min=lots").status_code == 400
    url = f"/api/v1/review/bulk/?ids={payments[0].pk}"
    assert api.post(url, {"stamp": api.get(url).json()["stamp"], "category": "RENT"}, format="json").json()["rows"] == 1


def test_a_question_waits_on_the_home_page_until_it_is_answered(payments, bookkeeper, analyst, client_of):
    def home(user):
        return client_of(user).get("/review/mine/").text

    ask(payments[0], "Is this the shed?", of=analyst, by=bookkeeper)
    add_note(among(payments[0]), "Still wondering", by=bookkeeper)
    assert "Is this the shed?" in home(analyst)
    answer = add_note(among(payments[0]), "Yes", by=analyst)
    assert "Is this the shed?" not in home(analyst)
    assert "analyst replied" in home(bookkeeper)
    undo(answer, by=analyst)
    assert "Is this the shed?" in home(analyst)


def test_a_label_with_a_note_answers_a_question_and_the_asker_hears(payments, bookkeeper, analyst):
    ask(payments[0], "Is this the shed?", of=analyst, by=bookkeeper)
    assert "Is this the shed?" in Notice.objects.get(user=analyst).text
    correct(among(*payments), category("TAX"), by=analyst)
    assert Note.objects.open_questions().exists()
    answer = correct(among(payments[0]), category("RENT"), by=analyst, note="Yes, the shed")
    assert not Note.objects.open_questions().exists()
    assert Notice.objects.get(user=bookkeeper).text.endswith("Yes, the shed")
    undo(answer.action, by=analyst)
    assert Note.objects.open_questions().exists()


def test_tags_find_rows_and_can_be_undone(payments, bookkeeper, api_of):
    def tagged():
        return len(api_of(bookkeeper).get("/api/v1/transactions/?tagged=Fit out").json()["results"])

    added = add_tag(among(*payments[:3]), "#fit  OUT", by=bookkeeper)
    removed = remove_tag(among(payments[0]), "fit out", by=bookkeeper)
    assert tagged() == 2
    undo(removed, by=bookkeeper)
    assert tagged() == 3
    undo(added, by=bookkeeper)
    assert tagged() == 0


def test_an_export_has_parts_and_tags_and_keeps_formulas_as_text(payments, bookkeeper, client_of):
    split(payments[0], [SplitLine(category("RENT"), 4000), SplitLine(category("WAGES"), 20000)], by=bookkeeper)
    add_tag(among(payments[0]), "=1+1", by=bookkeeper)
    download = client_of(bookkeeper).get("/transactions/?export=csv&is_split=on")
    [row] = csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig")))
    assert (row["parts"], row["tags"]) == ("RENT -40.00; WAGES -200.00", "'=1+1")


def test_a_saved_view_is_its_owners_alone(customer, bookkeeper, analyst, client_of):
    saved = client_of(bookkeeper).post("/transactions/views/", {"name": "Shed", "query": "q=shed&page=3&export=csv"})
    assert saved.url == "/transactions/?q=shed"
    assert "Shed" in client_of(bookkeeper).get("/transactions/toolbar/").text
    assert "Shed" not in client_of(analyst).get("/transactions/toolbar/").text


def test_history_leads_to_a_question_and_to_labelled_rows(payments, bookkeeper, analyst, client_of):
    ask(payments[0], "Whose is this?", of=analyst, by=bookkeeper)
    action = correct(among(payments[1]), category("RENT"), by=bookkeeper).action
    page = client_of(bookkeeper).get("/review/history/").text
    assert f'href="{payments[0].get_absolute_url()}">Asked {analyst} about a row.' in page
    assert f'href="/transactions/?action={action.pk}&amp;customer=' in page
