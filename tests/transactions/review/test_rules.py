import pytest

from core.errors import InputError
from tests.factories import import_rows, make_customer, run_jobs
from tests.transactions.review.rows import among, category, states, weekly
from transactions.ledger.models import Action, Transaction
from transactions.review import rule_preview, rules, tasks
from transactions.review.corrections import correct
from transactions.review.models import Rule
from transactions.review.rule_suggestions import suggest_rules
from transactions.review.undo_actions import undo


def make_rule(code, *, by, **conditions):
    rule = Rule(category=category(code), **conditions)
    rules.save_rule(rule, by=by)
    return rule


def test_a_rule_changes_what_its_preview_said_and_never_a_persons_label(payments, customer, bookkeeper):
    before = states(payments[1:])
    mine = correct(among(payments[0]), category("WAGES"), by=bookkeeper)
    rule = Rule(customer=customer, text="quorvex  HOLDINGS", category=category("CASH_WITHDRAWAL"))
    preview = rule_preview.preview(rule, by=bookkeeper)
    assert (preview.matches, preview.changes, preview.reviewed_otherwise) == (6, 5, 1)
    assert states(payments[1:]) == before

    rules.save_rule(rule, by=bookkeeper)
    run_jobs()
    assert (states(payments[:1]), states(payments[1:])) == ({("WAGES", "person")}, {("CASH_WITHDRAWAL", "rule")})
    later = import_rows(
        customer, [("2026-09-01", "-5.00", "Quorvex Holdings"), ("2026-09-01", "5.00", "Quorvex Holdings")]
    )
    assert [row.source for row in later] == ["rule", "model"]

    undo(mine.action, by=bookkeeper)
    assert states(payments) == {("CASH_WITHDRAWAL", "rule")}
    undo(rule.action, by=bookkeeper)
    run_jobs()
    assert set(Transaction.objects.values_list("source", "rule_id")) == {("model", None)}


def test_the_first_rule_wins_and_a_customers_own_come_before_everyones(payments, customer, analyst):
    others = import_rows(make_customer("Another"), weekly(2, "-10.00", "QUORVEX HOLDINGS"))
    everyones = make_rule("TAX", text="quorvex", by=analyst)
    make_rule("RENT", customer=customer, counterparty=payments[0].counterparty, by=analyst)
    second = make_rule("WAGES", customer=customer, amount_min=24000, amount_max=24000, by=analyst)
    run_jobs()
    assert (states(payments), states(others)) == ({("RENT", "rule")}, {("TAX", "rule")})
    rules.move(second, up=True, by=analyst)
    assert states(payments) == {("WAGES", "rule")}

    everyones.text = "something else"
    rules.save_rule(everyones, by=analyst)
    run_jobs()
    assert {source for _, source in states(others)} == {"model"}


def test_a_rule_follows_its_counterparty_through_a_merge(payments, customer, bookkeeper):
    make_rule("RENT", customer=customer, counterparty=payments[0].counterparty, by=bookkeeper)
    [other] = import_rows(customer, [("2026-09-01", "-5.00", "ZELPHIN PTY LTD")])
    payments[0].counterparty.merged_into = other.counterparty
    payments[0].counterparty.save()
    among(*payments).update(counterparty=other.counterparty)
    tasks.after_enrichment.enqueue(by=None, customers=[customer.pk])
    run_jobs()
    assert states([*payments, other]) == {("RENT", "rule")}


def test_rules_that_make_no_sense_are_refused(customer, bookkeeper, api_of):
    import_rows(customer, weekly(25, "-240.00", "Visa purchase QUORVEX"))
    for conditions, message in [
        ({}, "match everything"),
        ({"amount_min": 1}, "match everything"),
        ({"text": "visa"}, "match everything"),
        ({"text": "e"}, "almost everything"),
        ({"text": "shed", "direction": "in"}, "is for money out"),
        ({"amount_min": 500, "amount_max": 100}, "match nothing"),
    ]:
        with pytest.raises(InputError, match=message):
            make_rule("RENT", customer=customer, by=bookkeeper, **conditions)
    for_everyone = {"customer": None, "text": "shed", "category": "RENT"}
    assert api_of(bookkeeper).post("/api/v1/rules/", for_everyone, format="json").status_code == 403
    assert not Rule.objects.exists()


def test_corrections_suggest_a_rule_until_there_is_one(payments, customer, bookkeeper, client_of, api_of):
    correct(among(*payments[:3]), category("CASH_WITHDRAWAL"), by=bookkeeper)
    [suggestion] = api_of(bookkeeper).get("/api/v1/rules/suggestions/").json()
    assert (suggestion["rule"]["category"], suggestion["corrections"]) == ("CASH_WITHDRAWAL", 3)

    client = client_of(bookkeeper)
    form = {"customer": customer.pk, "counterparty": "quorvex holdings", "category": "CASH_WITHDRAWAL"}
    assert "3 would move to" in client.post("/rules/new/", form, headers={"HX-Request": "true"}).text
    assert client.post("/rules/new/", form).status_code == 302
    assert states(payments[3:]) == {("CASH_WITHDRAWAL", "rule")}
    assert not suggest_rules(bookkeeper)
    api_of(bookkeeper).patch(f"/api/v1/rules/{Rule.objects.get().pk}/", {"is_active": False}, format="json")
    assert {source for _, source in states(payments[3:])} == {"model"}


def test_edits_to_a_rule_are_undone_latest_first(payments, customer, bookkeeper):
    rule = make_rule("RENT", by=bookkeeper, customer=customer, text="quorvex")
    for name, value in (("category_id", "WAGES"), ("text", "nobody at all")):
        setattr(rule, name, value)
        rules.save_rule(rule, by=bookkeeper)
    first, second = (version.action for version in rule.versions.order_by("pk"))
    with pytest.raises(InputError, match="changed again"):
        undo(first, by=bookkeeper)
    undo(second, by=bookkeeper)
    assert states(payments) == {("WAGES", "rule")}
    undo(first, by=bookkeeper)
    assert (states(payments), list(Rule.objects.visible_to(bookkeeper))) == ({("RENT", "rule")}, [rule])


def test_an_edit_previews_and_reports_the_rows_that_it_releases(payments, customer, bookkeeper, client_of):
    client = client_of(bookkeeper)
    url = make_rule("CASH_WITHDRAWAL", by=bookkeeper, customer=customer, text="quorvex").get_absolute_url()
    form = {"customer": customer.pk, "text": "nobody at all", "category": "CASH_WITHDRAWAL"}
    preview = client.post(url, form, headers={"HX-Request": "true"}).text
    assert "would release 6 rows" in preview
    assert "6 of them would change category" in preview
    assert "It released 6 rows. 6 rows changed category." in client.post(url, form, follow=True).text


def test_switching_a_rule_off_is_in_the_history_and_saving_it_applies_nothing(
    payments, customer, bookkeeper, client_of
):
    client = client_of(bookkeeper)
    url = make_rule("RENT", by=bookkeeper, customer=customer, text="quorvex").get_absolute_url()
    client.post(f"{url}control/", {"control": "off"})
    switched = Action.objects.last()
    assert "Switched off a rule for" in client.get("/review/history/").text
    saved = client.post(url, {"customer": customer.pk, "text": "quorvex", "category": "TAX"}, follow=True)
    assert "It is switched off, so it changes no rows." in saved.text
    assert {source for _, source in states(payments)} == {"model"}
    undo(switched, by=bookkeeper)
    assert states(payments) == {("TAX", "rule")}
