import pytest

from casemanager.demo.borrowers import add_borrowers
from lending.cases.models import Case
from lending.monitoring.models import LoanReview, MonitoredLoan
from transactions.ledger.models import Transaction


@pytest.mark.slow
def test_the_samples_show_each_stage_after_approval(installed, analyst, client_of):
    add_borrowers()
    cases = Case.objects.order_by("pk")
    assert [case.offer_status for case in cases] == ["offered", "accepted", "lapsed", "settled", "settled"]
    assert [one.name for one in LoanReview.objects.all()] == ["A new lender", "A debt collector"]
    assert MonitoredLoan.objects.with_summary().exclude(could_offer=None).get().case == cases[3]
    assert not Transaction.objects.unreviewed()
    client = client_of(analyst)
    assert "Settling cannot be undone" in client.get(f"/cases/{cases[1].pk}/offers/").text
    assert "Figtree" in client.get("/monitoring/borrowers/", {"offer_more": "on"}).text
