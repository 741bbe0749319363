"""Removes mentions of a customer, and of counterparties that only they had, from data that they do not own."""

from urllib.parse import unquote_plus

from django.apps import apps
from django.contrib.messages.storage.session import SessionStorage
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from casemanager.privacy.inventory import FREE_TEXT, Table
from casemanager.privacy.name_matcher import BLANK, NameMatcher
from core.db import bulk
from core.notifications.models import Notice
from core.submissions.claims import forget_responses
from lending.cases.changes import update_cases
from lending.cases.models import Case, SecondOpinion
from lending.intake.applications import UNNAMED
from lending.intake.contacts import applicants_of
from lending.intake.models import Contact
from ml.enrichment.text import normalise_names
from transactions.enrichment.models import ListEntry
from transactions.ledger.models import Counterparty, Customer, Transaction
from transactions.ledger.search import containing
from transactions.review.models import Rule, SavedView

# Tables whose text is in the lists of cases and decisions, each with the lookup of its case.
SHOWN_WITH_CASE: dict[Table, str] = {Case: "pk", SecondOpinion: "decision__case"}


def names_of(customer: Customer) -> list[str]:
    """The customer's names and numbers, except any that another customer shares."""
    written = [
        name for name in (customer.name, customer.trading_name, *customer.owner_names) if name not in ("", UNNAMED)
    ]
    numbers = [customer.abn, *customer.accounts.values_list("number", flat=True)]
    others = Customer.objects.exclude(pk=customer.pk)
    fields = ("name", "trading_name", "owners", "abn")
    contacts = {text for details in applicants_of(customer).values_list("name", "email", "phone") for text in details}
    other_contacts = Contact.objects.exclude(case__customer=customer)
    return [
        name
        for name in {*written, *normalise_names(written), *numbers, *contacts} - {""}
        if not others.filter(Q(*((f"{field}__icontains", name) for field in fields), _connector=Q.OR)).exists()
        and not other_contacts.filter(Q(name__iexact=name) | Q(email=name) | Q(phone=name)).exists()
    ]


def unshared_counterparties(customer: Customer) -> dict[int, tuple[str, str]]:
    """The counterparties, with their merged spellings, that no other customer has and that are on no list."""
    theirs = customer.transactions.exclude(counterparty=None).values("counterparty")
    others = Transaction.objects.exclude(customer=customer)
    candidates = Counterparty.objects.filter(Q(pk__in=theirs) | Q(merged_into__in=theirs))
    unshared = candidates.filter(~Exists(others.filter(counterparty=OuterRef("pk"))))
    listed = set(normalise_names(list(ListEntry.objects.values_list("name", flat=True))))
    return {
        pk: (key, name)
        for pk, key, name in unshared.values_list("pk", "key", "name")
        if key not in listed and not others.filter(containing(key)).exists()
    }


def blank_mentions(names: NameMatcher) -> int:
    """Returns the number of fields that changed."""
    if not names:
        return 0
    return sum(_blank(apps.get_model(label), field, names) for label, fields in FREE_TEXT.items() for field in fields)


def delete_matching_views_and_rules(names: NameMatcher, payers: list[int]) -> int:
    """Delete saved views that mention `names`, and global rules for them that now match no row. Return the count."""
    views = [view.pk for view in SavedView.objects.all() if names.found_in(f"{view.name}|{unquote_plus(view.query)}")]
    SavedView.objects.filter(pk__in=views).delete()
    to_delete = set(payers)
    rules = [
        rule.pk
        for rule in Rule.objects.filter(customer=None)
        if (rule.counterparty_id in to_delete or names.found_in(rule.text)) and not _rows_matching(rule).exists()
    ]
    Rule.objects.filter(pk__in=rules).delete()
    for some in bulk.chunks(payers):  # A spelling that only they had is then unused, like their other payers.
        Counterparty.objects.filter(pk__in=some).exclude(merged_into=None).update(merged_into=None)
    return len(views) + len(rules)


def clear_cache_and_messages() -> None:
    """Empty the cache, and drop stored responses, pending flash messages and notices about deleted rows.

    Nobody is logged out.
    """
    cache.clear()
    forget_responses()
    Notice.objects.orphaned().delete()
    for session in Session.objects.all():
        data = session.get_decoded()
        if data.pop(SessionStorage.session_key, None):
            unchanged = Session.objects.filter(pk=session.pk, session_data=session.session_data)
            unchanged.update(session_data=Session.objects.encode(data))


def _rows_matching(rule: Rule) -> QuerySet[Transaction]:
    rows = Transaction.objects.filter(containing(rule.text)) if rule.text else Transaction.objects.all()
    return rows.filter(counterparty=rule.counterparty_id) if rule.counterparty_id else rows


def _blank(table: Table, name: str, names: NameMatcher) -> int:
    field = next(field for field in table._meta.concrete_fields if field.name == name)
    filled = table._base_manager.exclude(**{name: field.get_default()}).values_list("pk", name)
    changes = [(pk, blanked) for pk, value in filled.iterator() if (blanked := names.blanked(value)) != value]
    for pk, blanked in changes:
        row = table._base_manager.filter(pk=pk)
        try:
            with transaction.atomic():
                row.update(**{name: blanked[: field.max_length] if isinstance(blanked, str) else blanked})
                if case := SHOWN_WITH_CASE.get(table):
                    update_cases(list(row.values_list(case, flat=True)), "blank")
        except IntegrityError:  # The field is unique, and another row has been blanked to the same words.
            row.update(**{name: f"{BLANK} {pk}"})
    return len(changes)
