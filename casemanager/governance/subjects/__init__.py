"""The three kinds of model, behind the one interface that governance measures them through."""

from casemanager.governance.subjects.classifier import ClassifierSubject
from casemanager.governance.subjects.fraud_rules import FraudRulesSubject
from casemanager.governance.subjects.interface import Subject
from casemanager.governance.subjects.scorecard import ScorecardSubject
from transactions.learning.models import ModelVersion

SUBJECTS: dict[str, type[Subject]] = {
    ModelVersion.Kind.CLASSIFIER: ClassifierSubject,
    ModelVersion.Kind.SCORECARD: ScorecardSubject,
    ModelVersion.Kind.FRAUD_RULES: FraudRulesSubject,
}
