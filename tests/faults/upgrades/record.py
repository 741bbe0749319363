"""Records this release's data folder and backup, which every later release must open.

    python -m tests.faults.upgrades.record

Run it for each release, and commit what it writes. A released version's files never change.
The `-busy` recordings also hold a second customer with a decision and a fraud label, and jobs that are still queued.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

FILL = """
import django; django.setup()
from django.db import connection
from lending.cases.models import Case
from lending.cases.workflow import save_case
from casemanager.install import prepare_database
from casemanager.users.manage_users import add_user
from ml.pnn.classifier import Classifier
from ml.starter import starter_rows
from tests import factories, labelling
from transactions.learning.starter import store_starter

prepare_database()
store_starter(Classifier.fit(starter_rows(customers=3)).to_bytes())
analyst = add_user("analyst", role="analyst", password=factories.PASSWORD, by=None)
rows = labelling.pays_odd_payee("Wren Street Bakery Pty Ltd")
labelling.give(rows[:2], "RENT", by=analyst)
save_case(Case(customer=rows[0].customer, amount=2_000_000, term_months=12, rate=9), by=analyst)
factories.run_jobs()
connection.cursor().execute("VACUUM")
connection.close()
"""


def record(release):
    with tempfile.TemporaryDirectory() as folder:
        install = {"CASEMANAGER_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "casemanager.settings"}
        environment = os.environ | install | {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        subprocess.check_call([sys.executable, "-c", FILL], env=environment)
        subprocess.check_call([sys.executable, "-m", "casemanager", "backup", f"{release}.zip"], env=environment)
        with tarfile.open(f"{release}.tar.xz", "w:xz") as archive:
            for name in ("casemanager.sqlite3", "files"):
                archive.add(Path(folder) / name, name)


if __name__ == "__main__":
    record(Path(__file__).with_name(version("casemanager")))
