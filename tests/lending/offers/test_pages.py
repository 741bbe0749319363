from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tests.lending.offers.steps import offer_status


def test_the_pages_take_an_approval_to_settlement(approved, analyst, admin, client_of):
    client, tab, today = client_of(analyst), f"/cases/{approved.pk}/offers/", timezone.localdate()
    assert "Prepare the offer" in client.get(tab).text
    assert "must lie between" in client.get(f"{tab}new/", {"expires_on": "2001-01-01"}).text
    draft = client.get(f"{tab}new/", {"expires_on": today}).context["draft"]
    letter = client.post(f"{tab}new/", {"expires_on": today, "seen": draft.checksum, "replaces": ""}).url
    for condition in client.get(tab).context["conditions"]:
        evidence = {"status": "met", "file": SimpleUploadedFile("proof.pdf", b"proof")}
        assert client.post(f"/offers/conditions/{condition.pk}/", evidence).url == tab
    client.post(f"{letter}accept/", {"signatory": "Ada Wren", "on": today})
    assert "It waits for admin" in client.get(tab).text

    checker = client_of(admin)
    assert "ready to settle" in checker.get("/offers/panel/").text
    page = checker.get(tab)
    assert "proof.pdf" in page.text
    checker.post(f"{letter}settle/", page.context["form"].initial)
    assert offer_status(approved) == "settled"
    assert b"100000.00,settled" in client.get("/offers/", {"status": "settled", "export": "csv"}).getvalue()


def test_the_api_does_the_same_and_keeps_real_offers_from_sample_analysts(approved, analyst, admin, make_user, api_of):
    api, checker = api_of(analyst), api_of(admin)
    assert checker.post("/api/v1/offer-templates/", {"opening": "To {customer}"}).status_code == 201
    offer = api.post("/api/v1/offers/", {"case": approved.pk}).json()
    url = f"/api/v1/offers/{offer['id']}/"
    assert api.post("/api/v1/offers/", {"case": approved.pk}).status_code == 409
    assert api.get(f"{url}letter/").json()["opening"] == "To Wren Street Bakery Pty Ltd"

    stranger = api_of(make_user("sample_analyst"))
    assert stranger.post(f"{url}lapse/", {"reason": "No"}).status_code == 404
    assert (
        stranger.post("/api/v1/offers/take-back/", {"decision": offer["decision"], "reason": "No"}).status_code == 400
    )
    assert stranger.get("/api/v1/conditions/").json()["results"] == []

    for condition in offer["conditions"]:
        marked = api.post(f"/api/v1/conditions/{condition['id']}/mark/", {"status": "met", "evidence": "Sighted."})
        assert marked.json()["by"] == analyst.pk
    seen = api.post(f"{url}accept/", {"signatory": "Ada Wren"}).json()["fingerprint"]
    assert checker.post(f"{url}settle/", {"seen": seen}).json()["status"] == "settled"
