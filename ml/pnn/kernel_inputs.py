"""The kernel's inputs for a batch of rows: score terms and neighbouring patterns, before the widths are applied."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from ml.features.behaviour import TOKENS
from ml.features.encoding import Encoded, Feature, encode
from ml.features.hashing import Distinct, Floats, Indices, combine, positions, spread, starts_of
from ml.features.inputs import Inputs
from ml.pnn.fitted_model import FittedModel
from ml.pnn.linear import unit_scores
from ml.pnn.pattern_index import Links, PatternIndex, Queries
from ml.pnn.profiles import CounterpartyCounts, Profiles

BLOCK_ROWS, BLOCK_SUBJECTS, BLOCK_CUSTOMER_PAIRS = 65_536, 12_288, 4_000_000
# A customer with this many training labels is known to the scores, which then deserve other widths.
KNOWN_LABELS = 25
UNFAMILIAR_NOVELTY, UNFAMILIAR_SIZE = 0.5, 100

CUSTOMER_DISTANCES = ("other_dealings", "other_mix", "other_industry")
CONTEXT = ("always", "novelty", "own_match", "shared_match")


@dataclass(frozen=True)
class Voters:
    """The patterns of one index that vote on each subject. Subjects with the same wording share their `links`."""

    index: PatternIndex
    links: Links
    subject: Indices
    link: Indices
    customer_terms: Floats  # One row for each of `CUSTOMER_DISTANCES`, or none.

    @property
    def pattern(self) -> Indices:
        return self.links.pattern[self.link]

    @property
    def category(self) -> Indices:
        return self.index.patterns.category[self.links.pattern][self.link]

    def matched(self, subjects: int) -> NDArray[np.bool_]:
        """Whether a pattern with the same counterparty and direction votes on each subject."""
        return np.bincount(self.subject[self.links.same_counterparty[self.link]], minlength=subjects) > 0


@dataclass(frozen=True)
class KernelInputs:
    """Row `i`'s score from `terms[j]` is `table[units[i, j]]`."""

    inputs: Inputs
    encoded: Encoded
    known: bool
    terms: tuple[str, ...]
    table: torch.Tensor
    units: torch.Tensor
    context: Floats
    background: NDArray[np.bool_]  # Per subject, the categories whose background pattern votes.
    own: Voters
    shared: Voters
    carriers: Indices  # The own voters that settle their subject's category.
    unfamiliar: NDArray[np.bool_]


