from django.apps.registry import Apps
from django.db import migrations, models

NAMES = {
    "casemanager.cases.tasks.assess_open_cases": "cases.assess_open_cases",
    "casemanager.cases.tasks.assess_past_loans": "cases.assess_past_loans",
    "casemanager.cases.tasks.fit_scorecard": "cases.fit_scorecard",
    "casemanager.cases.tasks.follow_promotion": "cases.follow_promotion",
    "casemanager.governance.tasks.check_candidate": "governance.check_candidate",
    "casemanager.governance.tasks.email_incident": "governance.email_incident",
    "casemanager.governance.tasks.monitor": "governance.monitor",
    "casemanager.governance.tasks.train_and_weigh": "governance.train_and_measure",
    "casemanager.governance.tasks.train_if_due": "governance.train_if_due",
    "casemanager.governance.tasks.validate_model": "governance.validate_model",
    "casemanager.governance.tasks.watch_drift": "governance.check_drift",
    "casemanager.governance.tasks.weigh_versions": "governance.measure_versions",
    "casemanager.privacy.tasks.apply_retention": "privacy.apply_retention",
    "casemanager.privacy.tasks.delete_stray_files": "privacy.delete_orphan_files",
    "casemanager.privacy.tasks.erase_customers": "privacy.erase_customers",
    "casemanager.privacy.tasks.seal_audit_trail": "privacy.seal_audit_trail",
    "casemanager.samples.add_later_samples": "demo.add_later_samples",
    "casemanager.users.tasks.clear_expired": "users.clear_expired",
    "explanations.tasks.explain_customer": "explanations.explain_customer",
    "explanations.tasks.give_opinion": "explanations.compare_attributions",
    "explanations.tasks.match_predictions": "explanations.match_predictions",
    "explanations.tasks.run_study": "explanations.run_study",
    "explanations.tasks.train_and_compare": "explanations.train_and_compare",
    "transactions.alerts.tasks.check_statement": "alerts.check_statement",
    "transactions.alerts.tasks.check_stored": "alerts.check_stored",
    "transactions.alerts.tasks.run_search": "alerts.run_search",
    "transactions.enrichment.tasks.check_customer": "enrichment.check_customer",
    "transactions.enrichment.tasks.enrich_stored": "enrichment.enrich_stored",
    "transactions.enrichment.tasks.import_register": "enrichment.import_register",
    "transactions.enrichment.tasks.remove_register": "enrichment.remove_register",
    "transactions.jobs.pruning.prune": "jobs.prune",
    "transactions.learning.tasks.classify_in_shadow": "learning.classify_in_shadow",
    "transactions.learning.tasks.compare_versions": "learning.compare_versions",
    "transactions.learning.tasks.freeze_dataset": "learning.freeze_dataset",
    "transactions.learning.tasks.reclassify_all": "learning.reclassify_all",
    "transactions.learning.tasks.reclassify_customers": "learning.reclassify_customers",
    "transactions.learning.tasks.train_classifier": "learning.train_classifier",
    "transactions.ledger.tasks.refresh_statistics": "ledger.refresh_statistics",
    "transactions.review.tasks.after_enrichment": "review.after_enrichment",
    "transactions.review.tasks.after_import": "review.after_import",
    "transactions.review.tasks.apply_accept_policy": "review.apply_accept_policy",
    "transactions.review.tasks.apply_rule": "review.apply_rule",
    "transactions.review.tasks.catch_up": "review.reclassify_customer",
    "transactions.review.tasks.count_backlogs": "review.count_backlogs",
    "transactions.review.tasks.refill_category": "review.move_rows_back_to_category",
    "transactions.review.tasks.teach": "review.learn_from_labels",
    "transactions.review.tasks.vacate_category": "review.move_rows_out_of_category",
    "transactions.statements.labelled.tasks.label_statement": "imports.label_statement",
    "transactions.statements.tasks.import_part": "imports.import_part",
    "transactions.statements.tasks.import_statement": "imports.import_statement",
    "transactions.statements.tasks.remove_statement": "imports.remove_statement",
}


def rename_jobs(apps: Apps, schema_editor: object) -> None:
    for dotted_path, name in NAMES.items():
        apps.get_model("jobs", "Job").objects.filter(name=dotted_path).update(name=name)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AlterField("job", "name", models.CharField(help_text="The name of its task.", max_length=200)),
        migrations.RunPython(rename_jobs),
    ]
