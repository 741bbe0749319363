"""Processor time of `ingest` on a lender's extract, beside an earlier release and a bare insert of the same rows.

python -m benchmarks.import_cost RELEASE --rows 300000 --distinct
python -m tests.servers python -m benchmarks.import_cost RELEASE --rows 300000 --distinct

RELEASE is a folder with that release's code. Start-up is left out, and the jobs that follow an import are counted.
So is PostgreSQL's own time, which needs its server on this machine, under Linux.
"""

from benchmarks import install  # isort: skip

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from django.db import connection, transaction

from benchmarks.importing import finished_rows
from core.db import bulk
from core.db.sql import execute
from transactions.ledger.models import Statement, Transaction

CODE = Path(__file__).parent.parent


def database_seconds():
    """The time of PostgreSQL's backends that have ended, and of ours."""
    if connection.vendor != "postgresql":
        return 0
    [(backend,)] = execute("SELECT pg_backend_pid()")
    own = Path(f"/proc/{backend}/stat").read_text().split()
    server = Path(f"/proc/{own[3]}/stat").read_text().split()
    return sum(map(int, own[13:15] + server[15:17])) / os.sysconf("SC_CLK_TCK")


def processor_seconds(call):
    def used():
        return sum(os.times()[:4]) + database_seconds()

    before = used()
    call()
    time.sleep(0.5)  # For its backends to end.
    return used() - before


def ingest_seconds(code, files, **variables):
    def ingest(file):
        command, environment = [sys.executable, "-m", "casemanager", "ingest", file], os.environ | variables
        subprocess.run(command, cwd=code, env=environment | {"PYTHONPATH": str(code)}, check=True, capture_output=True)

    _, start_up, whole = (processor_seconds(lambda file=file: ingest(file)) for file in files)
    return whole - start_up


def bare_insert_seconds():
    rows = finished_rows(Statement.objects.latest("pk"))

    @transaction.atomic
    def insert():
        for batch in rows.iter_slices(100_000):
            bulk.insert(Transaction, batch)
        if connection.vendor == "postgresql":
            execute("SET CONSTRAINTS ALL IMMEDIATE")
        transaction.set_rollback(True)

    return processor_seconds(insert)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--distinct", action="store_true", help="Give every row a wording of its own.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # The first file builds the install, and the second shows what a start costs.
        files = {f"{folder}/{name}.csv": rows for name, rows in (("a", 100), ("b", 100), ("c", options.rows))}
        for seed, (file, rows) in enumerate(files.items()):
            install.write_extract(file, rows, seed=seed * 1000, distinct=options.distinct)
        apart = {"CASEMANAGER_DATA_DIR": f"{folder}/data"}
        if connection.vendor == "postgresql":
            execute("CREATE DATABASE earlier_release")
            apart["DATABASE_URL"] = os.environ["DATABASE_URL"].rpartition("/")[0] + "/earlier_release"
        now, earlier = ingest_seconds(CODE, files), ingest_seconds(options.release.resolve(), files, **apart)
    bare = bare_insert_seconds()
    print(f"{options.rows:,} rows on {connection.vendor}: {now:.1f} s of processor time")
    print(f"  {now / earlier:.2f} of the earlier release's {earlier:.1f} s (target 0.5 with --distinct)")
    print(f"  {now / bare:.1f} times the {bare:.1f} s of a bare insert, which is a COPY on PostgreSQL")


if __name__ == "__main__":
    main()
