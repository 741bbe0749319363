"""A registry of the models whose rows are deleted with their transaction. Models in any app can join it."""

from collections.abc import Callable
from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=type[Model])
DEPENDENTS: list[tuple[type[Model], str]] = []
PEOPLES_WORK: list[tuple[type[Model], str]] = []


def deleted_with_transaction(*fields: str, is_peoples_work: bool = False) -> Callable[[M], M]:
    """Declare a model's foreign keys to `Transaction`. A test fails for any such key that is not declared.

    People's work is kept while its transaction is replaced by another statement's, and comes back with it.
    """

    def register(model: M) -> M:
        DEPENDENTS.extend((model, field) for field in fields)
        PEOPLES_WORK.extend((model, field) for field in fields if is_peoples_work)
        return model

    return register
