"""An exact explanation in plain words. It quotes only the row itself, so whoever sees the row may read it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from string import capwords
from typing import Any, NamedTuple

from ml.enrichment.datafiles import read_data
from ml.enrichment.vocabulary import Channel, Kind, Recurrence, Tag
from ml.explainers.behaviour_reasons import describe_behaviour
from ml.features.groups import FEATURES
from ml.pnn.results import Evidence, Explanation
from ml.pools.label_ids import is_pooled

NEAR_TIE = 0.15
# In log-odds. A cause is named if it reaches the first, and this share of the strongest cause.
LEAST_EFFECT, LEAST_SHARE = 0.1, 0.12
# A cause that points elsewhere is named if it is this strong, and the answer is no surer than this.
LEAST_DOUBT, BEYOND_DOUBT = 0.5, 0.98
MOST_CAUSES, MOST_WORDS = 3, 2
SHORTEST_WORD = 3
BEHAVIOURS = tuple(feature for feature, group in FEATURES.items() if group == "behaviour")

# Features that a person would take for one cause.
CAUSES = {
    "words": ("words", "word_pairs"),
    "examples": ("similar_wording", "same_counterparty"),
    "own_labels": ("own_labels",),
    "counterparty": ("counterparty", "industry_counterparty"),
    "kind": ("kind",),
    "channel": ("channel",),
    "tag": ("tag",),
    "recurrence": ("recurrence",),
    "amount": ("size", "roundness", "usual_amount"),
    "calendar": ("calendar",),
    "bank": ("bank",),
    "industry": ("industry",),
    "customer": ("customer", "profile", "habits"),
    **{feature: (feature,) for feature in BEHAVIOURS},
}
KINDS = {
    Kind.LENDER: "a known lender",
    Kind.PAYDAY_LENDER: "a known payday lender",
    Kind.PROCESSOR: "a card processor",
    Kind.PLATFORM: "a sales or booking platform",
    Kind.INVOICING: "an invoicing service",
    Kind.BOOKMAKER: "a known gambling operator",
    Kind.TAX_OFFICE: "a tax office",
    Kind.CRYPTO: "a crypto exchange",
    Kind.WATCH_LIST: "on a list of known names",
    Kind.GOVERNMENT: "a government body",
    Kind.INSURER: "an insurer",
    Kind.PROPERTY: "a landlord or property agent",
    Kind.VEHICLE: "a fuel, toll or vehicle business",
    Kind.TRAVEL: "a travel business",
    Kind.SOFTWARE: "a software or advertising service",
    Kind.PROFESSIONAL: "a professional firm",
    Kind.FREIGHT: "a freight carrier",
    Kind.CONSUMER: "a shop or service for households",
    Kind.OWN_BUSINESS: "the business itself",
    Kind.OWNER: "an owner",
    Kind.RELATED: "named like an owner's family or trust",
}
CHANNELS = {
    Channel.CARD: "it was a card payment",
    Channel.ATM: "it was made at an ATM",
    Channel.BPAY: "it was paid by BPAY",
    Channel.OSKO: "it was paid by Osko or PayID",
    Channel.CASH: "it was cash",
    Channel.SETTLEMENT: "it is a settlement of sales",
    Channel.INTERNATIONAL: "it was an international payment",
}
TAGS = {
    Tag.OWN_TRANSFER: "a transfer between the business's own accounts",
    Tag.OWNER: "money to or from an owner",
    Tag.OVERDRAWN_FEE: "an overdrawn fee",
    Tag.INTEREST: "interest",
    Tag.TAX_ARREARS: "a payment of overdue tax",
    Tag.INSURANCE_CLAIM: "an insurance claim",
    Tag.WINNINGS: "winnings",
    Tag.LOAN: "part of a loan",
    Tag.WAGES: "wages",
    Tag.INVOICE: "payment of an invoice",
}


class Clause(NamedTuple):
    """`plain` is the applicant's wording, which says nothing of models, labels or other customers."""

    full: str
    plain: str


@dataclass(frozen=True)
class Reason:
    """`causes` are strongest first. `cautions` are whole sentences."""

    category: str
    causes: list[str]
    cautions: list[str]
    applicant: str

    @property
    def line(self) -> str:
        return f"{self.category}, because {listed(self.causes)}."

    @property
    def bookkeeper(self) -> str:
        return " ".join([self.line, *self.cautions])


def reason_for(explanation: Explanation, row: Mapping[str, Any], names: Mapping[str, str]) -> Reason:
    """`row` is the enriched row, and `names` gives each category's name by its code."""
    effects = {cause: sum(explanation.features.get(name, 0) for name in parts) for cause, parts in CAUSES.items()}
    least = max(LEAST_EFFECT, LEAST_SHARE * max(effects.values()))
    strongest = sorted(effects, key=lambda cause: -effects[cause])
    found = (_clause(cause, explanation, row) for cause in strongest if effects[cause] >= least)
    clauses = [clause for clause in found if clause][:MOST_CAUSES] or [_for_want_of_evidence(row)]

    name = names.get(explanation.category, explanation.category)
    cautions = []
    applicant = f"We counted this as “{name}” because {listed([clause.plain for clause in clauses[:2]])}."
    if rival := near_tie(explanation):
        other, share = names.get(rival, rival), explanation.probabilities[rival]
        cautions.append(f"It is a near tie with {other}: {explanation.confidence:.0%} against {share:.0%}.")
        applicant += f" It was a close call, and it could be “{other}”."
    # Words for and against can cancel out, so the one that is most against stands for them all.
    against = effects | {"words": min((effect for _, effect in explanation.words), default=0)}
    weakest = min(against, key=against.__getitem__)
    in_doubt = explanation.confidence < BEYOND_DOUBT and against[weakest] <= -LEAST_DOUBT
    if in_doubt and (doubt := _doubt(weakest, explanation)):
        cautions.append(f"{doubt} the other way.")
    if explanation.unfamiliar:
        cautions.append("The model has seen nothing like this row, so a person should check it.")
        applicant += " We have not seen one like it before, so please tell us if that is wrong."
    return Reason(name, [clause.full for clause in clauses], cautions, applicant)


