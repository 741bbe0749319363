import pytest
from django.forms import ValidationError

from core.web.forms import MoneyField


@pytest.mark.parametrize("typed", ["25000", "$25,000.00", "25 000", "25\u00a0000.00"])
def test_thousands_may_be_grouped_by_commas_or_spaces(typed):
    assert MoneyField().clean(typed) == 25_000_00


@pytest.mark.parametrize("typed", ["25 00", "25,00", "25 000,00"])
def test_other_groups_are_refused(typed):
    with pytest.raises(ValidationError):
        MoneyField().clean(typed)
