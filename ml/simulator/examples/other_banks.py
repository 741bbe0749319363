"""Made-up banks, so that a model learns what a row says and not how a few known banks lay it out."""

import re
from dataclasses import dataclass
from random import Random
from typing import Self

from ml.simulator.examples.vocabulary import simulator_data

ABBREVIATING_CHANCE, CAPITALS_CHANCE = 0.25, 0.5
WORD_OUTSIDE_FIELDS = re.compile(r"[A-Za-z]+(?![^{]*\})")


@dataclass(frozen=True)
class OtherBank:
    """One bank's habits. `data/other_banks.toml` has the parts that they are drawn from."""

    layout: str
    abbreviates: bool

    @classmethod
    def invent(cls, rng: Random) -> Self:
        parts = simulator_data("other_banks")
        name = f"{{{'NAME' if rng.random() < CAPITALS_CHANCE else 'name'}:.{rng.choice(parts['name_widths'])}}}"
        layout = rng.choice(parts["marks"]).join(rng.choice(parts["orders"])).replace("{name}", name)
        return cls(layout, abbreviates=rng.random() < ABBREVIATING_CHANCE)

    def template(self, rng: Random, method: str) -> str:
        parts = simulator_data("other_banks")
        if method in parts["labels"]:
            template = self.layout.replace("{label}", rng.choice(parts["labels"][method]))
            if method == "card":
                template = re.sub(r"(Ref: )?\{memo\}", rng.choice(("{suburb}", "{SUBURB} AU", "")), template)
        else:
            template = rng.choice(parts["rows"].get(method) or simulator_data("banks")["common"][method])
        if not self.abbreviates:
            return template
        short = parts["abbreviations"]
        return WORD_OUTSIDE_FIELDS.sub(lambda word: rng.choice(short.get(word[0].lower(), [word[0]])).upper(), template)
