"""Turns audit entries' codes and ids into readable text. Signatures and exports use the codes themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import Model, Q, QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Concat
from django.db.models.lookups import In

from core.audit.models import Entry
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Category, Customer

MAX_VALUE_LENGTH = 40
# Actions are named `thing.verb`. These are the ones that `action_in_words` would not word well by rule.
ACTIONS = {
    "accept.policy": "Auto-accept changed",
    "accept.threshold": "Auto-accept threshold set",
    "action.stop_teaching": "Labels kept to their own rows",
    "action.undo": "Review undone",
    "case.accounts": "Case's accounts chosen",
    "case.applicant_answer": "Applicant answered",
    "case.applicant_upload": "Files came through a link",
    "case.ask": "Applicant asked",
    "case.attach": "Document attached",
    "case.claim": "Applicant's answer accepted or rejected",
    "case.code": "Code made to read out",
    "case.condition": "Offer's condition marked",
    "case.contact": "Contact added",
    "case.correct": "Case's rows corrected",
    "case.download": "Document downloaded",
    "case.import_outcomes": "Loan outcomes imported",
    "case.link": "Applicant's link made",
    "case.mail": "Mail accepted",
    "case.move": "Case's status changed",
    "case.no_reply": "Applicant did not reply",
    "case.note": "Note added",
    "case.offer": "Offer issued",
    "case.offer_accepted": "Offer accepted",
    "case.offer_lapsed": "Offer lapsed",
    "case.outcome": "Loan outcome recorded",
    "case.overdue": "Case fell overdue",
    "case.pair": "Transfer settled",
    "case.remove_contact": "Contact removed",
    "case.remove_document": "Document removed",
    "case.remove_outcome": "Loan outcome removed",
    "case.resend": "Application sent again",
    "case.review_closed": "Borrower's review closed",
    "case.review_raised": "Borrower's review raised",
    "case.revoke_link": "Applicant's link revoked",
    "case.second": "Second opinion given",
    "case.settled": "Loan settled",
    "case.unadjust": "Adjustment undone",
    "case.unask": "Question withdrawn",
    "customer.attributes": "Protected attributes recorded",
    "erasure.decide": "Near matches decided",
    "export": "Exported",
    "file.download": "Kept file downloaded",
    "file.keep": "File kept without importing",
    "file.remove": "Kept file removed",
    "fraud.check": "Stored rows checked for fraud",
    "fraud.search": "Fraud rules searched for",
    "label": "Rows labelled",
    "model.override": "Objections overridden",
    "model.reclassify": "Stored rows classified again",
    "model.refuse": "Promotion refused or withdrawn",
    "model.request": "Promotion asked for",
    "model.roll_back": "Model rolled back",
    "model.shadow": "Shadow run switched",
    "model.train": "Training started",
    "policy.require_second": "Second signature switched on",
    "policy.waive_second": "Second signature switched off",
    "pool.draw": "Private summary drawn",
    "pool.withdraw": "Pool withdrawn",
    "service.key": "Service key changed",
    "statement.correct": "Rows corrected",
    "statement.undo": "Import undone",
    "trial.adopt": "Trial's arm made the default",
    "trial.settle": "Trial's label settled",
    "trial.stop": "Trial stopped",
    "two_step.add": "Two-step login turned on",
    "two_step.fail": "Two-step code refused",
    "two_step.new_codes": "Recovery codes replaced",
    "two_step.remove": "Two-step login removed",
    "two_step.require": "Two-step rule changed",
    "two_step.use_recovery_code": "Recovery code used",
    "user.change_password": "Password changed",
    "user.end_access": "Logins and tokens ended",
    "user.keep_access": "Access kept through a restore",
    "user.link": "Single sign-on linked",
    "user.login": "Logged in",
    "user.login_fail": "Login refused",
    "user.logout": "Logged out",
    "user.reset_password": "Password reset",
    "webhook.new_secret": "Webhook's secret replaced",
    "webhook.resend": "Webhook's messages resent",
}
# Models that are displayed by `str()` instead of by id.
NAMED: dict[str, type[Model]] = {"user": User, "modelversion": ModelVersion, "customer": Customer, "category": Category}
# The details that hold the id of one of those.
IDS = {"version": "modelversion", "owner": "user", "assignee": "user", "category": "category"}
SWITCHED = {"live": "modelversion", "was": "modelversion"}


def action_in_words(action: str) -> str:
    thing, _, verb = action.replace("_", " ").partition(".")
    past = f"{verb[:-1]}ied" if verb.endswith("y") else f"{verb.removesuffix('e')}ed"
    return ACTIONS.get(action) or f"{thing} {verb if ' ' in verb or not verb else past}".strip().capitalize()


def mentioning(word: str) -> Q:
    """The entries whose subject or details are displayed with a name that contains `word`."""
    found: dict[str, QuerySet[Any]] = {
        "user": User.objects.filter(username__mentions=word),
        "customer": Customer.objects.filter(name__mentions=word),
    }
    for kind in NAMED.keys() - found.keys():
        few = NAMED[kind]._default_manager.all()
        found[kind] = few.filter(pk__in=[one.pk for one in few if word.lower() in str(one).lower()])
    condition = Q()
    for kind, things in found.items():
        condition |= Q(
            subject__in=things.values(key=Concat(Value(f"{kind}:"), Cast("pk", TextField()), output_field=TextField()))
        )
    for name, kind in (IDS | SWITCHED).items():
        condition |= Q(
            In(Cast(KT(f"details__{name}"), TextField()), found[kind].values(key=Cast("pk", TextField())).query)
        )
    return condition


class DisplayNames:
    """Display names for the objects that some entries refer to, fetched with one query per model."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        wanted = defaultdict(set)
        for entry in entries:
            for kind, _, pk in (code.partition(":") for code in (entry.subject, *_mentions(entry).values())):
                wanted[kind].add(pk)
        self._found = {
            f"{kind}:{thing.pk}": str(thing)
            for kind in wanted.keys() & NAMED.keys()
            for thing in NAMED[kind]._default_manager.filter(pk__in=wanted[kind])
        }

    def of(self, code: str) -> str:
        """`modelversion:3` may be "Scorecard version 1". What has since been erased keeps only its id."""
        kind, _, pk = code.partition(":")
        return self._found.get(code) or f"{_kinds().get(kind, kind)} {pk}".capitalize()

    def details(self, entry: Entry) -> Iterator[str]:
        mentions = _mentions(entry)
        for name, value in entry.details.items():
            if value not in (None, "", [], {}):
                yield f"{name.replace('_', ' ')}: {self.of(mentions[name]) if name in mentions else _plain(value)}"


def _mentions(entry: Entry) -> dict[str, str]:
    kinds = IDS | SWITCHED if "live" in entry.details else IDS
    return {name: f"{kinds[name]}:{pk}" for name, pk in entry.details.items() if name in kinds and pk}


@cache
def _kinds() -> dict[str | None, str]:
    return {model._meta.model_name: str(model._meta.verbose_name) for model in apps.get_models()}


def _plain(value: object) -> str:
    match value:
        case bool():
            text = "yes" if value else "no"
        case list():
            text = ", ".join(map(_plain, value))
        case dict():
            text = ", ".join(f"{_plain(name)} {_plain(one)}" for name, one in value.items())
        case _:
            text = f"{value:g}" if isinstance(value, float) else str(value).replace("_", " ")
    return text if len(text) <= MAX_VALUE_LENGTH or " " in text else f"{text[: MAX_VALUE_LENGTH // 2]}…"
