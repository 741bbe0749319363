"""Adding, renaming, merging and retiring categories. Codes are never deleted, because old labels refer to them."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.audit.models import Entry
from core.audit.trail import record
from core.db import bulk
from core.errors import ConflictError, InputError
from core.jobs.models import Job
from core.text import compact
from transactions.ledger.models import Category, Split
from transactions.review import tasks
from transactions.review.models import Merge, Rule, SpotCheck

EDITABLE = ("name", "role", "description")


@transaction.atomic
def save_category(category: Category, *, by: User) -> Category:
    """Create or update a category. The model can predict a new one for a customer as soon as it has a label."""
    if category._state.adding:
        category.code = category.code.upper().replace("-", "_")
        _refuse_duplicate(category, Category.objects.all())
        category.save(force_insert=True)
        record("category.add", category, by=by, name=category.name)
        return category
    _refuse_duplicate(category, Category.objects.exclude(pk=category.pk))
    old = Category.objects.select_for_update().values(*EDITABLE).get(pk=category.pk)
    category.save(update_fields=EDITABLE)
    if changes := {name: [was, getattr(category, name)] for name, was in old.items() if was != getattr(category, name)}:
        record("category.change", category, by=by, changes=changes)
    return category


@transaction.atomic
def merge(category: Category, *, into: Category, by: User) -> Job:
    """Merge `category` into `into`, and return the job that moves its rows. `restore` reverses this."""
    category, into = _lock_active(category), _lock_active(into)
    _refuse_while_moving(category)
    if category == into:
        raise InputError("A category cannot be merged into itself.")
    if into.direction not in (category.direction, Category.Direction.EITHER):
        raise InputError(f"“{into}” is for {into.get_direction_display().lower()}, so it cannot take these rows.")
    Merge.objects.create(
        category=category,
        role=category.role,
        absorbed=_ids(Category.objects.filter(merged_into=category)),
        rules=_ids(Rule.objects.filter(category=category)),
        parts=_ids(Split.objects.filter(category=category)),
        spot_checks=_ids(SpotCheck.objects.filter(accepted=category)),
    )
    merged = Category.objects.filter(pk=category.pk) | Category.objects.filter(merged_into=category)
    merged.update(is_retired=True, merged_into=into, role=into.role)
    Rule.objects.filter(category=category).update(category=into)
    record("category.merge", category, by=by, into=into.code, into_name=into.name)
    return tasks.move_rows_out_of_category.enqueue(by=by, category=category.code)


@transaction.atomic
def retire(category: Category, *, by: User) -> Job:
    """Retire a category and disable its rules. Labelled rows keep it, and the returned job reclassifies the rest."""
    category = _lock_active(category)
    others = Category.objects.exclude(pk=category.pk)
    if not (others.for_amount(1).exists() and others.for_amount(-1).exists()):
        raise InputError("Money in and money out each need at least one category.")
    Category.objects.filter(pk=category.pk).update(is_retired=True)
    rules = Rule.objects.filter(category=category, is_active=True).update(is_active=False)
    record("category.retire", category, by=by, rules=rules)
    return tasks.move_rows_out_of_category.enqueue(by=by, category=category.code)


@transaction.atomic
def restore(category: Category, *, by: User) -> Job | None:
    """Reactivate a category. If it was merged, reverse the merge and return the job that moves its rows back."""
    category = Category.objects.select_for_update().get(pk=category.pk)
    if not category.is_retired:
        raise InputError(f"“{category}” is in use, so there is nothing to restore.")
    Category.objects.filter(pk=category.pk).update(is_retired=False, merged_into=None)
    record("category.restore", category, by=by)
    if category.merged_into_id is None:
        return None
    _refuse_while_moving(category)
    _unmerge(category.merge, out_of=category.merged_into_id)
    return tasks.move_rows_back_to_category.enqueue(by=by, category=category.code, out_of=category.merged_into_id)


def history_of(category: Category) -> QuerySet[Entry]:
    actions = [f"category.{verb}" for verb in ("add", "change", "merge", "retire", "restore")]
    return (
        Entry.objects.filter(action__in=actions, subject=f"category:{category.pk}")
        .select_related("user")
        .order_by("-pk")
    )


def _unmerge(merged: Merge, *, out_of: str) -> None:
    """Move back what the merge moved, except anything that has been changed again since."""
    code = merged.category_id
    Category.objects.filter(pk__in=merged.absorbed, merged_into=out_of).update(merged_into=code, role=merged.role)
    Category.objects.filter(pk=code).update(role=merged.role)
    moved: list[tuple[QuerySet[Any], str, list[int]]] = [
        (Rule.objects.filter(category=out_of), "category", merged.rules),
        (Split.objects.filter(category=out_of), "category", merged.parts),
        (SpotCheck.objects.filter(accepted=out_of), "accepted", merged.spot_checks),
    ]
    for queryset, field, ids in moved:
        queryset.filter(pk__in=bulk.id_list(ids)).update(**{field: code})
    merged.delete()


def _ids(queryset: QuerySet[Any]) -> list[Any]:
    return list(queryset.values_list("pk", flat=True))


def _refuse_while_moving(category: Category) -> None:
    names = [tasks.move_rows_out_of_category.name, tasks.move_rows_back_to_category.name]
    if Job.objects.unfinished().filter(name__in=names, arguments__category=category.code).exists():
        raise ConflictError(f"The rows of “{category}” are still being moved. Try again when that job is done.")


def _lock_active(category: Category) -> Category:
    category = Category.objects.select_for_update().get(pk=category.pk)
    if category.is_retired:
        raise InputError(f"“{category}” has been retired.")
    return category


def _refuse_duplicate(category: Category, others: QuerySet[Category]) -> None:
    """Files name categories by code or by name, in any letter case, so no two may be spelled alike."""
    spellings = {compact(category.code), compact(category.name)}
    for other in others:
        if spellings & {compact(other.code), compact(other.name)}:
            raise InputError(f"There is already a category “{other}”, with the code {other.code}.")
