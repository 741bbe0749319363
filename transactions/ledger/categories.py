"""The install's categories."""

from ml.categories import DEFAULT_CATEGORIES
from transactions.ledger.models import Category


def install_default_categories() -> None:
    if not Category.objects.exists():
        Category.objects.bulk_create((Category(**spec._asdict()) for spec in DEFAULT_CATEGORIES), ignore_conflicts=True)


def category_names() -> dict[str, str]:
    return dict(Category.objects.values_list("code", "name"))


def retired_categories() -> dict[str, str | None]:
    """Map each retired code to the code that it was merged into, or to None if it was not merged."""
    return dict(Category.objects.filter(is_retired=True).values_list("code", "merged_into"))


def category_merges() -> dict[str, str]:
    """Map each merged code to the code that replaced it."""
    return {code: into for code, into in retired_categories().items() if into}
