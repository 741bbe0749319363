"""Records what a person's change overwrote, and puts it back. Labels and fraud labels keep a history of their own."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Model, Q, QuerySet

from lending.cases.models import Case, RecordedEdit


def record_change(instance: Model, *, by: User | None, fields: Collection[str] = (), **scope: Any) -> None:
    """Record how `instance` differs from its stored row, in `fields` or else in any. Call it before saving.

    `scope` is the `customer_id` or `case` that the change bears on.
    """
    stored = type(instance)._base_manager.filter(pk=instance.pk).values(*fields).first() or {}
    if before := {name: value for name, value in stored.items() if value != getattr(instance, name)}:
        record_edit(RecordedEdit.Kind.CHANGED, instance, before, by=by, **scope)


def record_deletion(rows: QuerySet[Any], *, by: User, **scope: Any) -> None:
    """Record those of `rows` that other people made. Call it before deleting them."""
    for values in rows.exclude(by=by).values():
        record_edit(RecordedEdit.Kind.DELETED, rows.model(pk=values["id"]), values, by=by, **scope)


def record_edit(
    kind: RecordedEdit.Kind, instance: Model, before: dict[str, Any], *, by: User | None, **scope: Any
) -> None:
    if by:
        RecordedEdit.objects.create(
            kind=kind, table=instance._meta.label, row=instance.pk, before=before, by=by, **scope
        )


def edits_of(case: Case, table: type[Model], kind: RecordedEdit.Kind) -> QuerySet[RecordedEdit]:
    """Everybody's edits to `table` that bear on the case, newest first."""
    bearing = Q(case=case) | Q(Q(customer=None) | Q(customer=case.customer_id), case=None)
    return RecordedEdit.objects.filter(bearing, table=table._meta.label, kind=kind).order_by("-pk")


def revert_changes(case: Case, table: type[Model], user: User) -> bool:
    """Give each field that `user` changed the last value that somebody else gave it. Return whether there was any."""
    changes = edits_of(case, table, RecordedEdit.Kind.CHANGED)
    reverted: dict[int | None, dict[str, Any]] = {}
    settled: set[tuple[int | None, str]] = set()
    for edit in changes.filter(row__in=changes.filter(by=user).values("row")):
        for name, value in edit.before.items():
            if edit.by_id != user.pk:
                settled.add((edit.row, name))
            elif (edit.row, name) not in settled:
                reverted.setdefault(edit.row, {})[name] = value
    return sum(table._base_manager.filter(pk=row).update(**values) for row, values in reverted.items()) > 0


def revert_deletions(case: Case, table: type[Model], user: User) -> bool:
    """Bring back the rows that `user` deleted, unless another has taken their place. Return whether there was any."""
    rows = [table(**edit.before) for edit in edits_of(case, table, RecordedEdit.Kind.DELETED).filter(by=user)]
    return bool(table._base_manager.bulk_create(rows, ignore_conflicts=True))
