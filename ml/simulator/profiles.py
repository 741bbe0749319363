"""Inventing a business: its trade, owners, names, size and accounts."""

from functools import cache
from random import Random

from ml.enrichment.datafiles import read_data
from ml.enrichment.references import ABN_WEIGHTS
from ml.simulator import invented_names
from ml.simulator.business import TYPICAL_MONTHLY_REVENUE, Business, Scenario, SimulatedAccount
from ml.simulator.draws import digits, log_uniform, weighted
from ml.simulator.vocabulary import Trade, banks, flows, simulator_data, trades

NEARBY_SUBURBS = 8
INVENTED_BANK_CHANCE = 0.2
# Some exports and data feeds cut every description to one of these widths.
CUT_CHANCE, CUT_WIDTHS = 0.18, (18, 20, 22, 24, 24, 26, 28, 30, 32, 35, 40)
# The chance that a business has each further account, and that it supplies the statements.
FURTHER_ACCOUNTS = (
    ("savings", 0.65, 0.75),
    ("savings", 0.15, 0.5),
    ("trading", 0.25, 0.75),
    ("card", 0.5, 0.65),
    ("loan", 0.2, 0.6),
    ("household", 0.2, 1.0),
)
SIMPLE_FURTHER_ACCOUNTS = (("savings", 0.8, 1.0), ("savings", 0.2, 0.0))
OTHER_BANK_CHANCE = {"savings": 0.2, "trading": 0.65, "card": 0.35, "loan": 0.1, "household": 0.45}
# Structures, for revenue under and over $500,000 a year.
SMALL_STRUCTURES = {"sole_trader": 42, "company": 35, "partnership": 13, "trust": 10}
LARGE_STRUCTURES = {"sole_trader": 6, "company": 60, "partnership": 12, "trust": 22}


def invent_business(
    rng: Random, *, scenario: Scenario, industry: str | None = None, bank: str | None = None, simple: bool = False
) -> Business:
    trade = trades()[industry or rng.choice(_simple_trades() if simple else list(trades()))]
    state, suburbs = _location(rng, trade)
    if simple:
        revenue = TYPICAL_MONTHLY_REVENUE * min(max(rng.lognormvariate(0, 0.5), 0.5), 5)
        structure = "company"
    else:
        revenue = log_uniform(rng, *trade.revenue) * 100_000 / 12
        structures = SMALL_STRUCTURES if revenue * 12 < 500_000_00 else LARGE_STRUCTURES
        structure = weighted(rng, structures | ({"partnership": 70} if "farm" in trade.traits else {}))

    family = invented_names.surname(rng)
    owners, spouse = _owners(rng, family, structure, simple=simple)
    has_trust = structure == "trust" or (structure == "company" and not simple and rng.random() < 0.35)
    trust = rng.choice(simulator_data("names")["family_trusts"]).format(family=family) if has_trust else ""
    stem = family if rng.random() < 0.2 else invented_names.stem(rng, suburbs=suburbs[:1])
    name = f"{stem} {rng.choice(trade.names)}"
    accounts = _open_accounts(rng, bank or _draw_bank(rng, simple=simple), owners[0], simple=simple)

    traits = {structure, *trade.traits, *(account.type for account in accounts)}
    traits |= {trait for trait, held in (("spouse", spouse), ("family_trust", trust)) if held}
    traits |= {"incorporated" if structure in ("company", "trust") else "unincorporated"}
    traits |= {trait for trait, chance in simulator_data("habits")["traits"].items() if rng.random() < chance}
    return Business(
        customer=name,
        legal_name=_legal_name(rng, structure, name, owners, trust),
        trading_name=name,
        abn=_invent_abn(rng),
        trade=trade.name,
        industry=trade.name if industry or simple else _stated_industry(rng, trade),
        structure=structure,
        owners=owners,
        spouse=spouse,
        family_trust=trust,
        state=state,
        suburbs=suburbs,
        accounts=accounts,
        traits=frozenset(traits),
        monthly_revenue=round(revenue),
        scenario=scenario,
        simple=simple,
        description_width=rng.choice(CUT_WIDTHS) if not simple and rng.random() < CUT_CHANCE else None,
    )


@cache
def _simple_trades() -> list[str]:
    """Return the trades that have modest invoices and earn little through flows marked `hard`."""

    def hard_share(trade: Trade) -> float:
        return sum(share for name, share in trade.income.items() if name in flows() and flows()[name].hard)

    return [name for name, trade in trades().items() if hard_share(trade) <= 25 and trade.invoice[1] <= 8000]


