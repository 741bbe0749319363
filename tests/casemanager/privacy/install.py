"""Two customers who have been through most of the product, and a search for what is left of one."""

import io
import subprocess
from decimal import Decimal
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection

from casemanager.privacy.models import Retention
from lending.cases import decisions, workflow
from lending.cases.models import Case, Decision
from transactions.imports.ingest import ingest
from transactions.ledger.models import Customer

GONE, STAYS = "Quokka & Zephyr Cyclery Pty Ltd", "Harbour Lane Florist"
SOLE_PAYER = "Vexmoor Tandems"
TRACES = ("quokka", "zephyr", "vexmoor", "ondine")
EXTRACT = f"""Customer,Date,Amount,Description,Branch
{GONE},2026-03-02,1200.00,TRANSFER FROM VEXMOOR TANDEMS INV 17,North
{STAYS},2026-03-02,340.00,TRANSFER FROM PELICAN EVENTS,South
{GONE},2026-03-09,-55.10,"BUNNINGS WAREHOUSE
FOR QUOKKA",North

{STAYS},2026-03-10,-81.00,"BUNNINGS WAREHOUSE, AISLE 4",South
{GONE.upper()},2026-03-16,900.00,TRANSFER FROM VEXMOOR TANDEMS INV 18,North
{STAYS},2026-03-17,210.00,TRANSFER FROM PELICAN EVENTS,South
"""


def import_extract(data=None, filename="Quokka and Zephyr Cyclery + others.csv"):
    """The statement, the customer who will be erased, and the one who will stay."""
    statement = ingest(io.BytesIO(data or EXTRACT.encode()), filename).statement
    return statement, Customer.objects.get(name__iexact=GONE), Customer.objects.get(name=STAYS)


def decide(customer, *, by):
    case = Case(customer=customer, amount=5000_00, term_months=12, rate=Decimal(10))
    workflow.save_case(case, by=by)
    return decisions.decide(Decision(case=case, verdict="decline", reason="Too little history."), by=by)


def keep_decisions(years):
    Retention(pk=1, decision_years=years).save()


def traces(words=TRACES):
    """Where any of `words` is found: in a file's bytes, a SQLite file's bytes, or a table's rows."""
    files = [path for path in Path(settings.DATA_DIR).rglob("*") if path.is_file()]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        files += database.parent.glob(f"{database.name}*")
    held = {path.name: _bytes_of(path) for path in files}
    held |= {table._meta.label: str(list(table._base_manager.values_list())).encode() for table in apps.get_models()}
    return {(place, word) for place, data in held.items() for word in words if word.encode() in data.lower()}


def _bytes_of(path):
    # Closing a file drops every lock that this process holds on it, including SQLite's own.
    return subprocess.run(["cat", path], capture_output=True, check=True).stdout
