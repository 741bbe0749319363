"""Recorded checks on the sample customers."""

from casemanager.demo.customers import SampleCustomer
from casemanager.demo.users import sample_user
from core.access.roles import Role
from transactions.enrichment.checks import record_result
from transactions.enrichment.models import Check, Source


def add_samples(samples: list[SampleCustomer]) -> None:
    analyst = sample_user(Role.ANALYST)
    for sample in samples:
        troubled = sample.business.figures.dishonours > 0
        check = Check(
            customer=sample.customer,
            source=Source.OTHER,
            outcome=Check.Outcome.CONCERN if troubled else Check.Outcome.CLEAR,
            summary=f"Simulated credit report: {'one trade payment default' if troubled else 'no defaults'}.",
        )
        record_result(check, by=analyst)
