import json
import logging
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.files.base import ContentFile
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from tests.factories import make_customer, run_jobs
from transactions.enrichment import checks, tasks
from transactions.enrichment.models import Check, CheckDocument, ServiceKey
from transactions.enrichment.service_keys import set_key
from transactions.enrichment.services import http

ABN, KEY = "51824753556", "key-of-the-test"


def jsonp(**fields):
    return 200, f"callback({json.dumps({'Message': ''} | fields)})"


def record(**fields):
    usual = {"Abn": ABN, "AbnStatus": "Active", "AbnStatusEffectiveFrom": "2015-07-01", "Gst": "2015-07-01"}
    return jsonp(**usual | {"EntityName": "WREN STREET BAKERY PTY LTD", "BusinessName": []} | fields)


@pytest.fixture
def applicant(installed, service):
    set_key("abr", KEY, by=None)
    return make_customer(abn=ABN, owners="Ann Lee", state="NSW")


def check(customer):
    tasks.start_checks(customer, by=None)
    run_jobs()
    return customer.checks.latest("pk")


def expire():
    Check.objects.update(checked_at=F("checked_at") - timedelta(hours=2))


@pytest.mark.parametrize(
    ("reply", "outcome", "words"),
    [
        (record(), "clear", "Registered for GST since 2015-07-01"),
        (record(EntityName="LEE, ANN MARIE", Gst=None), "clear", "Not registered for GST"),
        (record(EntityName="OTHER PTY LTD", BusinessName=["Wren Street Bakery"]), "clear", "is active"),
        (record(EntityName="OTHER PTY LTD"), "concern", "None of its registered names"),
        (record(AbnStatus="Cancelled"), "cancelled", "is cancelled, since 2015-07-01"),
        (jsonp(Abn="", Message="Search text is not a valid ABN or ACN"), "not_found", "no record"),
        (jsonp(Abn="", Message="The GUID entered is not recognised as a Registered Party"), "unavailable", "GUID"),
        (jsonp(Abn=""), "unavailable", "neither a record nor a reason"),
        ((200, ""), "unavailable", "could not be read"),
        ((200, "<html>Maintenance</html>"), "unavailable", "could not be read"),
        ((200, "x" * 2**21), "unavailable", "too large"),
        ((403, ""), "unavailable", "HTTP 403"),
    ],
    ids=range(12),
)
def test_each_reply_of_abn_lookup_is_stored_after_one_request(applicant, service, reply, outcome, words):
    service.replies = [reply]
    stored = check(applicant)
    assert (stored.outcome, len(service.requests)) == (outcome, 1)
    assert words in stored.summary
    assert checks.abn_is_cancelled(applicant) == (outcome == "cancelled")


def test_passing_faults_are_tried_again(applicant, service):
    service.replies = [(503, ""), "drop", record()]
    assert check(applicant).outcome == "clear"


def test_a_service_that_hangs_is_given_up_on(applicant, service, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_S", 0.1)
    service.replies = ["hang"]
    assert check(applicant).summary == "It did not answer in time."


def test_an_outage_is_bounded_is_not_cached_and_does_not_clear_a_cancellation(applicant, service):
    service.replies = [record(AbnStatus="Cancelled"), (500, "")]
    assert check(applicant) == check(applicant)
    expire()
    assert check(applicant) != check(applicant)
    assert len(service.requests) == 1 + 3 + 3
    assert checks.abn_is_cancelled(applicant)
    applicant.abn = "83914571673"
    assert not checks.abn_is_cancelled(applicant)


def test_the_key_is_sent_but_never_logged_or_shown(applicant, service, caplog, admin, client_of, api_of):
    assert KEY not in ServiceKey.objects.get().key
    caplog.set_level(logging.DEBUG)
    service.replies = [jsonp(Message=f"Bad key {KEY}")]
    stored = check(applicant)
    assert parse_qs(urlsplit(service.requests[0]["path"]).query)["guid"] == [KEY]
    assert "AbnDetails.aspx" in caplog.text
    pages = [client_of(admin).get(url).text for url in ("/enrichment/registers/", "/enrichment/services/abr/key/")]
    assert KEY not in "".join([caplog.text, stored.summary, *pages, api_of(admin).get("/api/v1/services/abr/").text])


def test_nothing_is_sent_without_a_key_or_about_a_sample(applicant, service, analyst, admin, api_of):
    def run(customer):
        return api_of(analyst).post("/api/v1/checks/run/", {"customer": customer.pk}).status_code

    assert run(make_customer("Sample", abn=ABN, is_sample=True)) == 400
    assert api_of(admin).put("/api/v1/services/abr/", {"key": ""}).json() == {"is_on": False}
    assert run(applicant) == 400
    assert not service.requests


def test_an_analyst_looks_up_an_acn_or_a_name(applicant, service, analyst, client_of):
    other = record(Abn="83914571673", AbnStatus="Cancelled")
    service.replies = [other, jsonp(Names=[{"Abn": "83914571673", "Name": "Lee & Co", "AbnStatus": "0000000001"}])]
    pages = [
        client_of(analyst).post(f"/customers/{applicant.pk}/checks/look-up/", {"query": query}, follow=True).text
        for query in ("914 571 673", "Lee and Co")
    ]
    assert [urlsplit(request["path"]).path for request in service.requests] == [
        "/AcnDetails.aspx",
        "/MatchingNames.aspx",
    ]
    assert "ABN cancelled" in pages[0]
    assert "Confirm the ABN, and check it: 83914571673" in pages[1]
    assert not checks.abn_is_cancelled(applicant)


def test_only_a_places_id_is_stored_and_the_rest_is_shown_live(customer, service, analyst, client_of):
    set_key("places", KEY, by=None)
    listing = {"displayName": {"text": "Wren <b>St</b>"}, "businessStatus": "CLOSED_PERMANENTLY"}
    service.replies = [(200, json.dumps({"places": [{"id": "ChIJ1"} | listing]})), (200, json.dumps(listing))]
    stored = check(customer)
    shown = client_of(analyst).post(f"/enrichment/checks/{stored.pk}/place/").text

    search, details = service.requests
    assert (search["path"], search["body"]["textQuery"]) == ("/places:searchText", f"{customer.name} Australia")
    assert search["body"]["includePureServiceAreaBusinesses"]
    assert (search["headers"]["X-Goog-Api-Key"], search["headers"]["X-Goog-FieldMask"]) == (KEY, "places.id")
    assert (stored.answer, details["path"]) == ({"place_id": "ChIJ1"}, "/places/ChIJ1")
    assert "Wren &lt;b&gt;St" in shown
    assert "Closed permanently" in shown


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ((200, "{}"), "not_found"),
        ((400, '{"error": {"code": 400, "message": "API key not valid."}}'), "unavailable"),
        ((200, '{"places": [{}]}'), "unavailable"),
        ((200, ""), "unavailable"),
    ],
)
def test_other_replies_of_google_places(customer, service, reply, outcome):
    set_key("places", KEY, by=None)
    service.replies = [reply]
    assert check(customer).outcome == outcome


