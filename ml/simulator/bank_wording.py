"""How a bank words its rows. Invented banks keep a model from learning only the layouts of the real ones."""

import re
from random import Random

from ml.simulator.vocabulary import banks, simulator_data

# Banks change their wording over the years, and data feeds rewrite it.
COMMON_WORDING_CHANCE = 0.12
ABBREVIATING_CHANCE, CAPITALS_CHANCE = 0.25, 0.5
WORD_OUTSIDE_FIELDS = re.compile(r"[A-Za-z]+(?![^{]*\})")
# Each template of these methods is a different event, and not another wording of the same one.
MIXED_METHODS = ("fee", "fee_refund", "card_fee")


class BankWording:
    """One bank's templates, as one customer sees them. A method keeps the same few templates throughout."""

    def __init__(self, rng: Random, bank: str) -> None:
        self._rng = rng
        self._real = banks().get(bank)
        self._templates: dict[str, list[str]] = {}
        parts = simulator_data("invented_banks")
        name = f"{{{'NAME' if rng.random() < CAPITALS_CHANCE else 'name'}:.{rng.choice(parts['name_widths'])}}}"
        self._layout: str = rng.choice(parts["marks"]).join(rng.choice(parts["orders"])).replace("{name}", name)
        self._abbreviates = not self._real and rng.random() < ABBREVIATING_CHANCE

    def template(self, method: str) -> str:
        if method not in self._templates:
            self._templates[method] = [self._abbreviated(template) for template in self._choose_templates(method)]
        return self._rng.choice(self._templates[method])

    def _choose_templates(self, method: str) -> list[str]:
        rng, parts = self._rng, simulator_data("invented_banks")
        count = 6 if method in MIXED_METHODS else 2
        common: list[str] = simulator_data("methods")[method]
        if self._real:
            is_own = method in self._real and rng.random() > COMMON_WORDING_CHANCE
            return list(self._real[method]) if is_own else rng.choices(common, k=count)
        if method not in parts["labels"]:
            return rng.choices(common + parts["rows"].get(method, []), k=count)
        layout = self._layout
        if method == "card":
            layout = re.sub(r"(Ref: )?\{memo\}", rng.choice(("{suburb}", "{SUBURB} AU", "")), layout)
        return [layout.replace("{label}", label) for label in rng.choices(parts["labels"][method], k=count)]

    def _abbreviated(self, template: str) -> str:
        if not self._abbreviates:
            return template
        short = simulator_data("invented_banks")["abbreviations"]
        return WORD_OUTSIDE_FIELDS.sub(
            lambda word: self._rng.choice(short.get(word[0].lower(), [word[0]])).upper(), template
        )
