from django.urls import reverse

from core.audit.trail import record


def test_the_trail_is_shown_and_searched_in_words(installed, admin, client_of):
    record("model.promote", installed, by=admin, live=installed.pk, was=installed.pk + 1, forced=True)
    page = client_of(admin).get(reverse("privacy:audit"), {"q": "promoted"}).text
    assert ">Model promoted</a>" in page
    assert ">Classifier version 1</a>" in page
    assert all(words in page for words in (f"was: Model version {installed.pk + 1}", "forced: yes"))
