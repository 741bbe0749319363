"""The three kinds of model, behind the one interface that governance measures them through."""

from casemanager.governance.model_kinds.classifier import ClassifierSubject
from casemanager.governance.model_kinds.fraud_rules import FraudRulesSubject
from casemanager.governance.model_kinds.interface import Subject
from casemanager.governance.model_kinds.scorecard import ScorecardSubject
from transactions.learning.models import ModelVersion

SUBJECTS: dict[str, type[Subject]] = {
    ModelVersion.Kind.CLASSIFIER: ClassifierSubject,
    ModelVersion.Kind.SCORECARD: ScorecardSubject,
    ModelVersion.Kind.FRAUD_RULES: FraudRulesSubject,
}
