"""What lower apps set off in higher ones. It is listed here by name, so that no import points upward."""

from datetime import timedelta

FOLLOW_UPS: dict[str, list[str]] = {
    # Given `statement`, the id of a statement that has become ready.
    "import": [
        "transactions.review.tasks.after_import",
        "transactions.alerts.tasks.check_statement",
        "transactions.learning.tasks.classify_in_shadow",
        "casemanager.cases.tasks.assess_open_cases",
        "transactions.statements.labelled.tasks.label_statement",
    ],
    # Given `customers`, the ids of customers who have lost a statement's rows.
    "undo": ["casemanager.cases.tasks.assess_open_cases"],
    # Given `version`, the id of a model version that has become live.
    "promotion": ["transactions.review.tasks.apply_accept_policy", "casemanager.cases.tasks.follow_promotion"],
    # Given `customers`, the ids of customers whose names, industry or accounts were changed.
    "customer": ["transactions.enrichment.tasks.enrich_stored"],
    # Given `customers`, the ids of customers whose rows were enriched again.
    "enrichment": [
        "transactions.learning.tasks.reclassify_customers",
        "transactions.review.tasks.after_enrichment",
        "casemanager.cases.tasks.assess_open_cases",
    ],
}
SCHEDULE: dict[str, timedelta] = {
    "transactions.ledger.tasks.refresh_statistics": timedelta(days=1),
    "casemanager.privacy.tasks.apply_retention": timedelta(hours=1),
    "casemanager.privacy.tasks.seal_audit_trail": timedelta(minutes=10),
    "casemanager.privacy.tasks.delete_stray_files": timedelta(hours=1),
    "transactions.jobs.pruning.prune": timedelta(days=1),
    "casemanager.users.tasks.clear_expired": timedelta(days=1),
    "casemanager.governance.tasks.train_if_due": timedelta(hours=1),
    "casemanager.governance.tasks.monitor": timedelta(days=1),
    "casemanager.cases.tasks.assess_open_cases": timedelta(hours=1),
    "transactions.review.tasks.count_backlogs": timedelta(days=1),
}
# Each is given the list of `SampleCustomer`s once their statements are in, to show its own app's features on them.
SAMPLE_STEPS: list[str] = [
    "transactions.enrichment.samples.add_samples",
    "transactions.review.samples.add_samples",
    "transactions.alerts.samples.add_samples",
    "casemanager.cases.samples.open_cases",
    "casemanager.governance.samples.promote_rules",
]
# The slower steps, which a job takes once the site is up.
LATER_SAMPLE_STEPS: list[str] = [
    "casemanager.cases.samples.add_loan_book",
    "casemanager.governance.samples.add_panel",
    "explanations.samples.add_studies",
]
