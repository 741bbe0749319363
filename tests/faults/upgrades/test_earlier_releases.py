import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import pytest

from transactions.formats.readers import read

HERE = Path(__file__).parent
OPEN_IT_WHOLE = """
import django; django.setup()
import hashlib
from django.apps import apps
from django.test import Client
from casemanager.install import prepare
from core.jobs.models import Job
from core.jobs.registry import registered_tasks
from lending.cases.models import Decision
from lending.cases.replays import replay
from ml.starter import simulated_examples
from transactions.learning.live import classifier_of
from lending.policy.models import PolicyVersion
from tests import factories, labelling
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Customer, Statement

prepare()
factories.run_jobs()
assert {job.name for job in Job.objects.all()} <= registered_tasks().keys()
assert all(replay(decision).matches for decision in Decision.objects.all())
assert PolicyVersion.objects.in_force().policy.deduct_all_drawings
for table in apps.get_models():
    list(table._base_manager.all())
client = Client(SERVER_NAME="localhost")
assert client.post("/accounts/login/", {"login": "analyst", "password": factories.PASSWORD}).status_code == 302
rows = client.get("/api/v1/transactions/", {"q": "zorblat"}).json()["results"]
assert len(rows) == 8 and [row["category"] for row in rows if row["source"] == "person"] == ["RENT", "RENT"]
for page in ("/", "/review/", "/cases/1/", "/models/", f"/transactions/{rows[-1]['id']}/why/"):
    assert client.get(page).status_code == 200, page
decided = client.get("/api/v1/reports/approvals/").json()["total"]["figures"]["decided"]["value"]
assert decided == Decision.objects.in_force().count()
upload = client.get("/statements/1/file/").getvalue()
assert hashlib.sha256(upload).hexdigest() == Statement.objects.get(pk=1).sha256
(row,) = factories.import_rows(Customer.objects.get(pk=1), [("2026-12-15", "-81.00", labelling.ODD_PAYEE)])
assert (row.category_id, row.model_version_id) == ("RENT", 1)
old, new = ModelVersion.objects.classifiers().order_by("pk")
assert (old.status, new.status, new.is_starter) == ("live", "candidate", True)
quoted = [label for label in classifier_of(old).label_ids.tolist() if label < 0]
# The recorded starters are cut down to three businesses, of which two have the ids that the whole one gave them.
assert len(simulated_examples(quoted)) > len(quoted) / 2
"""


@pytest.fixture
def run(tmp_path):
    install = {"CASEMANAGER_DATA_DIR": str(tmp_path / "data"), "DJANGO_SETTINGS_MODULE": "casemanager.settings"}

    def python(*arguments, status=0):
        options = {"env": os.environ | install, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run([sys.executable, *arguments], **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr

    return python


@pytest.mark.parametrize("recorded", [*HERE.glob("*.tar.xz"), *HERE.glob("*.zip")], ids=lambda path: path.name)
def test_a_recorded_data_folder_or_backup_opens_whole(recorded, run, tmp_path):
    if recorded.suffix == ".zip":
        run("-m", "casemanager", "restore", recorded)
    else:
        with tarfile.open(recorded) as archive:
            archive.extractall(tmp_path / "data")
    run("-c", OPEN_IT_WHOLE)
    run("-m", "casemanager", "verify")


def test_a_remembered_layout_goes_to_the_account_whose_file_was_confirmed(run, tmp_path):
    with tarfile.open(HERE / "0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data" / "casemanager.sqlite3", isolation_level=None)) as database:
        [(name,)] = database.execute("SELECT file FROM ledger_statement WHERE id = 1")
        layout = read(next((tmp_path / "data").rglob(Path(name).name)).read_bytes()).layout
        for signature in (layout.signature, "of no stored file"):
            values = signature, json.dumps(layout.mapping)
            database.execute("INSERT INTO statements_rememberedlayout (signature, mapping) VALUES (?, ?)", values)
        database.execute(
            "INSERT INTO audit_entry (at, action, subject, details, signature, seal) "
            "VALUES ('2026-01-01', 'statement.confirm', 'statement:1', '{}', '', '')"
        )
        run("-c", "import django; django.setup()\nfrom casemanager.install import prepare_database\nprepare_database()")
        [(account,)] = database.execute("SELECT account_id FROM ledger_coverage WHERE statement_id = 1")
        remembered = database.execute("SELECT account_id, signature FROM statements_accountlayout").fetchall()
    assert remembered == [(account, layout.signature)]


def test_a_restore_that_is_not_confirmed_or_fails_half_way_changes_nothing(run, tmp_path):
    backup = HERE / f"{version('casemanager')}.zip"
    run("-m", "casemanager", "restore", backup)
    assert "will be replaced" in run("-m", "casemanager", "restore", backup, status=1)
    with ZipFile(backup) as whole, ZipFile(tmp_path / "short.zip", "w") as short:
        for name in whole.namelist():
            if "ledger.transaction/" not in name:
                short.writestr(name, whole.read(name))
    assert "nothing was changed" in run("-m", "casemanager", "restore", "--yes", tmp_path / "short.zip", status=1)
    run("-c", OPEN_IT_WHOLE)
