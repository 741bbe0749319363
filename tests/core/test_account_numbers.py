import pytest

from core.account_numbers import same_number


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("062-000 1234 5678", "12345678", True),
        ("4564 xxxx xxxx 1234", "4564123412341234", True),
        ("xx5678", "12345678", True),
        ("000123456", "062-111 123456", True),
        ("SAV-1", "sav 1", True),
        ("xx678", "12345678", False),
        ("00001234", "062-111 55551234", False),
        ("00-123456", "01-123456", False),
        ("Card 2", "Saver 2", False),
        ("", "", False),
    ],
)
def test_which_numbers_are_one_account(one, other, same):
    assert same_number(one, other) == same_number(other, one) == same
