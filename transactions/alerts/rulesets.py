"""Sets of named rules. Each set is a model version, so a change makes a candidate that an admin must make live."""

import json
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from core.errors import InputError
from ml.symbolic import signals
from ml.symbolic.display import formula, in_words
from ml.symbolic.parser import parse
from ml.symbolic.tree import DEFAULT_THRESHOLD, SymbolicRule, walk
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import lock_versions, read_version, store_version

KIND = ModelVersion.Kind.FRAUD_RULES
MAX_RULES = 100

RuleSet = dict[str, SymbolicRule]


def read_rule(text: str, threshold: float = DEFAULT_THRESHOLD) -> SymbolicRule:
    """Parse and validate a formula over the fraud signals."""
    condition = parse(text, numbers=signals.NUMBERS, texts=signals.TEXTS)
    for _, node in walk(condition):
        if node.op in ("is", "is not") and node.text not in (values := signals.SIGNALS[node.name].values):
            raise InputError(f"{node.name} is never “{node.text}”. It is one of: {', '.join(values)}.")
    return SymbolicRule(condition, threshold)


def describe(rule: SymbolicRule) -> dict[str, Any]:
    return {
        "formula": formula(rule.condition),
        "threshold": rule.threshold,
        "in_effect": formula(rule.in_effect()),
        "words": in_words(rule.in_effect(), signals.WORDS),
        "complexity": rule.complexity,
    }


def describe_all(rules: RuleSet) -> list[dict[str, Any]]:
    return [{"name": name, **describe(rule)} for name, rule in rules.items()]


def to_data(rules: RuleSet) -> dict[str, Any]:
    return {name: rule.to_data() for name, rule in rules.items()}


def from_data(data: dict[str, Any]) -> RuleSet:
    return {name: SymbolicRule.from_data(rule) for name, rule in data.items()}


def rules_of(version: ModelVersion | None) -> RuleSet:
    return from_data(json.loads(read_version(version))) if version else {}


def live_rules(*, sample: bool) -> ModelVersion | None:
    return live_version(KIND, sample=sample)


def proposed_rules(*, sample: bool) -> ModelVersion | None:
    """The newest version, if it still waits for an admin."""
    newest = ModelVersion.objects.filter(kind=KIND, is_sample=sample).order_by("pk").last()
    return newest if newest and newest.status == ModelVersion.Status.CANDIDATE else None


@transaction.atomic
def propose(changes: Mapping[str, SymbolicRule | None], *, sample: bool, by: User | None) -> ModelVersion:
    """Store a candidate with each named rule set, or removed if None. It builds on any candidate still waiting."""
    lock_versions()  # So that the second of two proposals made at once builds on the first.
    before = rules_of(proposed_rules(sample=sample) or live_rules(sample=sample))
    rules = {name: rule for name, rule in {**before, **changes}.items() if rule is not None}
    if rules == before:
        raise InputError("That would leave the rules as they are.")
    if len(rules) > MAX_RULES:
        raise InputError(f"A set holds at most {MAX_RULES} rules. Remove one first.")
    return store_version(
        KIND, json.dumps(to_data(rules)).encode(), by=by, is_sample=sample, metrics={"rules": len(rules)}
    )
