"""An install of simulated rows for benchmarks to work on. Import this module before anything that needs Django.

Its data folder is CASEMANAGER_DATA_DIR where that is set, so that one large install can serve several benchmarks, and
otherwise a temporary one. DATABASE_URL chooses PostgreSQL. Never point either at real data.

    python -m benchmarks.install 2000000
"""

import atexit
import os
import shutil
import sys
import tempfile
from datetime import date
from pathlib import Path

import django
import polars as pl

if "CASEMANAGER_DATA_DIR" not in os.environ:
    os.environ["CASEMANAGER_DATA_DIR"] = tempfile.mkdtemp(prefix="casemanager-benchmark-")
    atexit.register(shutil.rmtree, os.environ["CASEMANAGER_DATA_DIR"], ignore_errors=True)
os.environ["DJANGO_SETTINGS_MODULE"] = "casemanager.settings"
django.setup()

from django.contrib.auth.models import User
from django.test import Client

from casemanager.install import prepare
from casemanager.users.manage_users import add_user, random_password
from core.access.roles import Role
from core.money import text_column
from ml.simulator.simulate import simulate
from transactions.imports.ingest import ingest
from transactions.ledger.models import Customer, Transaction

END = date(2026, 12, 31)
CUSTOMERS_AT_ONCE = 100
SYLLABLES = ["BA", "DE", "FI", "GO", "KU", "LA", "ME", "NI", "PO", "RU"]
ASSIGNED_CUSTOMERS = 30


def write_extract(path, rows, *, seed=1, distinct=False):
    """A lender's extract, in which no business is a copy of another. If `distinct`, no two rows share a wording."""
    with Path(path).open("wb") as file:
        done = 0
        while done < rows:
            customers = min(CUSTOMERS_AT_ONCE, (rows - done) // 1500 + 1)
            batch = simulate(customers=customers, seed=seed + done, end=END).rows.head(rows - done)
            batch.select(
                pl.format("{} {}-{}", "customer", pl.lit(seed), pl.lit(done)),
                *("industry", "bank", "account", "date"),
                text_column(pl.col("amount")),
                with_word_of_its_own(seed + done) if distinct else "description",
                text_column(pl.col("balance")),
            ).write_csv(file, include_header=not done)
            done += len(batch)


def with_word_of_its_own(first):
    """The description, with a made-up word in place of the other party's first one, or else at its end."""
    word = (pl.int_range(pl.len()) + first).cast(pl.String).str.replace_many(list("0123456789"), SYLLABLES)
    text, name = pl.col("description").str.to_uppercase(), pl.col("party").str.to_uppercase().str.extract(r"^(\w{3,})")
    renamed = pl.when(text.str.contains(name, literal=True)).then(text.str.split(name).list.join(word))
    return pl.coalesce(renamed, text + " " + word).alias("description")


def build(rows):
    """Import simulated rows until the install holds at least `rows`."""
    prepare()
    if (stored := Transaction.objects.count()) >= rows:
        return
    with tempfile.NamedTemporaryFile() as file:
        write_extract(file.name, rows - stored, seed=stored + 1)
        ingest(file, "extract.csv")


def user(role, number=1):
    name = f"benchmark-{role}-{number}"
    return User.objects.filter(username=name).first() or add_user(
        name, role=Role(role), password=random_password(), by=None
    )


def client(role):
    """A logged-in client that calls the site in this process."""
    if role == Role.BOOKKEEPER:
        user(role).assigned_customers.set(Customer.objects.order_by("pk")[:ASSIGNED_CUSTOMERS])
    logged_in = Client(SERVER_NAME="localhost")
    logged_in.force_login(user(role))
    return logged_in


if __name__ == "__main__":
    build(int(sys.argv[1]))
