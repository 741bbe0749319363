import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from lending.cases.models import Case
from lending.cases.workflow import save_case
from lending.policy.models import PolicyVersion
from tests.factories import import_rows, make_customer
from tests.lending.cases.bakery import bakery_policy, bakery_rows
from tests.recorded_set_up import recorded
from transactions.ledger.labels import label
from transactions.ledger.models import Category


@pytest.fixture
def relabel(bookkeeper):
    """Give the customer's rows that mention `words` a category, as their bookkeeper unless `by` says otherwise."""

    def give(customer, words, code, by=bookkeeper):
        return label(customer.transactions.filter(description__contains=words), Category.objects.get(pk=code), by=by)

    return give


@pytest.fixture
def bakery(customer, relabel, installed, bookkeeper):
    """52 weeks to yesterday, with 1,500 a week left over, of which 500 comes from one wholesale customer."""
    PolicyVersion.objects.create(settings=asdict(bakery_policy()), reason="No allowance")

    def import_and_label():
        import_rows(customer, bakery_rows(timezone.localdate() - timedelta(days=1)))
        for words, code in (("SETTLEMENT", "INCOME_CASH"), ("HARBOUR", "INCOME_INVOICE"), ("FLOUR", "SUPPLIERS")):
            relabel(customer, words, code)

    recorded(import_and_label, customer.pk, bookkeeper.pk, installed.file.name)
    return customer


@pytest.fixture
def make_case(bakery, analyst):
    """At no interest over 24 months, the bakery can afford about 125,000."""

    def make(dollars=100_000, **more):
        terms = {"customer": bakery, "amount": dollars * 100, "term_months": 24, "rate": Decimal(0)}
        return save_case(Case(**terms | more), by=analyst)

    return make


@pytest.fixture
def case(make_case):
    return make_case()


@pytest.fixture
def bare_case(db):
    """One with no statements, which is quicker to make."""
    return Case.objects.create(customer=make_customer(), amount=5000_00, term_months=12, rate=10)


@pytest.fixture
def colleague(make_user):
    return make_user("analyst", "colleague")


@pytest.fixture
def race(monkeypatch):
    """Start `second` while `first` is paused, uncommitted, at the function `at`. Return the future of `second`.

    It fails unless `second` has to wait for `first`.
    """

    def in_thread(act):
        with closing(connection):
            return act()

    def run(first, second, *, at):
        is_paused, may_go_on, function = threading.Event(), threading.Event(), getattr(*at)

        def pause(*args, **kwargs):
            if not is_paused.is_set():
                is_paused.set()
                may_go_on.wait(30)
            return function(*args, **kwargs)

        monkeypatch.setattr(*at, pause)
        with ThreadPoolExecutor() as pool:
            earlier = pool.submit(in_thread, first)
            assert is_paused.wait(30), earlier.result()
            overtook, _ = wait([later := pool.submit(in_thread, second)], timeout=1)
            may_go_on.set()
        earlier.result()
        assert not overtook, later.result()
        return later

    return run
