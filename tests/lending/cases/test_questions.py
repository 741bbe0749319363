from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from lending.cases.assessments import calculate_case
from lending.cases.questions import account_questions, payer_prompts
from tests.factories import import_rows, run_jobs

SHOPS = ["COLES", "ALDI", "KMART", "WOOLWORTHS", "BIG W", "NETFLIX", "MYER", "BUNNINGS"]


@pytest.fixture
def second_account(case):
    start = timezone.localdate() - timedelta(days=200)
    rows = [
        ((start + timedelta(days=n)).isoformat(), -40 - n, f"VISA PURCHASE {shop}", 9000)
        for n, shop in enumerate(SHOPS * 4)
    ]
    balance, tied = 9000, []
    for day, amount, text, _ in rows:
        balance += amount
        tied.append((day, amount, text, balance))
    return import_rows(case.customer, tied, account="Second")[0].account


@pytest.mark.parametrize(("is_private", "hardware"), [(True, "PERSONAL"), (False, "SUPPLIERS")])
def test_one_answer_settles_whether_an_account_is_private(case, second_account, client, analyst, is_private, hardware):
    [question] = account_questions(case, calculate_case(case))
    assert (question.account, question.seems_private) == (second_account, True)

    client.force_login(analyst)
    answer = {"account": second_account.pk, "is_private": is_private}
    url = reverse("cases:answer_account", args=[case.pk])
    client.post(url, answer)
    assert client.post(url, answer | {"is_private": not is_private}).status_code == 409
    run_jobs()
    assert account_questions(case, calculate_case(case)) == []
    assert {row.category_id for row in second_account.transactions.filter(description__contains="BUNN")} == {hardware}
    [elsewhere] = import_rows(case.customer, [(timezone.localdate().isoformat(), -90, "VISA PURCHASE BUNNINGS")])
    assert elsewhere.category_id == "SUPPLIERS"


def test_each_plain_answer_stands_for_a_category_of_its_role(case):
    import_rows(case.customer, [(timezone.localdate().isoformat(), 30_000, "Transfer from Zed Holdings")])
    [prompt] = [one for one in payer_prompts(calculate_case(case).questions) if one.question.payer.startswith("zed")]
    assert {words: category.code for words, category in prompt.answers.items()} == {
        "A customer": "INCOME_INVOICE",
        "A lender": "FUNDING",
        "The owner": "FUNDING",
        "Not income": "OTHER",
    }