def near_tie(explanation: Explanation) -> str | None:
    """The runner-up, where it is close behind."""
    others = {code: share for code, share in explanation.probabilities.items() if code != explanation.category}
    rival = max(others, key=others.__getitem__, default=None)
    return rival if rival and explanation.confidence < others[rival] + NEAR_TIE else None


def listed(parts: Sequence[str]) -> str:
    *first, last = parts
    joint = ", and " if len(first) > 1 or " and " in "".join(parts) else " and "
    return f"{', '.join(first)}{joint}{last}" if first else last


def _clause(cause: str, explanation: Explanation, row: Mapping[str, Any]) -> Clause | None:
    """A cause in words, or nothing where it is the absence of something, which would persuade nobody."""
    value = row.get(cause)
    match cause:
        case "words" if words := _telling_words(explanation, sign=1):
            return _same(f"the description says {words}")
        case "examples" if voters := _supporters(explanation, "shared"):
            return Clause(f"it reads like {_counted(voters)}", "it reads like other transactions of that kind")
        case "own_labels" if voters := _supporters(explanation, "own"):
            same = [voter for voter in voters if voter.same_counterparty]
            count = sum(voter.count for voter in same or voters)
            which = "with the same counterparty" if same else "like it"
            return Clause(
                f"a person gave that category to {count:,} of this customer's transactions {which}",
                f"we have checked {'another' if count == 1 else 'others'} of yours like it",
            )
        case "counterparty" if value:
            return _same(f"that is usual for its counterparty ({capwords(value)})")
        case "kind" if value:
            return _same(f"the other party is {KINDS.get(value) or _a(Kind(value).label)}")
        case "channel" if value:
            return _same(CHANNELS.get(value) or f"it was {_a(Channel(value).label)}")
        case "tag" if value:
            return _same(f"the wording marks it as {TAGS.get(value) or _a(Tag(value).label)}")
        case "recurrence" if value:
            return _same("it comes at no set interval" if value == Recurrence.IRREGULAR else f"it repeats {value}")
        case "amount":
            return _same(_about_amount(explanation.features, row["amount"]))
        case "calendar":
            return _same("it falls on a day when that category is common")
        case "bank" if value:
            return _same(f"that category is common in {value} accounts")
        case "industry" if value:
            return _same(f"that category is common in the industry ({value.lower()})")
        case _ if cause in BEHAVIOURS and (seen := describe_behaviour(cause, row)):
            return _same(seen)
        case "customer":
            return Clause("it fits this customer's other dealings", "it fits your other transactions")
    return None


def _doubt(cause: str, explanation: Explanation) -> str | None:
    if cause == "words":
        words = _telling_words(explanation, sign=-1)
        return f"In the description, {words} point{'' if ' and ' in words else 's'}" if words else None
    return {
        "examples": "Similar examples point",
        "own_labels": "Some of this customer's own labels point",
        "counterparty": "The counterparty points",
        "kind": "The kind of counterparty points",
        "amount": "The amount points",
        "rhythm": "The counterparty's pattern of payments points",
        "leg": "The customer's other accounts point",
        "account": "The type of account points",
    }.get(cause)


def _for_want_of_evidence(row: Mapping[str, Any]) -> Clause:
    return _same(
        f"nothing in it stands out, and that is the likeliest for money {'out' if row['amount'] < 0 else 'in'}"
    )


def _telling_words(explanation: Explanation, *, sign: int) -> str:
    totals: dict[str, float] = defaultdict(float)
    for word, effect in explanation.words:
        if "#" not in word and len(word) >= SHORTEST_WORD and word not in _fillers():
            totals[word] += sign * effect
    least = max(LEAST_EFFECT, max(totals.values(), default=0) / 3)
    strongest = sorted(totals, key=lambda word: -totals[word])[:MOST_WORDS]
    words = [f"“{word}”" for word in totals if word in strongest and totals[word] >= least]
    return " and ".join(words)


@cache
def _fillers() -> frozenset[str]:
    """Words that can count, as the picture of the words shows, but that would persuade nobody if quoted as a reason."""
    words, places = read_data("wording")["words"], read_data("places")
    codes = [word for part in ("states", "countries") for spellings in places[part].values() for word in spellings]
    return frozenset([*words["legal"], *words["title"], *words["date"], *codes, *read_data("wording")["fillers"]])


def _supporters(explanation: Explanation, bank: str) -> list[Evidence]:
    return [voter for voter in explanation.evidence if voter.bank == bank and voter.category == explanation.category]


def _counted(voters: list[Evidence]) -> str:
    counts = dict.fromkeys(("reviewed", "pooled", "simulated"), 0)
    for voter in voters:
        first = voter.label_ids[0]
        counts["pooled" if is_pooled(first) else "simulated" if first < 0 else "reviewed"] += voter.count
    described = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f"{described} example{'s' if sum(counts.values()) > 1 else ''} of that category"


def _about_amount(features: Mapping[str, float], cents: int) -> str:
    strongest = max(CAUSES["amount"], key=features.__getitem__)
    if strongest == "usual_amount":
        return "the amount is a usual one with this counterparty"
    if strongest == "roundness" and cents and cents % 1000 == 0:
        return "the amount is a round sum"
    return "the amount is typical of that category"


def _a(label: str) -> str:
    return f"a {label.lower()}"


def _same(text: str) -> Clause:
    return Clause(text, text)
