"""Steps that the tests of offers and of monitoring share."""

from lending.cases.models import Case
from lending.offers import workflow


def offer_status(case):
    return Case.objects.get(pk=case.pk).offer_status


def make_ready(offer, by):
    for condition in offer.conditions.open():
        workflow.mark_condition(condition, "met", evidence="Sighted.", by=by)
    workflow.accept_offer(offer, signatory="Ada Wren", by=by)
    return offer
