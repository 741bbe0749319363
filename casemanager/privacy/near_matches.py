"""Near matches: things that may be an erased customer's, but are not certainly so. An admin decides on each.

An erasure stores only their keys, such as "view:12", so that it holds no name while it waits.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl

from django.db import transaction
from django.db.models import Min, QuerySet

from casemanager.privacy import erase_from_models
from casemanager.privacy.models import Erasure
from casemanager.privacy.name_matcher import NameMatcher
from casemanager.privacy.shortened_names import ShortenedNameMatcher
from casemanager.privacy.unread_uploads import unread_uploads
from transactions.imports.removal import delete_statement
from transactions.learning.models import DatasetPart
from transactions.review.models import Rule, SavedView


class NearMatch(NamedTuple):
    key: str
    kind: str
    text: str
    url: str = ""


def find_near_matches(names: list[str]) -> Iterator[str]:
    """Call it once everything that certainly names the customer has gone."""
    near, exact = ShortenedNameMatcher(names), NameMatcher(names)
    parts = dict(_imported_parts().values_list("name").annotate(first=Min("pk")))
    yield from (f"dataset:{parts[name]}" for name in near.could_name(sorted(parts)))
    for view in SavedView.objects.all():
        if near.found_in(" ".join([view.name, *(value for _, value in parse_qsl(view.query))])):
            yield f"view:{view.pk}"
    # A rule with the whole name was kept because it sorts other customers' own rows.
    rules = Rule.objects.filter(customer=None).exclude(text="").values_list("pk", "text")
    yield from (f"rule:{pk}" for pk, text in rules if near.found_in(text) and not exact.found_in(text))


def describe_near_matches(erasure: Erasure) -> Iterator[NearMatch]:
    """Those that have been deleted meanwhile are left out."""
    keys = erasure.near_matches
    for part in _imported_parts().filter(pk__in=_ids(keys, "dataset")).defer("data").select_related("dataset"):
        text = f"The rows of “{part.name}”, first in {part.dataset}"
        yield NearMatch(f"dataset:{part.pk}", "Imported labels", text, part.dataset.get_absolute_url())
    for view in SavedView.objects.filter(pk__in=_ids(keys, "view")).select_related("owner"):
        filters = ", ".join(f"{name}: {value}" for name, value in parse_qsl(view.query) if value)
        yield NearMatch(f"view:{view.pk}", "Saved view", f"{view.owner}'s “{view}” ({filters})")
    for rule in Rule.objects.filter(pk__in=_ids(keys, "rule")):
        yield NearMatch(
            f"rule:{rule.pk}", "Earlier terms of a rule" if rule.version_of_id else "Rule for all", str(rule)
        )
    for upload in unread_uploads().filter(pk__in=_ids(keys, "upload")):
        yield NearMatch(f"upload:{upload.pk}", "Upload that was never imported", str(upload), upload.get_absolute_url())


def erase_near_matches(erasure: Erasure, keys: Collection[str]) -> None:
    """Delete what `keys` name. The erasure's job must then run again, to rewrite classifiers and the database."""
    erasure.journal = {"files": []}
    names = _imported_parts().filter(pk__in=_ids(keys, "dataset")).values_list("name", flat=True)
    erase_from_models.remove_from_datasets(erasure, _imported_parts().filter(name__in=list(names)))
    views, rules = _ids(keys, "view"), _ids(keys, "rule")
    SavedView.objects.filter(pk__in=views).delete()
    Rule.objects.filter(pk__in=rules).delete()
    uploads = list(unread_uploads().filter(pk__in=_ids(keys, "upload")))
    for upload in uploads:
        delete_statement(upload, atomic=transaction.atomic)
    erasure.save_progress(rules_and_views=len(views) + len(rules), statements=len(uploads))


def _imported_parts() -> QuerySet[DatasetPart]:
    return DatasetPart.objects.filter(customer=None).exclude(name="")


def _ids(keys: Collection[str], kind: str) -> list[int]:
    return [int(key.removeprefix(f"{kind}:")) for key in keys if key.startswith(f"{kind}:")]
