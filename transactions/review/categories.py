"""Adding, renaming, merging and retiring categories. A code is never deleted, so old labels still read true."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from ml.errors import InputError
from transactions.audit.models import Entry
from transactions.audit.trail import record
from transactions.jobs.models import Job
from transactions.ledger.categories import spelling
from transactions.ledger.models import Category
from transactions.review import tasks
from transactions.review.models import Rule

EDITABLE = ("name", "role", "description")


@transaction.atomic
def save_category(category: Category, *, by: User) -> Category:
    """The model can give a new category as soon as a customer's row has been labelled with it."""
    if category._state.adding:
        category.code = category.code.upper().replace("-", "_")
        _refuse_twin(category, Category.objects.all())
        category.save(force_insert=True)
        record("category.add", category, by=by, name=category.name)
        return category
    _refuse_twin(category, Category.objects.exclude(pk=category.pk))
    old = Category.objects.select_for_update().values(*EDITABLE).get(pk=category.pk)
    category.save(update_fields=EDITABLE)
    if changes := {name: [was, getattr(category, name)] for name, was in old.items() if was != getattr(category, name)}:
        record("category.change", category, by=by, changes=changes)
    return category


@transaction.atomic
def merge(category: Category, *, into: Category, by: User) -> Job:
    """Its rows, parts and rules move to `into`, for good. The job that is returned moves the rows."""
    category, into = _in_use(category), _in_use(into)
    if category == into:
        raise InputError("A category cannot be merged into itself.")
    if into.direction not in (category.direction, Category.Direction.EITHER):
        raise InputError(f"“{into}” is for {into.get_direction_display().lower()}, so it cannot take these rows.")
    merged = Category.objects.filter(pk=category.pk) | Category.objects.filter(merged_into=category)
    merged.update(is_retired=True, merged_into=into, role=into.role)
    Rule.objects.filter(category=category).update(category=into)
    record("category.merge", category, by=by, into=into.code)
    return tasks.vacate_category.enqueue(by=by, category=category.code)


@transaction.atomic
def retire(category: Category, *, by: User) -> Job:
    """Rows that people gave it keep it. Its rules are switched off, and the job classifies its other rows again."""
    category = _in_use(category)
    others = Category.objects.exclude(pk=category.pk)
    if not (others.fitting(1).exists() and others.fitting(-1).exists()):
        raise InputError("Money in and money out each need at least one category.")
    Category.objects.filter(pk=category.pk).update(is_retired=True)
    rules = Rule.objects.filter(category=category, is_active=True).update(is_active=False)
    record("category.retire", category, by=by, rules=rules)
    return tasks.vacate_category.enqueue(by=by, category=category.code)


@transaction.atomic
def restore(category: Category, *, by: User) -> None:
    if not Category.objects.filter(pk=category.pk, is_retired=True, merged_into=None).update(is_retired=False):
        raise InputError("Only a category that was retired, and not merged, can be restored.")
    record("category.restore", category, by=by)


def history_of(category: Category) -> QuerySet[Entry]:
    acts = [f"category.{verb}" for verb in ("add", "change", "merge", "retire", "restore")]
    return (
        Entry.objects.filter(action__in=acts, subject=f"category:{category.pk}").select_related("user").order_by("-pk")
    )


def _in_use(category: Category) -> Category:
    category = Category.objects.select_for_update().get(pk=category.pk)
    if category.is_retired:
        raise InputError(f"“{category}” has been retired.")
    return category


def _refuse_twin(category: Category, others: QuerySet[Category]) -> None:
    """Files name categories by code or by name, in any letter case, so no two may be spelled alike."""
    mine = {spelling(category.code), spelling(category.name)}
    for other in others:
        if mine & {spelling(other.code), spelling(other.name)}:
            raise InputError(f"There is already a category “{other}”, with the code {other.code}.")
