import django_filters as filters
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.forms import HiddenInput

from casemanager.privacy.audit_display import action_in_words, mentioning
from core.audit.models import Entry

KINDS = {
    "logins": ("Logins", ["user.log", "two_step.fail"]),
    "exports": ("Exports and downloads", ["export", "statement.download", "case.download", "check.download"]),
    "labels": ("Labels and rules", ["label", "action.", "rule.", "note.", "tag.", "fraud.mark"]),
    "cases": ("Cases and decisions", ["case."]),
    "customers": ("Customers and statements", ["customer.", "account.", "statement."]),
    "users": ("Users", ["user.", "token.", "two_step."]),
    "policy": (
        "Policy and settings",
        ["policy.", "accept.", "limits.", "retention.", "category.", "list.", "service."],
    ),
    "models": ("Models and datasets", ["model.", "dataset.", "incident."]),
    "erasures": ("Erasures", ["customer.erase", "erasure.", "samples.remove"]),
    "backups": ("Backups", ["backup."]),
}


class AuditEntryFilter(filters.FilterSet):
    q = filters.CharFilter(method="search", label="Search", max_length=200)
    kind = filters.ChoiceFilter(
        method="of_kind", label="Kind", choices=[(kind, label) for kind, (label, _) in KINDS.items()]
    )
    user = filters.CharFilter("user__username", "iexact", label="User")
    date_from = filters.DateFilter("at", "date__gte", label="From")
    date_to = filters.DateFilter("at", "date__lte", label="To")
    action = filters.CharFilter(widget=HiddenInput)
    subject = filters.CharFilter(widget=HiddenInput, help_text="Such as customer:12.")

    def search(self, entries: QuerySet[Entry], name: str, text: str) -> QuerySet[Entry]:
        entries = entries.alias(said=Cast("details", TextField()))
        fields = ("action", "subject", "said", "user__username")
        actions = Entry.objects.values_list("action", flat=True).distinct()
        for word in text.split():
            as_shown = Q(action__in=[code for code in actions if word.lower() in action_in_words(code).lower()])
            as_shown |= mentioning(word)
            entries = entries.filter(Q(as_shown, *((f"{field}__icontains", word) for field in fields), _connector=Q.OR))
        return entries

    def of_kind(self, entries: QuerySet[Entry], name: str, kind: str) -> QuerySet[Entry]:
        return entries.filter(Q(*(("action__startswith", start) for start in KINDS[kind][1]), _connector=Q.OR))
