"""Erasing a customer from uploaded files that are not theirs alone."""

from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO

import polars as pl
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet, Sum

from casemanager.privacy.integrity import checksum_of
from casemanager.privacy.models import Erasure
from core.audit.trail import record
from core.db import bulk
from core.db.batched_writes import Atomic
from transactions.formats.encoding import UnknownEncodingError
from transactions.formats.parts import grids_in_parts
from transactions.formats.reading import ReadError
from transactions.formats.tabular.grid import cell
from transactions.imports.read_uploads import UploadReader
from transactions.imports.removal import delete_statement
from transactions.ledger.models import Coverage, Customer, Statement

REWRITTEN = "An erased customer's lines were emptied, and the file saved again as CSV. Other lines keep their numbers."


def erase_from_shared_files(erasure: Erasure, customer: Customer, *, rewritten: set[int], atomic: Atomic) -> None:
    """Remove the customer's lines from uploads that also hold other customers.

    Call it before their rows are deleted, since the rows identify the lines. `rewritten` is shared by a job's erasures,
    so each file is rewritten once. The last erasure deletes a file that holds nobody else.
    """
    together = Erasure.objects.filter(job=erasure.job_id) if erasure.job_id else Erasure.objects.filter(pk=erasure.pk)
    leaving = Customer.objects.filter(pk__in=together.values("customer_id"))
    theirs = Coverage.objects.filter(account__customer=customer)
    for statement in Statement.objects.filter(customer=None, pk__in=theirs.values("statement")):
        if not statement.coverages.exclude(account__customer=customer).exists():
            delete_statement(statement, atomic=atomic)
        elif statement.pk not in rewritten and statement.coverages.exclude(account__customer__in=leaving).exists():
            while not _rewrite(statement, erasure, leaving, atomic=atomic):
                statement.refresh_from_db()
            rewritten.add(statement.pk)


def _rewrite(statement: Statement, erasure: Erasure, leaving: QuerySet[Customer], *, atomic: Atomic) -> bool:
    """Returns False if another erasure rewrote the file meanwhile."""
    old_file = str(statement.file.name)
    unchanged = Statement.objects.filter(pk=statement.pk, file=old_file)
    try:
        was_intact = checksum_of(old_file) == statement.sha256
    except FileNotFoundError:
        return unchanged.exists()
    with default_storage.open(old_file) as file, TemporaryFile() as rewritten:
        try:
            theirs = _their_lines(file, statement, leaving)
        except ReadError as error:
            if was_intact and not isinstance(error, UnknownEncodingError):  # Release 0.1.0 stored such files.
                raise
            default_storage.delete(old_file)  # It cannot be edited, and may still contain the customer.
            return True
        if theirs.is_empty():
            return True
        _write_without(theirs, file, rewritten)
        size, name = rewritten.tell(), statement.file.field.generate_filename(statement, "statement")
        new_file = default_storage.save(name, File(rewritten))
    others = statement.coverages.exclude(account__customer__in=leaving)
    gone = set(theirs.filter(theirs.is_in([line for line, *_ in statement.skipped])))
    sha256 = checksum_of(new_file)
    with atomic():
        is_ours = unchanged.update(
            file=new_file,
            filename=f"{PurePath(statement.filename.removesuffix('.gz')).stem[:250]}.csv",
            format="csv",
            sha256=sha256,
            size=size,
            skipped=[skip for skip in statement.skipped if skip[0] not in gone],
            warnings=list(dict.fromkeys([*statement.warnings, REWRITTEN])),
            **others.aggregate(added=Sum("added"), already_there=Sum("already_there")),
        )
        if is_ours and was_intact:  # Otherwise the trail would vouch for earlier damage.
            record("statement.reseal", statement, by=erasure.by, sha256=sha256, was=statement.sha256)
        erasure.journal["files"].append(old_file if is_ours else new_file)
        erasure.save_progress(shared_files=is_ours)
    return bool(is_ours)


def _their_lines(file: IO[bytes], statement: Statement, leaving: QuerySet[Customer]) -> pl.Series:
    """The line numbers of the customers' stored rows, and of other lines with the same name in the customer column.

    The names come from the file too, since a customer may have been renamed after the import.
    """
    stored = pl.concat(
        [
            bulk.load(statement.transactions.filter(customer__in=leaving), "line"),
            bulk.load(statement.sightings.filter(transaction__customer__in=leaving), "line"),
            bulk.load(statement.set_aside.filter(account__customer__in=leaving), "line"),
        ]
    )
    is_stored = pl.col("line").is_in(stored["line"].implode())
    layout = UploadReader(statement, file).first_part(mapping=statement.options.get("columns")).layout
    column = layout.mapping.get("customer") if layout else None
    owner = pl.lit(None, pl.String) if column is None else cell(column).str.to_lowercase()
    owners = pl.concat(grid.select("line", owner=owner.cast(pl.Categorical)) for grid in grids_in_parts(file))
    names = [*(customer.name.lower() for customer in leaving), *owners.filter(is_stored)["owner"].drop_nulls().unique()]
    named = owners.filter(pl.col("owner").is_in(names), ~is_stored)["line"]
    # A namesake whom the uploader could not see is another customer, with other rows.
    others = bulk.load_where_in(statement.transactions.exclude(customer__in=leaving), "line", named.to_list(), "line")
    return pl.concat([owners.filter(is_stored)["line"], named.filter(~named.is_in(others["line"].implode()))])


def _write_without(lines: pl.Series, file: IO[bytes], csv: IO[bytes]) -> None:
    """Write the file as CSV with `lines` blanked. Other lines keep their numbers, which stored rows refer to."""
    written = 0
    for grid in grids_in_parts(file):
        if len(kept := grid.filter(~pl.col("line").is_in(lines.implode()))):
            every_line = pl.select(line=pl.int_range(written + 1, kept["line"][-1] + 1))
            written += len(every_line)
            padded = every_line.join(kept, on="line", how="left", maintain_order="left").drop("line")
            csv.write(padded.select(pl.all().str.replace_all(r"[\r\n]+", " ")).write_csv(include_header=False).encode())
