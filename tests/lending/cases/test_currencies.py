"""A case with no currency is in the install's, and a fitted model scores only loans in its own."""

import pytest

from lending.cases.models import Case


@pytest.mark.parametrize(("stored", "meant"), [("", "NZD"), ("NZD", "NZD"), ("AUD", "AUD")])
def test_a_case_with_no_currency_is_in_the_installs(stored, meant, customer, settings):
    settings.CURRENCY = "NZD"
    case = Case.objects.create(customer=customer, term_months=12, rate=10, currency=stored)
    assert case.effective_currency == meant
    assert [code for code in ("AUD", "NZD") if case in Case.objects.in_currency(code)] == [meant]
    assert case in Case.objects.in_currency(None)
