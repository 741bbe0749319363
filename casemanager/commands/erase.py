"""`casemanager erase`: remove every trace of a customer."""

import json
import re

import click
from django.db import transaction

from casemanager.install import prepare_database
from casemanager.privacy import erase_customer
from casemanager.privacy.models import Erasure, ErasureQuerySet
from casemanager.privacy.near_matches import describe_near_matches
from casemanager.privacy.retention import why_not_erasable
from casemanager.privacy.tasks import decide_near_matches, queue_erasures
from core.errors import InputError
from core.jobs.models import Job
from core.jobs.runner import Run, claim
from transactions.ledger.models import Customer


@click.command()
@click.argument("name", metavar="CUSTOMER")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--near-matches", type=click.Choice(["erase", "keep"]), help="What to do with all of them, unasked.")
def command(name: str, yes: bool, near_matches: str | None) -> None:
    """Remove every trace of CUSTOMER, which is a name, or an id written as id:12. This cannot be undone.

    It also finishes any erasure that was interrupted or is waiting for the night, and prints a JSON line for each.
    It asks about near matches, such as a saved view under a shortened name.
    """
    prepare_database()
    customer, unfinished = _find(name), Erasure.objects.unfinished()
    if customer is None:
        if not unfinished.exists():
            raise InputError(f"There is no customer called “{name}”. To give an id, write it as id:12.")
        # An erasure's last steps come after the name has gone, so nothing can tell whether it was this one.
        click.echo(f"There is no customer called “{name}” now. Finishing what was interrupted.", err=True)
    elif not unfinished.filter(customer_id=customer.pk).exists():
        _confirm(customer, yes=yes)

    with transaction.atomic():  # So that a running site's workers cannot take the job first.
        if customer:
            erase_customer.begin(customer, by=None)
        ids = list((unfinished.with_work_left() if customer else unfinished).values_list("pk", flat=True))
        unfinished = unfinished.filter(pk__in=ids)
        job, run = _claim(unfinished)
    if run:
        run.execute()
    if answers := {one: _keys_to_erase(one, near_matches, yes=yes) for one in unfinished.awaiting_decision()}:
        with transaction.atomic():
            for erasure, keys in answers.items():
                decide_near_matches(erasure, erase=keys, by=None)
            job, run = _claim(unfinished)
        if run:
            run.execute()
    if unfinished.exists():
        cause = Job.objects.filter(pk=job.pk).values_list("message", flat=True).first()
        raise InputError(f"The erasure has not finished. {cause or 'Another process has taken it over.'}")
    for erasure in Erasure.objects.filter(pk__in=ids).order_by("pk"):
        click.echo(json.dumps({"customer": erasure.customer_id} | erasure.counts))
        if erasure.counts.get("retraining"):
            click.echo("Their labels trained the live model, so a candidate without them is queued.", err=True)
        if erasure.counts.get("refitting"):
            click.echo("The live scorecard was fitted on their loans, so one without them is queued.", err=True)
    click.echo("Erased. Backups taken before now still hold the customer.", err=True)


def _claim(erasures: ErasureQuerySet) -> tuple[Job, Run | None]:
    job = queue_erasures(erasures, by=None, at_once=True)
    return job, claim(job.pk)


def _keys_to_erase(erasure: Erasure, answer: str | None, *, yes: bool) -> list[str]:
    matches = {one.key: f"{one.kind}: {one.text}" for one in describe_near_matches(erasure)}
    if answer:
        return list(matches) if answer == "erase" else []
    if yes and matches:
        listed = "".join(f"\n  {text}" for text in matches.values())
        raise InputError(
            f"The customer is gone, but the erasure waits for a decision on these near matches:{listed}\n"
            f"Decide on the site at {erasure.get_absolute_url()}, or run this again with --near-matches erase or keep."
        )
    return [key for key, text in matches.items() if click.confirm(f"{text}. Erase this too?", default=None, err=True)]


def _find(name: str) -> Customer | None:
    customers = Customer.objects.order_by("pk")
    if given := re.fullmatch(r"id:([0-9]{1,18})", name):
        return customers.filter(pk=int(given[1])).first()
    found = list(customers.filter(name=name.strip()) or customers.filter(name__iexact=name.strip()))
    if len(found) > 1:
        raise InputError(
            f"Several customers have that name. Give one of: {', '.join(f'id:{one.pk}' for one in found)}."
        )
    return found[0] if found else None


def _confirm(customer: Customer, *, yes: bool) -> None:
    if obstacle := why_not_erasable(customer):
        raise InputError(obstacle)
    if not yes:
        held = ", ".join(f"{name}: {count:,}" for name, count in erase_customer.record_counts(customer).items())
        click.confirm(f"Erase {customer} ({held})? This cannot be undone.", abort=True, err=True)
