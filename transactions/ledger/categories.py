"""The install's categories."""

from ml.categories import DEFAULT_CATEGORIES
from transactions.ledger.models import Category


def install_default_categories() -> None:
    if not Category.objects.exists():
        Category.objects.bulk_create((Category(**spec._asdict()) for spec in DEFAULT_CATEGORIES), ignore_conflicts=True)


def category_names() -> dict[str, str]:
    return dict(Category.objects.values_list("code", "name"))
