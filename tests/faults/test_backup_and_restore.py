"""Backups of a whole install, between SQLite and PostgreSQL and back."""

from pathlib import Path

import pytest
from knox.crypto import hash_token

from tests import servers
from tests.faults import work
from tests.site import Site

ADD_SAMPLES = """
from tests.factories import add_first_samples
from tests.factories import import_rows, make_customer, run_jobs
from transactions.ledger.models import Customer
add_first_samples()
awkward = ('"a", b', "\\\\.", "\\\\N", "NULL", "")
import_rows(make_customer("Café 'N'"), [("2026-01-05", "1.00", text) for text in awkward])
run_jobs()
make_customer("Deleted").delete()
"""
# Each table's digest, by way of the ORM rather than of the backup's own code.
DIGESTS = """
import hashlib, json
from django.apps import apps
from transactions.ledger.models import Transaction
from transactions.ledger.search import containing
text = lambda value: bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
for table in apps.get_models(include_auto_created=True):
    rows = table._base_manager.all()
    rows = rows.exclude(action="backup.restore") if table._meta.label == "audit.Entry" else rows
    values = sorted(json.dumps(row, default=text, sort_keys=True) for row in rows.values_list())
    print(table._meta.label, len(values), hashlib.sha256(str(values).encode()).hexdigest())
print("found", Transaction.objects.filter(containing("transfer")).count())
"""
NEXT_CUSTOMER = """
from transactions.ledger.models import Customer
print(Customer.objects.create(name="Next").pk - Customer.objects.exclude(name="Next").latest("pk").pk)
"""


def moved(site, folder, **environment):
    """Back `site` up, and make it the install that is restored from that, in a new data folder."""
    for command in ("backup", "restore"):
        done = site.command(command, site.folder / "backup.zip")
        assert done.returncode == 0, done.stderr
        site.environment |= {"CASEMANAGER_DATA_DIR": str(folder), "DATABASE_URL": ""} | environment
    return site


@pytest.fixture(scope="module")
def postgres():
    with servers.Postgres() as server:
        yield server


def test_an_install_moves_to_postgresql_and_back_unchanged(tmp_path, small_model, postgres):
    site = Site(tmp_path, small_model, {})
    site.python(ADD_SAMPLES)
    before = site.python(DIGESTS).splitlines()
    assert moved(site, tmp_path / "second", DATABASE_URL=postgres.url).python(DIGESTS).splitlines() == before
    assert moved(site, tmp_path / "third").python(DIGESTS).splitlines() == before
    assert site.command("verify").returncode == 0
    assert int(site.python(NEXT_CUSTOMER)) == 2


def test_a_backup_taken_during_an_import_restores_to_a_site_that_finishes_it(tmp_path, small_model):
    site = Site(tmp_path, small_model, {})
    site.start()
    try:
        work.wait_until_running(site, statement := work.send(site, 3 * work.LARGE))
        assert site.command("backup", tmp_path / "backup.zip").returncode == 0
    finally:
        site.stop()
    site.environment["CASEMANAGER_DATA_DIR"] = str(tmp_path / "restored")
    (tmp_path / "restored").mkdir()
    (tmp_path / "restored" / "revoked-tokens").write_text(hash_token(site.tokens["auditor"]))
    assert site.command("restore", tmp_path / "backup.zip").returncode == 0
    site.start()
    try:
        work.assert_whole(site, statement, 3 * work.LARGE)
        with site.api("auditor") as revoked_since:
            assert revoked_since.get("customers/").status_code == 401
    finally:
        site.stop()


BEFORE_THE_BACKUP = """
from django.contrib.auth.models import User
from tests.factories import make_customer
from transactions.ledger.customers import assign
assign(make_customer(), User.objects.filter(username="bookkeeper"), by=None)
"""
TAKE_ACCESS_AWAY = """
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib.auth.models import User
from casemanager.users import manage_users, two_step
from transactions.ledger.customers import assign
from transactions.ledger.models import Customer
admin, analyst, auditor, bookkeeper = map(manage_users.user_named, ("admin", "analyst", "auditor", "bookkeeper"))
manage_users.change_user(auditor, role="auditor", email="", is_active=False, by=admin)
manage_users.change_user(analyst, role="bookkeeper", email="new@example.com", is_active=True, by=admin)
TOTP.activate(bookkeeper, "A" * 32)
manage_users.reset_password(bookkeeper, by=admin)
assign(Customer.objects.get(), [], by=admin)
two_step.set_required_roles(["admin"], by=admin)
"""
ACCESS = """
from casemanager.users import manage_users, passwords, two_step
print(two_step.required_roles())
for user in manage_users.listed_users().order_by("pk"):
    print(user, user.is_active, user.password, user.email, list(user.groups.all()), user.has_two_step)
    print(passwords.has_temporary_password(user), user.assigned_customers.count())
"""


@pytest.mark.parametrize("lost", ["access", "casemanager.sqlite3*"])
def test_a_restore_gives_nobody_their_access_back(lost, tmp_path, small_model):
    """Either the database that is replaced or the data folder's records are enough."""
    site = Site(tmp_path, small_model, {})
    site.python(BEFORE_THE_BACKUP)
    assert site.command("backup", tmp_path / "backup.zip").returncode == 0
    site.python(TAKE_ACCESS_AWAY)
    expected = site.python(ACCESS)
    paths = list(Path(site.environment["CASEMANAGER_DATA_DIR"]).glob(lost))
    assert paths
    for path in paths:
        path.rename(tmp_path / f"lost-{path.name}")
    for _ in range(2):
        assert "analyst" in site.command("restore", "--yes", tmp_path / "backup.zip").stderr
        assert site.python(ACCESS) == expected
    assert site.command("verify").returncode == 0


MAKE_A_LINK = """
from django.contrib.auth.models import User
from lending.cases import workflow
from lending.intake.send_links import send_request
from tests.factories import make_customer
workflow.store_case(case := workflow.usual_case(make_customer()), by=(analyst := User.objects.get(username="analyst")))
for _ in range(2):
    print(send_request(case, contact=None, wait=False, by=analyst)[1].split("/")[-2])
"""
REVOKE_THE_FIRST = """
from lending.intake.links import revoke_link
from lending.intake.models import ApplicantLink
revoke_link(link := ApplicantLink.objects.earliest("pk"), by=link.by)
"""


def test_a_restore_does_not_revive_an_applicants_revoked_link(tmp_path, small_model):
    site = Site(tmp_path, small_model, {})
    tokens = site.python(MAKE_A_LINK).split()
    assert site.command("backup", tmp_path / "backup.zip").returncode == 0
    site.python(REVOKE_THE_FIRST)
    assert site.command("restore", tmp_path / "backup.zip", "--yes").returncode == 0
    works = "import sys; from lending.intake.links import find_link; print(*(bool(find_link(t)) for t in sys.argv[1:]))"
    assert site.python(works, *tokens).split() == ["False", "True"]
