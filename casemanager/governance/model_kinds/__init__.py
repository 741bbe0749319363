"""One adapter for each kind of model (classifier, scorecard, fraud rules), so that governance treats them alike."""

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
