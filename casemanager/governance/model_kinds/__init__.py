"""One adapter for each kind of model, so that governance treats them alike."""

from casemanager.governance.model_kinds.classifier import ClassifierAdapter
from casemanager.governance.model_kinds.credit_challenger import CreditChallengerAdapter
from casemanager.governance.model_kinds.fraud_challenger import FraudChallengerAdapter
from casemanager.governance.model_kinds.fraud_rules import FraudRulesAdapter
from casemanager.governance.model_kinds.interface import ModelAdapter
from casemanager.governance.model_kinds.scorecard import ScorecardAdapter
from transactions.learning.models import ModelVersion

MODEL_ADAPTERS: dict[str, type[ModelAdapter]] = {
    ModelVersion.Kind.CLASSIFIER: ClassifierAdapter,
    ModelVersion.Kind.SCORECARD: ScorecardAdapter,
    ModelVersion.Kind.FRAUD_RULES: FraudRulesAdapter,
    ModelVersion.Kind.FRAUD_CHALLENGER: FraudChallengerAdapter,
    ModelVersion.Kind.CREDIT_CHALLENGER: CreditChallengerAdapter,
}
# The readable kind that each kind of challenger is measured beside.
CHALLENGED: dict[str, ModelVersion.Kind] = {
    ModelVersion.Kind.FRAUD_CHALLENGER: ModelVersion.Kind.FRAUD_RULES,
    ModelVersion.Kind.CREDIT_CHALLENGER: ModelVersion.Kind.SCORECARD,
}


def rival_kinds(kind: ModelVersion.Kind) -> list[ModelVersion.Kind]:
    """The kinds that do the same job as `kind`, the readable one first."""
    readable = CHALLENGED.get(kind, kind)
    return [readable, *(ModelVersion.Kind(other) for other in CHALLENGED if CHALLENGED[other] == readable)]
