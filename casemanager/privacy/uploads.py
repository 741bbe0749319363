"""Erasing a customer from uploaded files that are not theirs alone."""

import hashlib
import io
from pathlib import PurePath

import polars as pl
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q, Sum

from casemanager.privacy.models import Erasure
from casemanager.privacy.names import Names
from casemanager.privacy.strays import delete_strays
from transactions.audit.trail import record
from transactions.formats import limits
from transactions.formats.reading import ReadError
from transactions.formats.tables import any_grid
from transactions.formats.tabular.grid import cell
from transactions.ledger import bulk
from transactions.ledger.models import Coverage, Customer, Statement
from transactions.ledger.pacing import Atomic
from transactions.statements.removal import delete_statement
from transactions.statements.uploading import preview

REWRITTEN = "An erased customer's lines were emptied, and the file saved again as CSV. Other lines keep their numbers."


def erase_from_shared_files(erasure: Erasure, customer: Customer, *, atomic: Atomic) -> None:
    """Call it while the customer's rows are still stored, since they say which lines are theirs."""
    theirs = Coverage.objects.filter(account__customer=customer)
    for statement in Statement.objects.filter(customer=None, pk__in=theirs.values("statement")):
        if statement.coverages.exclude(account__customer=customer).exists():
            while not _rewrite(statement, erasure, customer, atomic=atomic):
                statement.refresh_from_db()
        else:
            delete_statement(statement, atomic=atomic)


def discard_unread_files(names: Names, *, atomic: Atomic) -> int:
    """Discard the uploads that name the customer and were never imported, so nothing yet says whose they are."""
    stopped = Q(status=Statement.Status.WAITING) | Q(status=Statement.Status.IMPORTING, job__status="failed")
    unread = Statement.objects.filter(stopped, customer=None, coverages=None)
    doomed = [one for one in unread if names.are_in(one.filename) or _is_named_in(str(one.file.name), names)]
    for statement in doomed:
        delete_statement(statement, atomic=atomic)
    return len(doomed)


def delete_stray_files(names: Names, *, atomic: Atomic) -> None:
    """An upload that was cut off and names the customer goes at once, however recent it is."""
    delete_strays(
        atomic=atomic, is_unwanted=lambda name: name.startswith(("statements/", "cases/")) and _is_named_in(name, names)
    )


def _is_named_in(name: str, names: Names) -> bool:
    try:
        data = _read(name)
    except FileNotFoundError:
        return False
    try:
        cells = _grid(data).drop("line").unpivot()["value"].drop_nulls().unique()
    except ReadError:
        return names.are_in(data.decode(errors="replace"))
    return any(map(names.are_in, cells))


def _rewrite(statement: Statement, erasure: Erasure, customer: Customer, *, atomic: Atomic) -> bool:
    """Returns False if another erasure rewrote the file meanwhile."""
    try:
        data = _read(old_file := str(statement.file.name))
    except FileNotFoundError:
        return Statement.objects.filter(pk=statement.pk, file=old_file).exists()
    was_intact = hashlib.sha256(data).hexdigest() == statement.sha256
    grid = _grid(data)
    theirs = _their_lines(grid, statement, customer)
    if theirs.is_empty():
        return True
    data = _as_csv(grid.filter(~pl.col("line").is_in(theirs.implode())))
    new_file = default_storage.save(statement.file.field.generate_filename(statement, "statement"), ContentFile(data))
    others, gone = statement.coverages.exclude(account__customer=customer), set(theirs)
    sha256 = hashlib.sha256(data).hexdigest()
    with atomic():
        is_ours = Statement.objects.filter(pk=statement.pk, file=old_file).update(
            file=new_file,
            filename=f"{PurePath(statement.filename.removesuffix('.gz')).stem[:250]}.csv",
            format="csv",
            sha256=sha256,
            size=len(data),
            skipped=[skip for skip in statement.skipped if skip[0] not in gone],
            warnings=list(dict.fromkeys([*statement.warnings, REWRITTEN])),
            **others.aggregate(added=Sum("added"), already_there=Sum("already_there")),
        )
        if is_ours and was_intact:  # Otherwise the trail would vouch for earlier damage.
            record("statement.reseal", statement, by=erasure.by, sha256=sha256, was=statement.sha256)
        erasure.journal["files"].append(old_file if is_ours else new_file)
        erasure.note(shared_files=is_ours)
    return bool(is_ours)


def _their_lines(grid: pl.DataFrame, statement: Statement, customer: Customer) -> pl.Series:
    """Those of their rows, and any other that names them as those do. They may have been renamed since."""
    stored = pl.concat(
        [
            bulk.load(statement.transactions.filter(customer=customer), "line"),
            bulk.load(statement.sightings.filter(transaction__customer=customer), "line"),
        ]
    )
    is_stored = pl.col("line").is_in(stored["line"].implode())
    layout = preview(statement).layout
    if layout is None or "customer" not in layout.mapping:
        return grid.filter(is_stored)["line"]
    owner = cell(layout.mapping["customer"]).str.to_lowercase()
    names = [customer.name.lower(), *grid.filter(is_stored).select(owner.unique().drop_nulls()).to_series()]
    # A namesake whom the uploader could not see is another customer, with other rows.
    others = bulk.load(statement.transactions.exclude(customer=customer), "line")["line"]
    return grid.filter(is_stored | owner.is_in(names), ~pl.col("line").is_in(others.implode()))["line"]


def _as_csv(grid: pl.DataFrame) -> bytes:
    """Every record starts on the line that it had, which is what the stored rows point to."""
    lines = pl.select(line=pl.int_range(1, grid["line"][-1] + 1))
    padded = lines.join(grid, on="line", how="left", maintain_order="left").drop("line")
    padded.select(pl.all().str.replace_all(r"[\r\n]+", " ")).write_csv(text := io.BytesIO(), include_header=False)
    return text.getvalue()


def _grid(data: bytes) -> pl.DataFrame:
    return any_grid(data, max_lines=limits.EXTRACT_LINES, max_bytes=limits.EXTRACT_BYTES)


def _read(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())
