"""One install with the samples serves every crawl, inside a transaction that is rolled back afterwards."""

from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import transaction

from casemanager.governance.models import Incident
from core.access.roles import Role, set_role
from tests.crawls.crawler import browser_of, crawl
from tests.factories import PASSWORD, add_first_samples, import_rows, make_customer, run_jobs, statement_file
from tests.transactions.review.rows import among, category, weekly
from transactions.imports.uploads import receive
from transactions.learning.datasets import freeze
from transactions.learning.starter import store_starter
from transactions.ledger.categories import install_default_categories
from transactions.review.corrections import SplitLine, correct, split

# An admin is there for the pages that an analyst cannot open.
PAGES_OF_EACH_VIEW = {Role.ANALYST: 2, Role.ADMIN: 1}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("crawls"))
            item.add_marker(pytest.mark.slow)
            item.add_marker(pytest.mark.django_db)


def add_real_customer(*, by):
    """Beside the samples, with what makes counts hard: a group label, rows that followed it, and a split.

    Returns pages that a crawl from the home page might pass over.
    """
    customer = make_customer(by=by)
    rows = import_rows(customer, weekly(9, "-240.00", "Direct Debit 402117 QUORVEX HOLDINGS 88213"))
    import_rows(customer, [("2026-06-01", "-0.10", "=1+1"), ("2026-06-02", "1234567.89", "Café 007")])
    split(rows[0], [SplitLine(category("RENT"), 4000), SplitLine(category("WAGES"), 20000)], by=by)
    correct(among(rows[1]), category("RENT"), by=by)
    run_jobs()
    group = correct(among(*rows[2:6]), category("CASH_WITHDRAWAL"), by=by).action
    run_jobs()
    freeze(by=by)
    waiting, _ = receive(statement_file([("01/02/2026", "-1.00", "Fee")]), "a.csv", by=by, customer=customer)
    incident = Incident.objects.create(key="crawl", is_sample=False, title="The wording has changed", url="/")
    return [
        f"/transactions/?customer={customer.pk}",
        f"/review/history/{group.pk}/outcome/",
        "/evidence/?sample=true",
        *(each.get_absolute_url() for each in (rows[0], waiting, incident)),
    ]


@pytest.fixture(scope="package")
def crawled(django_db_setup, django_db_blocker, starter_bytes):
    """For each role, a browser and the pages that it found."""
    with django_db_blocker.unblock(), transaction.atomic():
        cache.clear()
        install_default_categories()
        starter = Path(store_starter(starter_bytes).file.path)
        users = {role: User.objects.create_user(role.value, password=PASSWORD) for role in PAGES_OF_EACH_VIEW}
        for role, user in users.items():
            set_role(user, role)
        add_first_samples()
        starts = ["/", *add_real_customer(by=users[Role.ANALYST])]
        browsers = [(browser_of(users[role]), each) for role, each in PAGES_OF_EACH_VIEW.items()]
        yield [(browser, crawl(browser, *starts, each=each)) for browser, each in browsers]
        transaction.set_rollback(True)
        starter.unlink()
