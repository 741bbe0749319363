import ast
from collections import Counter
from pathlib import Path

from django.apps import apps

from transactions.ledger.models import Transaction
from transactions.ledger.models.dependents import DEPENDENTS

ROOT = Path(__file__).parent.parent
PACKAGES = ("casemanager", "core", "explanations", "lending", "ml", "transactions")


def test_no_two_classes_share_a_name():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py") if "migrations" not in path.parts]
    statements = (node for path in files for node in ast.parse(path.read_text()).body)
    names = Counter(node.name for node in statements if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_key_to_a_transaction_is_declared_so_that_its_rows_are_deleted_too():
    fields = (field for model in apps.get_models() for field in model._meta.concrete_fields)
    assert set(DEPENDENTS) == {(field.model, field.name) for field in fields if field.related_model is Transaction}