def _location(rng: Random, trade: Trade) -> tuple[str, list[str]]:
    """Return a state, and the business's own suburb or town followed by those nearby."""
    cities = read_data("places")["suburbs"]
    state = weighted(rng, {state: len(names) for state, names in cities.items()})
    is_rural = "farm" in trade.traits or rng.random() < 0.2
    return state, rng.choices((simulator_data("names")["towns"] if is_rural else cities)[state], k=NEARBY_SUBURBS)


def _owners(rng: Random, family: str, structure: str, *, simple: bool) -> tuple[list[str], str]:
    """Return the owners, and the first owner's spouse, who may be an owner too or be empty."""
    owner = f"{invented_names.given_name(rng)} {family}"
    spouse = f"{invented_names.given_name(rng)} {family if rng.random() < 0.75 else invented_names.surname(rng)}"
    if structure == "partnership" or (structure != "sole_trader" and rng.random() < 0.4):
        if simple or rng.random() < 0.7:
            return [owner, spouse], spouse
        return [owner, f"{invented_names.given_name(rng)} {invented_names.surname(rng)}"], spouse
    return [owner], spouse if not simple and rng.random() < 0.7 else ""


def _legal_name(rng: Random, structure: str, trading_name: str, owners: list[str], trust: str) -> str:
    first, last = owners[0].split(maxsplit=1), owners[-1].split(maxsplit=1)
    if structure == "sole_trader":
        return owners[0]
    if structure == "partnership":
        shared = f"{first[0][0]} & {last[0][0]} {first[1]}"
        return shared if first[1] == last[1] else f"{first[0][0]} {first[1]} & {last[0][0]} {last[1]}"
    other = rng.choice((invented_names.made_up_word(rng), f"{first[1]} Enterprises", f"{first[1]} Holdings"))
    company = f"{trading_name if rng.random() < 0.65 else other} Pty Ltd"
    if structure == "trust":
        return rng.choice((f"{company} ATF {trust}", f"The Trustee for {trust}", company))
    return company


def _stated_industry(rng: Random, trade: Trade) -> str:
    """Lenders record an industry in their own words, broadly, or not at all."""
    return rng.choice((trade.name, *rng.choices(trade.described_as, k=3), trade.sector, "", ""))


def _draw_bank(rng: Random, *, simple: bool = False) -> str:
    if not simple and rng.random() < INVENTED_BANK_CHANCE:
        return f"{invented_names.made_up_word(rng)} {rng.choice(simulator_data('invented_banks')['kinds'])}"
    return weighted(rng, {name: bank["share"] for name, bank in banks().items() if not simple or bank["share"] >= 2})


def _open_accounts(rng: Random, main_bank: str, owner: str, *, simple: bool) -> list[SimulatedAccount]:
    further = SIMPLE_FURTHER_ACCOUNTS if simple else FURTHER_ACCOUNTS
    wanted = [("trading", True)]
    wanted += [(kind, rng.random() < supplied) for kind, chance, supplied in further if rng.random() < chance]
    endings = rng.sample(range(1000, 10000), len(wanted))
    accounts: list[SimulatedAccount] = []
    bsbs: dict[str, str] = {}
    for (kind, supplied), ending in zip(wanted, endings, strict=True):
        bank = _draw_bank(rng) if accounts and not simple and rng.random() < OTHER_BANK_CHANCE[kind] else main_bank
        details = banks().get(bank, {})
        bsb = bsbs.setdefault(bank, f"{details.get('bsb') or digits(rng, 3)}-{digits(rng, 3)}")
        number = f"{digits(rng, 12 if kind == 'card' else 4 if simple else rng.choice((4, 5)))}{ending}"
        product = details.get("products", {}).get(kind)
        if not (product and (simple or rng.random() < 0.3)):
            names = simulator_data("habits")["account_names"]
            pattern = rng.choice(names["unhelpful" if rng.random() < 0.4 else kind])
            product = pattern.format(bank=bank, last4=ending, number=len(accounts) + 1, given=owner.split()[0])
        accounts.append(SimulatedAccount(bank, product, bsb, number, kind, supplied))
    return accounts


def _invent_abn(rng: Random) -> str:
    body = digits(rng, 9)
    total = sum(int(digit) * weight for digit, weight in zip(body, ABN_WEIGHTS[2:], strict=True))
    return f"{11 + (-total - 1) % 89}{body}"