def kernel_inputs(
    model: FittedModel, inputs: Inputs, own: PatternIndex, history: CounterpartyCounts | None
) -> Iterator[tuple[Indices, KernelInputs]]:
    """Yield (row numbers, kernel inputs) for each batch of `inputs`, in bounded memory."""
    population = model.population
    customers = Distinct(inputs.keys["customer"])
    known = population.labels[positions(population.customers, customers.keys)] >= KNOWN_LABELS
    known &= "customer" in model.config.groups
    order = np.argsort(customers.number + len(customers) * known[customers.number], kind="stable")
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    rows = np.argsort(rank[inputs.subject])
    subject = rank[inputs.subject[rows]]
    customer = np.cumsum(np.diff(customers.number[order], prepend=-1) != 0)[subject]
    first_known = int(np.searchsorted(subject, np.count_nonzero(~known[customers.number])))
    most_customers = max(BLOCK_CUSTOMER_PAIRS // (len(population.customers) + 1), 1)

    start = 0
    while start < len(rows):
        end = min(
            start + BLOCK_ROWS,
            int(np.searchsorted(subject, subject[start] + BLOCK_SUBJECTS)),
            int(np.searchsorted(customer, customer[start] + most_customers)),
            first_known if start < first_known else len(rows),
        )
        block = rows[start:end]
        yield block, _block_inputs(model, inputs.take(block), own, history, known=start >= first_known)
        start = end


def _block_inputs(
    model: FittedModel, inputs: Inputs, own_index: PatternIndex, history: CounterpartyCounts | None, *, known: bool
) -> KernelInputs:
    config = model.config
    encoded = encode(inputs, config.groups, model.vocabularies)
    customers = Distinct(inputs.keys["customer"])
    profiles = model.population.profiles(customers.keys, history)
    scores = _scores(model, encoded, own_index, profiles, customers, inputs.subject)
    table = torch.cat([table for _, table in scores.values()])
    firsts = np.cumsum([0, *(len(table) for _, table in scores.values())])
    units = np.empty((len(scores), len(inputs)), np.int32)
    for place, (unit, _) in enumerate(scores.values()):
        np.add(unit, firsts[place], out=units[place], casting="unsafe")

    texts, text = encoded.texts, encoded.text
    customer, wording, party = (inputs.keys[name] for name in ("customer", "text", "party"))
    queries = Queries(customer, wording, party, inputs.sign, texts.sketches[text], texts.stems[text])
    own = _own_voters(model, own_index, queries)
    shared = _shared_voters(model, queries, inputs, profiles, customers)
    settled = own.links.same_counterparty & own_index.settles[own.links.pattern]

    subjects, novel = inputs.subjects, len(own_index.categories) - len(config.categories)
    own_match, shared_match = own.matched(subjects), shared.matched(subjects)
    strange = (texts.known_words[text] == 0) & ("description" in config.groups) & ~own_match & ~shared_match
    strange &= (texts.novelty[text] > UNFAMILIAR_NOVELTY) | (texts.stems[text, 0] == 0)
    strange |= (inputs.sign != 0) & ~np.isin(inputs.sign, model.patterns.sign) & ~own_match
    return KernelInputs(
        inputs=inputs,
        encoded=encoded,
        known=known,
        terms=tuple(scores),
        table=torch.nn.functional.pad(table, (0, novel)) if novel else table,
        units=torch.as_tensor(units, device=config.device).T.contiguous(),
        context=np.column_stack([np.ones(subjects), texts.novelty[text], own_match, shared_match]).astype(np.float32),
        background=np.pad(config.allowed, ((0, 0), (0, novel)))[inputs.sign + 1],
        own=own,
        shared=shared,
        carriers=np.flatnonzero(settled[own.link]),
        unfamiliar=strange[inputs.subject] | (np.abs(inputs.cents / 1) > UNFAMILIAR_SIZE * model.largest_cents),
    )


def _scores(
    model: FittedModel, encoded: Encoded, own: PatternIndex, profiles: Profiles, customers: Distinct, subject: Indices
) -> dict[str, tuple[Indices, torch.Tensor]]:
    """For each term, every row's unit and every unit's score per category."""
    customer = customers.number[subject]
    features = encoded.features | {"profile": Feature(customer, (profiles.vectors,))}
    # The behaviour terms of a model that never met any are zero, and would still be added to every row.
    weights = {name: w for name, w in model.weights.items() if len(w) > 1 or name not in TOKENS}
    scores = {name: (features[name].unit, unit_scores(features[name], w)) for name, w in weights.items()}
    if "customer" in model.config.groups:
        lifts = {"mix": np.log((profiles.mix + 0.01) / (model.shares + 0.01)), "habits": own.habits(customers.keys)}
        scores |= {name: (customer, torch.as_tensor(lift, device=model.config.device)) for name, lift in lifts.items()}
    return scores


def _own_voters(model: FittedModel, index: PatternIndex, queries: Queries) -> Voters:
    links = index.near(queries)
    link = np.flatnonzero(_eligible(model, index, links, queries) & ("customer" in model.config.groups))
    return Voters(index, links, links.query[link], link, np.empty((0, len(link)), np.float32))


def _shared_voters(
    model: FittedModel, queries: Queries, inputs: Inputs, profiles: Profiles, customers: Distinct
) -> Voters:
    index, population = model.shared_index, model.population
    wordings = Distinct(combine(combine(queries.party, queries.wording), queries.sign))
    distinct = queries.take(wordings.place)
    links = index.near(distinct)
    eligible = np.flatnonzero(_eligible(model, index, links, distinct))
    sizes = np.bincount(links.query[eligible], minlength=len(wordings))
    subject, place = spread(starts_of(sizes)[wordings.number], sizes[wordings.number])
    link = eligible[place]
    author = population.pattern_customer[links.pattern][link]
    personal = "customer" in model.config.groups
    if personal:  # A customer's own labels vote in the own index, as they stand now.
        others = np.flatnonzero(author != positions(population.customers, queries.customer)[subject])
        subject, link, author = subject[others], link[others], author[others]

    terms = np.zeros((len(CUSTOMER_DISTANCES), len(link)), np.float32)
    if personal:
        pair = (customers.number * (len(population.customers) + 1))[subject] + author
        terms[0], terms[1] = (unlike.take(pair) for unlike in population.unlikeness(profiles))
    terms[2] = inputs.keys["industry"][subject] != index.patterns.industry[links.pattern][link]
    return Voters(index, links, subject, link, terms)


def _eligible(model: FittedModel, index: PatternIndex, links: Links, queries: Queries) -> NDArray[np.bool_]:
    """Whether each pattern's category may be given to its query. One that is new to the model keeps its direction."""
    allowed, category = model.config.allowed, index.patterns.category[links.pattern]
    sign, last = queries.sign[links.query], allowed.shape[1] - 1
    same_direction = sign == index.patterns.sign[links.pattern]
    eligible: NDArray[np.bool_] = np.where(category <= last, allowed[sign + 1, category.clip(max=last)], same_direction)
    return eligible
