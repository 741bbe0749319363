from decimal import Decimal

import pytest
from django.urls import reverse

from core.errors import ConflictError, InputError
from lending.offers import workflow
from lending.offers.letters import set_template
from lending.offers.models import LoanOffer
from lending.policy.versions import set_policy
from lending.scoring.products import Product
from tests.lending.cases.bakery import bakery_policy
from tests.lending.cases.deciding import approve
from transactions.ledger.models import Customer


def test_the_letter_has_the_approved_terms_and_a_schedule_that_adds_up(case, analyst):
    approve(case, analyst, amount=10_000_00, term_months=12, rate=Decimal(12), fees=200_00)
    letter = workflow.issue_offer(case, by=analyst).letter
    assert (letter["amount"], letter["instalment"], letter["instalments"]) == ("AUD 10,000.00", "AUD 906.26", "12")
    assert letter["schedule"][0] == ["906.26", "102.00", "9395.74"]
    assert letter["schedule"][-1][2] == "0.00"
    paid = sum(Decimal(payment) for payment, _, _ in letter["schedule"])
    assert (letter["total_repaid"], letter["total_cost"]) == (f"AUD {paid:,}", f"AUD {paid - 10_000:,}")


def test_conditions_are_the_decisions_and_the_products_then_and_now(make_case, analyst, admin):
    def sell(conditions):
        product = Product("Term", 1000_00, 200_000_00, 6, 36, 0, 0, 0, conditions=conditions)
        set_policy(bakery_policy(products=(product,)), reason="Products", by=admin)

    sell("Photo ID\nA signed guarantee.")
    approve(case := make_case(50_000, product="Term"), analyst, conditions="1. a signed guarantee")
    sell("A direct debit form")
    texts = [str(one) for one in workflow.issue_offer(case, by=analyst).conditions.all()]
    assert texts == ["a signed guarantee", "Photo ID", "A direct debit form"]


def test_text_stays_text_and_an_issued_letter_never_changes(approved, analyst, admin, client_of):
    Customer.objects.update(name="<b>{amount}</b> {{ 7|add:7 }}")
    set_template({"opening": "<i>Hello</i> {customer}, for $5 or {amount}"}, by=admin)
    offer, client = workflow.issue_offer(approved, by=analyst), client_of(analyst)
    issued = client.get(f"/offers/{offer.pk}/download/")
    assert issued["Content-Disposition"].startswith("attachment")
    for text in (issued.text, client.get(offer.get_absolute_url()).text):
        assert "&lt;i&gt;Hello&lt;/i&gt; &lt;b&gt;{amount}&lt;/b&gt; {{ 7|add:7 }}, for $5 or AUD 100,000.00" in text
        assert "<b>" not in text

    Customer.objects.update(name="Renamed")
    set_template({"opening": "Other words"}, by=admin)
    set_policy(bakery_policy(lender_name="Renamed Lender"), reason="A new name", by=admin)
    assert client.get(f"/offers/{offer.pk}/download/").text == issued.text
    LoanOffer.objects.update(letter=offer.letter | {"rate": "1%"})
    assert "has been altered" in client.get(offer.get_absolute_url()).text


def test_a_template_takes_only_known_names_and_refuses_a_stale_edit(admin):
    for text in ("{custmer}", "{customer.owners}", "{{ customer }}", "{% debug %}", "{amount!r}", "{amount"):
        with pytest.raises(InputError, match="is not a name"):
            set_template({"closing": text}, by=admin)
    with pytest.raises(InputError, match="cannot be more"):
        set_template({"days_to_accept": 91}, by=admin)
    set_template({"closing": "By {expiry}"}, by=admin, based_on=0)
    with pytest.raises(ConflictError):
        set_template({"closing": "Soon"}, by=admin, based_on=0)


def test_a_letter_that_changed_after_it_was_read_is_not_issued(approved, analyst, admin):
    seen = workflow.draft_offer(approved, by=analyst).checksum
    set_template({"opening": "Other words"}, by=admin)
    with pytest.raises(ConflictError, match="letter changed"):
        workflow.issue_offer(approved, by=analyst, seen=seen)


def test_a_name_with_no_value_is_filled_in_by_the_analyst_or_stops_the_letter(approved, analyst, admin, client_of):
    set_template({"closing": "Ask {broker} about {amount}."}, by=admin)
    with pytest.raises(InputError, match=r"no value for \{broker\}"):
        workflow.issue_offer(approved, by=analyst)

    client, url = client_of(analyst), reverse("offers:issue", args=[approved.pk])
    page = client.get(url).text
    assert "Ask {broker} about" in page
    assert "Issue, to accept" not in page
    typed = {"broker": "Quay Finance", "amount": "1"}
    filled = client.get(url, typed)
    assert "readonly" in str(filled.context["form"]["broker"])
    draft = filled.context["draft"]
    client.post(url, {**typed, "seen": draft.checksum})
    assert LoanOffer.objects.get().letter["closing"] == "Ask Quay Finance about AUD 100,000.00."


def test_blanks_sent_to_the_api_replace_no_known_value(approved, analyst, admin, api_of):
    set_template({"closing": "Ask {broker} about {amount}."}, by=admin)
    asked = {"case": approved.pk, "blanks": {"broker": "us", "amount": "1"}}
    assert api_of(analyst).post("/api/v1/offers/", asked, format="json").status_code == 201
    assert LoanOffer.objects.get().letter["closing"] == "Ask us about AUD 100,000.00."
