"""A mistake in a data file would otherwise show only for the rare business that draws it."""

from dataclasses import replace
from datetime import date
from random import Random

import pytest

from ml.categories import DEFAULT_CATEGORIES
from ml.simulator.business import Scenario
from ml.simulator.journal import Journal
from ml.simulator.profiles import invent_business
from ml.simulator.schedule import PAYMENTS_A_YEAR, Period
from ml.simulator.vocabulary import banks, flows, loans, pools, simulator_data, trades

DAY = date(2026, 6, 30)
LOAN_FLOWS = [flow for loan in loans().values() for flow in (loan.repayment, loan.advance) if flow]
ALL_FLOWS = [*flows().values(), *LOAN_FLOWS]


@pytest.fixture
def journal():
    rng = Random(0)
    business = invent_business(rng, scenario=Scenario.HEALTHY)
    return Journal(rng, replace(business, spouse="Mia Chen", family_trust="Chen Family Trust"), Period(DAY, DAY))


def parts_of(name):
    return [part for option in simulator_data("habits")["blends"].get(name, [[name]]) for part in option]


def shared_entries(*, memos):
    """Every entry of the shared pools of memos, or of parties."""
    chosen = [pool for name, pool in pools().items() if ("memos" in name) == memos]
    lists = [entries for pool in chosen for entries in (pool.values() if isinstance(pool, dict) else [pool])]
    return {entry for entries in lists for entry in entries}


def test_flows_name_known_categories_methods_and_cadences():
    methods = {*simulator_data("methods"), "gateway", "card_online", "card_abroad"}
    for flow in ALL_FLOWS:
        assert flow.category in {category.code for category in DEFAULT_CATEGORIES}
        assert set(flow.methods) <= methods
        assert {every for every in flow.every if isinstance(every, str)} <= {*PAYMENTS_A_YEAR, "invoice"}


def test_a_trades_flows_go_the_right_way_and_find_their_pools():
    for trade in trades().values():
        assert sum(trade.income.values()) == 100, trade.name
        assert trade.season in simulator_data("habits")["seasons"]
        for shares, sign in ((trade.income, 1), (trade.costs, -1)):
            for flow in (flows()[part] for name in shares for part in parts_of(name)):
                assert flow.sign == sign
                wanted = {entry[1:] for entry in flow.parties if entry.startswith("@")}
                assert wanted <= {*pools(), *trade.pools}, trade.name


def test_every_party_can_be_named(journal):
    own_pools = {f"@{name}" for trade in trades().values() for name in trade.pools}
    entries = shared_entries(memos=False) | {entry for flow in ALL_FLOWS for entry in flow.parties}
    entries |= {entry for trade in trades().values() for pool in trade.pools.values() for entry in pool}
    for entry in sorted(entries - own_pools - {""}):
        name = journal.draw_party([entry]).name
        assert name, entry
        assert not set(name) & set("{}@|"), entry


def test_every_template_and_memo_can_be_filled_in(journal):
    tables = [simulator_data("methods"), simulator_data("invented_banks")["rows"], *banks().values()]
    lists = [entries for table in tables for entries in table.values() if isinstance(entries, list)]
    texts = {text for entries in lists for text in entries} | shared_entries(memos=True)
    texts |= {memo for flow in ALL_FLOWS for memo in flow.memos}
    texts |= {memo for _, memo in simulator_data("habits")["gateways"]}
    relationship = journal.relate("clients")
    for text in sorted(texts):
        if text.startswith("@"):
            assert text[1:] in pools()
        else:
            assert replace(relationship, template=f"Row {text}").describe(journal.rng, DAY, 100).startswith("Row")
