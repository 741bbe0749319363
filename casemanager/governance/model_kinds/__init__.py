"""The three kinds of model, behind the one interface that governance measures them through."""

from casemanager.governance.model_kinds.classifier import ClassifierAdapter
from casemanager.governance.model_kinds.fraud_rules import FraudRulesAdapter
from casemanager.governance.model_kinds.interface import ModelAdapter
from casemanager.governance.model_kinds.scorecard import ScorecardAdapter
from transactions.learning.models import ModelVersion

MODEL_ADAPTERS: dict[str, type[ModelAdapter]] = {
    ModelVersion.Kind.CLASSIFIER: ClassifierAdapter,
    ModelVersion.Kind.SCORECARD: ScorecardAdapter,
    ModelVersion.Kind.FRAUD_RULES: FraudRulesAdapter,
}
