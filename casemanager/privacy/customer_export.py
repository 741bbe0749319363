"""Exports all of a customer's data as a zip file: a CSV file for each table, plus their uploads and documents."""

import shutil
import tempfile
from contextlib import suppress
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.contrib.auth.models import User
from django.db import models
from django.db.models import QuerySet
from django.db.models.functions import Cast
from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils.text import get_valid_filename

from casemanager.privacy.inventory import owned_tables
from core.audit.models import Entry
from core.audit.trail import record, subject_key
from core.notifications.models import Notice
from core.web.exports import Export
from lending.cases.models import Document
from lending.intake.models import AccessCode, ApplicantLink
from transactions.alerts.models import Alert
from transactions.enrichment.models import CheckDocument
from transactions.learning.datasets import parts_of
from transactions.learning.models import DatasetPart
from transactions.ledger.models import Counterparty, Customer

AMOUNTS = {"amount", "amount_min", "amount_max", "balance", "opening", "closing", "fees", "further_amount", "doubt"}
# The export may go to the customer, who learns that an alert was raised but not how to avoid the next.
WITHHELD: dict[type[models.Model], set[str]] = {
    ApplicantLink: {"token_hash"},
    AccessCode: {"code_hash"},
    Alert: {"rule_names", "rules", "features"},
}
NAMED_BY = {User: "username", Counterparty: "name"}


def export_customer(customer: Customer, *, by: User) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115  # The response closes it.
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", render_to_string("privacy/export_readme.txt", {"customer": customer}))
        for rows in _querysets_of(customer):
            if rows.exists():
                _write_table(archive, rows.order_by("pk"))
        _write_files(archive, customer)
    record("export", customer, by=by, what="all on a customer", format="zip")
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"customer-{customer.pk}.zip")


def _querysets_of(customer: Customer) -> list[QuerySet[Any]]:
    tables = {table: table._base_manager.filter(**{lookup: customer.pk}) for table, lookup in owned_tables().items()}
    notices = Notice.objects.about(lambda table: tables.get(table, table._base_manager.none()))
    things = [customer, *customer.accounts.all(), *customer.statements.all(), *customer.cases.all()]
    tables |= {DatasetPart: parts_of(customer), Entry: Entry.objects.filter(subject__in=list(map(subject_key, things)))}
    return [*tables.values(), notices]


def _write_table(archive: ZipFile, rows: QuerySet[Any]) -> None:
    table, columns = rows.model._meta, {}
    for field in table.concrete_fields:
        if field.name in WITHHELD.get(rows.model, ()):
            continue
        if isinstance(field, models.BinaryField):
            if rows.model is not CheckDocument:  # Those have names, and are written with the other documents.
                for pk, parquet in rows.values_list("pk", field.name).iterator(chunk_size=1):
                    archive.writestr(f"frozen/{table.db_table}-{pk}.parquet", bytes(parquet))
        elif isinstance(field, models.JSONField):
            rows = rows.annotate(**{f"{field.name}_json": Cast(field.name, models.TextField())})
            columns[field.name] = f"{field.name}_json"
        elif field.related_model in NAMED_BY:
            columns[field.name] = f"{field.name}__{NAMED_BY[field.related_model]}"
        elif not isinstance(field, models.FileField):
            columns[field.name] = field.attname
    response = Export(table.db_table, columns, amounts=AMOUNTS).response(rows, "csv")
    with archive.open(f"tables/{table.db_table}.csv", "w", force_zip64=True) as csv:
        csv.writelines(response)


def _write_files(archive: ZipFile, customer: Customer) -> None:
    """Add the customer's files. Files shared with other customers are left out: their rows are in the tables."""

    def member(folder: str, pk: int, name: str) -> IO[bytes]:
        return archive.open(f"{folder}/{get_valid_filename(f'{pk}-{name}')}", "w", force_zip64=True)

    documents = Document.objects.filter(case__customer=customer)
    kept = customer.kept_files.all()
    for folder, uploads in (("statements", customer.statements.all()), ("documents", documents), ("kept", kept)):
        for upload in uploads:
            with (
                suppress(FileNotFoundError),
                upload.file.open("rb") as source,
                member(folder, upload.pk, upload.filename) as target,
            ):
                shutil.copyfileobj(source, target)
    for report in CheckDocument.objects.filter(of_check__customer=customer).iterator(chunk_size=1):
        with member("checks", report.pk, str(report)) as target:
            target.write(report.content)