def test_a_recorded_result_keeps_its_document_until_the_customer_goes(customer, analyst, client_of):
    client = client_of(analyst)
    form = {
        "source": "illion",
        "outcome": "concern",
        "summary": "One default",
        "document": ContentFile(b"<p>", "r.html"),
    }
    client.post(f"/customers/{customer.pk}/checks/record/", form)
    assert "One default" in client.get(f"/customers/{customer.pk}/checks/").text
    assert "One default" in client.get(f"/enrichment/checks/?customer={customer.pk}").text
    download = client.get(f"/enrichment/checks/{Check.objects.get().pk}/document/")
    assert (download.getvalue(), download["Content-Type"]) == (b"<p>", "application/octet-stream")
    customer.delete()
    assert not CheckDocument.objects.exists()


def test_an_integration_posts_results_but_cannot_speak_for_abn_lookup(customer, analyst, api_of):
    def post(source):
        body = {
            "customer": customer.pk,
            "source": source,
            "outcome": "clear",
            "summary": "Fine",
            "answer": {"score": 7},
        }
        return api_of(analyst).post("/api/v1/checks/", body, format="json")

    assert post("creditorwatch").json()["answer"] == {"score": 7}
    assert post("abr").status_code == 400


@pytest.mark.parametrize(
    "name", ["Kelp Pty Ltd ATF Reef Family Trust", "Kelp P/L as trustee for the Reef Family Trust"]
)
def test_a_trustee_company_is_the_trustee_of_its_trust(applicant, service, name):
    applicant.name = name
    applicant.save()
    for registered, outcome in [("REEF FAMILY", "clear"), ("GULL FAMILY", "concern")]:
        service.replies = [record(EntityName=f"The Trustee for {registered} TRUST")]
        assert check(applicant).outcome == outcome
        expire()


def test_a_reused_answer_says_so(applicant, service, analyst, api_of, client_of):
    service.replies = [record()]
    asked = {"customer": applicant.pk, "query": ABN}
    assert [api_of(analyst).post("/api/v1/checks/look-up/", asked).json()["is_cached"] for _ in "ab"] == [False, True]
    check(applicant)
    assert (
        "was not asked again" in client_of(analyst).get(reverse("enrichment:customer_panel", args=[applicant.pk])).text
    )


def test_a_check_of_a_former_abn_does_not_show_as_clear(applicant, service, analyst, client_of):
    service.replies = [record()]
    assert check(applicant).verdict == "Clear"
    applicant.abn = "53004085616"
    applicant.save()
    panel = client_of(analyst).get(reverse("enrichment:customer_panel", args=[applicant.pk])).text
    assert ("Former ABN" in panel, "Clear" in panel) == (True, False)


@pytest.mark.parametrize(("days_old", "is_cancelled"), [(30, True), (0, False)])
def test_only_a_newer_extract_lifts_a_cancellation(applicant, service, import_register, days_old, is_cancelled):
    service.replies = [record(AbnStatus="Cancelled")]
    check(applicant)
    Check.objects.update(as_at=F("as_at") - timedelta(days=2))
    set_key("abr", "", by=None)
    day = timezone.localdate() - timedelta(days_old)
    extract = f"""<Transfer><TransferInfo><ExtractTime>{day}T12:25:33</ExtractTime>
    </TransferInfo><ABR><ABN status="ACT">{ABN}</ABN><NonIndividualNameText>{applicant}</NonIndividualNameText></ABR>
    </Transfer>"""
    import_register(extract.encode(), layout="abr")
    assert (check(applicant).outcome, checks.abn_is_cancelled(applicant)) == ("clear", is_cancelled)
