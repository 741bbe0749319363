import pytest

from lending.offers.workflow import issue_offer
from tests.lending.cases.deciding import approve


@pytest.fixture
def approved(case, analyst):
    approve(case, analyst, conditions="- A signed guarantee\n\n2. Proof of insurance")
    return case


@pytest.fixture
def offer(approved, analyst):
    return issue_offer(approved, by=analyst)
