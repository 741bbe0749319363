"""Drawing a private summary, and releasing it once an admin has seen it."""

from collections.abc import Collection

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.audit.trail import record
from core.db import bulk
from core.db.batched_writes import Atomic
from core.errors import ConflictError, InputError
from ml.pools.entries import DELTA, write_pool
from transactions.learning.datasets import with_imported_rows
from transactions.learning.labelled_rows import IMPORTED_PREFIX, labelled_rows
from transactions.learning.models import Dataset, PoolDraw
from transactions.learning.pools import budget
from transactions.ledger.models import Customer


def draw_pool(
    *,
    epsilon: float,
    by: User | None,
    table: pl.DataFrame | None = None,
    request: str = "",
    atomic: Atomic = transaction.atomic,
) -> PoolDraw:
    """Summarise an enriched, labelled `table`, or else the labels of the install's real customers."""
    from ml.pools.summary import bounded_totals, private_entries  # This imports OpenDP, which pages never need.

    budget.check_affordable(epsilon)
    rows = _install_labels() if table is None else table.with_columns(customer_id=pl.lit(None, pl.Int64))
    rows = rows.filter(pl.col("category") != "")
    if rows.is_empty():
        raise InputError("There are no labelled rows to summarise. Sample customers' labels are never used.")
    totals = bounded_totals(_by_customer(rows, from_table=table is not None))
    with atomic():
        charge = budget.charge(epsilon)
        entries = private_entries(totals, epsilon=epsilon)
        draw = PoolDraw.objects.create(
            charge=charge,
            request=request,
            epsilon=epsilon,
            delta=DELTA,
            from_table=table is not None,
            entries=entries,
            created_by=by,
        )
        record("pool.draw", draw, by=by, epsilon=epsilon, delta=DELTA)
    return draw


def _install_labels() -> pl.DataFrame:
    imported = Dataset.objects.filter(origin=Dataset.Origin.IMPORTED, is_sample=False)
    return with_imported_rows(imported, labelled_rows(sample=False))


def _by_customer(rows: pl.DataFrame, *, from_table: bool) -> pl.DataFrame:
    """One customer must count once: by id where they have one, and else by name, whatever its spaces and capitals."""
    name = _folded(pl.col("customer").str.strip_prefix(IMPORTED_PREFIX))
    stored = bulk.load(Customer.objects.filter(is_sample=False).order_by("pk"), "id", "name", "trading_name")
    ids = stored.unpivot(index="id").select("id", name=_folded(pl.col("value"))).filter(pl.col("name") != "")
    ids = ids.unique("name", keep="first")
    stored_id = pl.coalesce("customer_id", name.replace_strict(ids["name"], ids["id"], default=None))
    rows = rows.with_columns(customer=pl.coalesce("id " + stored_id.cast(pl.String), name))
    if rows["customer"].n_unique() < 2:
        hint = " A table needs a customer column." if from_table else ""
        raise InputError(f"The labels are all one customer's, so none can be shared.{hint}")
    return rows


def _folded(names: pl.Expr) -> pl.Expr:
    return names.str.to_lowercase().str.replace_all(r"\s", "")


@transaction.atomic
def release_draw(draw: PoolDraw, *, without: Collection[int] = (), by: User | None) -> None:
    """Fix the draw for good, less the entries at the positions in `without`."""
    draw.entries = [entry for place, entry in enumerate(draw.entries) if place not in without]
    draw.released_at = timezone.now()
    waiting = PoolDraw.objects.filter(pk=draw.pk, released_at=None)
    if not waiting.update(entries=draw.entries, released_at=draw.released_at):
        raise ConflictError(f"{draw} has already been released, so it was not changed.")
    record("pool.release", draw, by=by, entries=len(draw.entries))


def pool_file(draw: PoolDraw) -> bytes:
    if draw.released_at is None:
        raise InputError(f"{draw} has not been released. Read it, and release it first.")
    return write_pool(draw.entries, epsilon=draw.epsilon, delta=draw.delta)
