"""The fraud rules that a new install starts with.

An open alert refers a customer's case, so each rule waits for a pattern to repeat. Honest businesses often make one
large, round or quickly spent payment.
"""

import json

from transactions.alerts import rulesets
from transactions.learning.models import ModelVersion
from transactions.learning.versions import store_version

DEFAULT_RULES = {
    "Deposits taken straight out as cash": "cash_outs >= 3",
    "Cash just under the reporting limit": "near_limit_deposits >= 3",
    "A card being tested": "tiny_new_charges >= 6",
}


def default_rules() -> rulesets.RuleSet:
    return {name: rulesets.read_rule(text) for name, text in DEFAULT_RULES.items()}


def install_default_rules() -> None:
    """Make the default rules live, unless there are or have been any rules for real customers."""
    if not ModelVersion.objects.filter(kind=rulesets.KIND, is_sample=False).exists():
        data = json.dumps(rulesets.to_data(default_rules())).encode()
        metrics = {"rules": len(DEFAULT_RULES)}
        store_version(rulesets.KIND, data, by=None, is_starter=True, status=ModelVersion.Status.LIVE, metrics=metrics)
