"""Where a customer's data can be. A test fails for any table that is not accounted for here."""

from django.apps import apps
from django.db import models

from transactions.ledger.models import Customer

Table = type[models.Model]

# Free-text fields. They can mention a customer who does not own the row, so erasure blanks names in them.
FREE_TEXT = {
    "alerts.FraudLabel": ["note"],
    "cases.Adjustment": ["reason"],
    "cases.Appeal": ["grounds"],
    "cases.Case": ["purpose", "broker", "facts"],
    "cases.RecordedEdit": ["before"],
    "cases.Event": ["text"],
    "cases.PolicyVersion": ["reason"],
    "cases.SecondOpinion": ["reason"],
    "explanations.ExternalPredictions": ["name"],
    "governance.Incident": ["title", "findings", "resolution"],
    "governance.Promotion": ["reason", "second_reason"],
    "intake.Mail": ["sender", "sender_name", "subject", "text", "holder"],
    "intake.Question": ["text", "answer", "reason"],
    "jobs.Job": ["message", "result"],
    "learning.Dataset": ["note"],
    "learning.ModelVersion": ["purpose"],
    "ledger.Label": ["note"],
    "ledger.Statement": ["filename", "warnings", "skipped", "holders"],
    "ledger.Tagging": ["name"],
    "monitoring.LoanReview": ["note"],
    "monitoring.MonitoredLoan": ["facts"],
    "monitoring.MonitoringPolicy": ["reason"],
    "notifications.Notice": ["text"],
    "offers.Condition": ["text", "evidence"],
    "offers.LoanOffer": ["lapse_reason"],
    "offers.OfferTemplate": ["opening", "closing"],
    "review.Note": ["text"],
    "statements.DisplacedRow": ["work"],
    "statements.KeptFile": ["filename", "reason"],
    "statements.Pack": ["filename"],
}
# Shared by customers, and cleared by a step of their own.
CLEARED_SEPARATELY = {
    "ledger.Counterparty",
    "ledger.Wording",
    "privacy.Erasure",
    "sessions.Session",
    "submissions.Submission",
}
# Published lists of names, which say nothing of who is a customer.
PUBLISHED = {
    "enrichment.ListEntry",
    "enrichment.Register",
    "enrichment.RegisterEntry",
    "learning.ImportedPool",
    "learning.PoolDraw",
}
# Settings, staff, ids, and figures over many customers. A name without a dot is a whole app.
IMPERSONAL = {
    *("account", "audit", "auth", "contenttypes", "knox", "mfa", "socialaccount", "users"),
    "alerts.RuleSearch",
    "cases.ErasedCase",
    "enrichment.ServiceKey",
    "explanations.Study",
    "governance.ChangeCheck",
    "governance.DriftRun",
    "governance.Limits",
    "governance.Validation",
    "intake.Mailbox",
    "learning.Comparison",
    "ledger.Category",
    "privacy.Retention",
    "review.AcceptPolicy",
    "review.Merge",
    "trials.Trial",
    "webhooks.Webhook",
}


def owned_tables() -> dict[Table, str]:
    """The tables whose rows are deleted with their customer, each with the lookup that leads to the customer's id."""
    lookups: dict[Table, str] = {Customer: "pk"}
    links = [
        field
        for table in apps.get_models(include_auto_created=True)
        for field in table._meta.concrete_fields
        if isinstance(field, models.ForeignKey) and field.remote_field.on_delete is models.CASCADE
    ]
    # Only a path that can never be null finds all of a customer's rows, so those are taken first.
    for usable in ([link for link in links if not link.null], links):
        while further := [link for link in usable if link.related_model in lookups and link.model not in lookups]:
            for link in further:
                lookups.setdefault(link.model, f"{link.name}__{lookups[link.related_model]}")
    return lookups


def unaccounted_tables() -> set[str]:
    declared = {
        *FREE_TEXT,
        *CLEARED_SEPARATELY,
        *PUBLISHED,
        *IMPERSONAL,
        *(table._meta.label for table in owned_tables()),
    }
    return {
        table._meta.label for table in apps.get_models() if not {table._meta.label, table._meta.app_label} & declared
    }
