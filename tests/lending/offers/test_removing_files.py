import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from casemanager.privacy.integrity import find_checksum_faults
from core.errors import InputError
from lending.cases.workflow import attach, remove_document
from lending.offers import workflow
from tests.lending.cases.deciding import holds
from tests.lending.cases.test_holds import locked_file_in_a_pack
from tests.lending.offers.steps import make_ready


@pytest.fixture
def document(case, analyst):
    return attach(case, SimpleUploadedFile("Noor Haddad passport.pdf", b"passport"), by=analyst)


@pytest.mark.parametrize("through", ["page", "api"])
def test_an_admin_removes_files_with_their_names(
    through, case, document, admin, client_of, api_of, django_capture_on_commit_callbacks
):
    locked_file_in_a_pack(case)
    kept, client, api = case.customer.kept_files.get(), client_of(admin), api_of(admin)
    reason = {"reason": "It is another person's."}
    with django_capture_on_commit_callbacks(execute=True):
        if through == "page":
            client.post(f"/cases/documents/{document.pk}/remove/", reason)
            client.post(f"/kept-files/{kept.pk}/remove/")
        else:
            api.post(f"/api/v1/cases/{case.pk}/documents/{document.pk}/remove/", reason)
            api.delete(f"/api/v1/kept-files/{kept.pk}/")
    assert not any(default_storage.exists(one.file.name) for one in (document, kept))
    timeline = client.get(f"/cases/{case.pk}/timeline/").text
    assert ("Haddad" in timeline, f"Removed document {document.pk}" in timeline) == (False, True)
    assert (holds(case), list(find_checksum_faults())) == ([], [])


@pytest.mark.parametrize("site", ["http://testserver", "https://elsewhere.example"])
def test_removing_a_kept_file_returns_to_the_page_that_listed_it(site, case, admin, client_of):
    locked_file_in_a_pack(case)
    client, url = client_of(admin), f"/kept-files/{case.customer.kept_files.get().pk}/remove/"
    timeline = f"{site}/cases/{case.pk}/timeline/"
    expected = timeline if "testserver" in site else case.customer.get_absolute_url()
    assert f'value="{expected}"' in client.get(url, headers={"Referer": timeline}).text
    assert client.post(url, {"back": timeline}).url == expected
    again = client.get(url).text
    assert ("has been removed" in again, "not assigned to you" in again) == (True, False)


def test_the_evidence_for_an_offer_stays(offer, document, analyst, colleague, admin):
    workflow.mark_condition(offer.conditions.first(), "met", document=document, by=analyst)
    with pytest.raises(InputError, match="rests on this document"):
        remove_document(document, reason="Tidying.", by=admin)
    workflow.settle_offer(make_ready(offer, analyst), by=colleague)
    with pytest.raises(InputError, match="paid out"):
        remove_document(document, reason="Tidying.", by=admin)
