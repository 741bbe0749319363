"""Mapping columns to fields: by heading where the headings are known, and otherwise by content."""

import re
from itertools import combinations, permutations

import polars as pl

from core.text import fold_words
from transactions.formats.currencies import currency_code
from transactions.formats.phrases import CARD_HEADING, CARD_PAYMENT, direction_of, directions_of
from transactions.formats.reading import FIELDS, ColumnsInDoubt
from transactions.formats.tabular.column_samples import (
    ColumnSample,
    are_complementary,
    balance_runs_across,
    balance_score,
    fits_balance,
    net_amounts,
)
from transactions.formats.tabular.headings import DEBIT_OR_CREDIT, MONEY_FIELDS, parse_heading
from transactions.formats.tabular.table import Table
from transactions.formats.text import quote

_MAPPABLE = re.compile("|".join([*FIELDS, r"description_\d+", "type", "category_source"]))

# What set each category, in this application's own exports.
_CATEGORY_SOURCES = {"model", "rule", "person"}


class _ColumnFinder:
    """Builds `mapping`, from field name to column index. `doubts` has a warning for each guess."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.free = [ColumnSample(at, name, [row[at] for row in table.sample]) for at, name in enumerate(table.headers)]
        self.chosen: dict[str, ColumnSample] = {}
        self.doubts: list[str] = []

    @property
    def mapping(self) -> dict[str, int]:
        return {field: column.index for field, column in self.chosen.items()}

    def find(self) -> dict[str, int]:
        self._find_date()
        self._find_money()
        self._swap_ledger_columns()
        self._find_balance_direction()
        self._find_direction()
        self._find_labels()
        self._find_description()
        self._find_account()
        return self.mapping

    def _named(self, field: str) -> list[ColumnSample]:
        """The unassigned columns whose heading fits the field, best match first and empty ones last."""
        fitting = [column for column in self.free if field in column.ranks]
        return sorted(fitting, key=lambda column: (not column.values, column.ranks[field]))

    def _take(self, field: str, candidates: list[ColumnSample]) -> bool:
        if candidates:
            self.chosen[field] = candidates[0]
            self.free.remove(candidates[0])
        return bool(candidates)

    def _cannot_map(self, cause: str) -> ColumnsInDoubt:
        return ColumnsInDoubt(f"{cause} Upload the file to map its columns by hand.", self.table.layout(self.mapping))

    def _find_date(self) -> None:
        named = self._named("date")
        dated = [column for column in named if column.holds_dates]
        fullest = max((len(column.values) for column in dated), default=0)
        dated = [column for column in dated if len(column.values) >= 0.9 * fullest]
        unnamed = [c for c in self.free if c.holds_dates and not c.holds_money and not c.ranks.keys() & {*MONEY_FIELDS}]
        separated = [column for column in unnamed if not column.holds_numbers]
        compact = [column for column in unnamed if all(len(text) == 8 for text in column.values)]
        sure = [column for column in named if column.ranks["date"] < 3]
        if not self._take("date", dated or sure or separated or compact):
            raise self._cannot_map("No column holds dates.")
        self._take("other_date", [c for c in self._named("date") if c.holds_dates and c.ranks["date"] < 4])
        self.free = [column for column in self.free if column not in separated]

    def _find_money(self) -> None:
        def named(field: str) -> list[ColumnSample]:
            return [column for column in self._named(field) if column.holds_numbers or not column.values]

        amounts = sorted(named("amount"), key=_amount_preference) or [
            column for column in self._named("amount") if column.ranks["amount"] < 2
        ]
        # An amount that is net of fees is what reached the account. One that is net of tax is not.
        if self._named("tax") and not self._named("fee"):
            amounts.sort(key=lambda column: fold_words(column.name).startswith("net"))
        outs, ins = named("debit"), named("credit")
        self._take("balance", sorted(named("balance"), key=lambda column: len(set(column.values)) < 2))
        unsigned = amounts and not (amounts[0].cents < 0).any()
        split = outs and ins and (outs[0].values or ins[0].values or not amounts)
        if split and (not amounts or unsigned or not amounts[0].is_full or amounts[0].ranks["amount"] > 1):
            self._take("debit", outs)
            self._take("credit", ins)
        elif amounts:
            self._take_amount(amounts, ins)
        elif outs or ins:
            self._take_debit_or_credit(outs, ins)
        else:
            self._find_money_by_content()
        self.free = [column for column in self.free if column not in (*amounts, *outs, *ins)]

    def _swap_ledger_columns(self) -> None:
        others = {"debit": "credit", "credit": "debit"}
        sides = [column for field, column in self.chosen.items() if field in others and field in column.ranks]
        if any(DEBIT_OR_CREDIT.search(column.name) for column in sides) and self.table.is_ledger:
            self.chosen = {others.get(field, field): column for field, column in self.chosen.items()}
            self.doubts.append("This seems to be an accounting tool's ledger, so its debits were read as money in.")

    def _take_amount(self, amounts: list[ColumnSample], ins: list[ColumnSample]) -> None:
        if balance := self.chosen.get("balance"):
            amounts = sorted(amounts, key=lambda column: -balance_score(column.cents, balance))
        amount = amounts[0]
        if ins and ins[0].values and not amount.is_full and are_complementary(amount, ins[0]):
            self._take("debit", [amount])
            self._take("credit", ins)
            return
        self._take("amount", [amount])
        self._find_fee(amount, balance)
        if not balance:
            unnamed = [column for column in self.free if column.holds_money and not column.ranks]
            self._take("balance", [column for column in unnamed if fits_balance(amount.cents, column)])
        rivals = [c for c in amounts[1:] if _amount_preference(c) == _amount_preference(amount) and c.is_full]
        if "balance" not in self.chosen and any(not rival.cents.equals(amount.cents) for rival in rivals):
            self.doubts.append(f"Several columns could be the amount. Reading took {quote(amount.name)}.")

    def _find_fee(self, amount: ColumnSample, balance: ColumnSample | None) -> None:
        """A fee may be part of the amount or on top of it, and only the balance can tell which."""
        for fee in [column for column in self._named("fee") if column.cents.abs().sum()][:1]:
            gain = (
                balance_score(amount.cents - fee.cents.abs().fill_null(0), balance)
                - balance_score(amount.cents, balance)
                if balance
                else 0
            )
            is_undecided = (
                not gain and fold_words(fee.name) != "commission" and not re.search(r"(?i)\b(net|total)", amount.name)
            )
            if gain > 0 or (is_undecided and balance):
                self._take("fee", [fee])
            if is_undecided:
                taken = "on top of" if balance else "part of"
                self.doubts.append(f"No balance shows how {quote(fee.name)} counts. It was read as {taken} the amount.")

    def _take_debit_or_credit(self, outs: list[ColumnSample], ins: list[ColumnSample]) -> None:
        field, other = ("debit", "credit") if outs else ("credit", "debit")
        self._take(field, outs or ins)
        partners = self._named(other) or [
            c for c in self.free if c.holds_money and are_complementary(self.chosen[field], c)
        ]
        self._take(other, partners)

    def _find_money_by_content(self) -> None:
        unnamed = [column for column in self.free if column.holds_numbers and column.ranks.keys() <= {"direction"}]
        numbers = sorted(unnamed, key=lambda column: not column.holds_money)[:8]
        money = [column for column in numbers if column.holds_money] or numbers
        balances = [self.chosen["balance"]] if "balance" in self.chosen else numbers
        readings = [{"amount": column} for column in money if 10 * len(column.values) >= 8 * len(column.cells)]
        readings += [{"debit": a, "credit": b} for a, b in permutations(money, 2) if are_complementary(a, b)]
        proven = [
            (balance_score(net_amounts(reading), balance), {**reading, "balance": balance})
            for reading in readings
            for balance in balances
            if balance not in reading.values() and fits_balance(net_amounts(reading), balance)
        ]
        if proven:
            best = max(proven, key=lambda found: found[0])[1]
            if "debit" in best:
                self._take_pair(best["debit"], best["credit"])
            for field, column in best.items():
                if field not in self.chosen:
                    self._take(field, [column])
        else:
            self._guess_money(money)

    def _take_pair(self, debit: ColumnSample, credit: ColumnSample) -> None:
        """Take a debit and a credit column. A card's balance is what is owed, so it suggests them the wrong way
        round."""
        repaid = pl.Series([re.search(CARD_PAYMENT, " ".join(row)) is not None for row in self.table.sample])
        if debit.cents.filter(repaid).abs().sum():
            debit, credit = credit, debit
        elif credit.index < debit.index and len(credit.values) > len(debit.values):
            self.doubts.append(f"Reading took column {credit.index + 1} as money in. On a card, it would be spending.")
        self._take("debit", [debit])
        self._take("credit", [credit])

    def _guess_money(self, money: list[ColumnSample]) -> None:
        """With no balance to check against, assume the commonest layout, and ask for confirmation."""
        pairs = [(a, b) for a, b in combinations(money, 2) if are_complementary(a, b)]
        if pairs:
            first, second = pairs[0]
            is_second_out = (second.cents < 0).any() and not (first.cents < 0).any()
            self._take_pair(*((second, first) if is_second_out else (first, second)))
        elif not self._take(
            "amount", sorted(money, key=lambda column: (not column.is_full, not (column.cents < 0).any()))
        ):
            raise self._cannot_map("No column holds amounts.")
        if len(money) > 1 or not money[0].holds_money:
            taken = " and ".join(
                f"column {self.chosen[f].index + 1} as {FIELDS[f].lower()}" for f in MONEY_FIELDS if f in self.chosen
            )
            self.doubts.append(f"No heading names the amounts, and no balance proves them. Reading took {taken}.")

    def _find_balance_direction(self) -> None:
        """A DR or CR that follows the balance is the balance's own, if the rows then add up better."""
        if not (balance := self.chosen.get("balance")):
            return
        amounts = net_amounts(self.chosen)
        for column in self.free:
            if column.index == balance.index + 1 and {text.upper() for text in column.values} <= {"DR", "CR"}:
                marked = [f"{text} {mark}" for text, mark in zip(balance.cells, column.cells, strict=True)]
                if balance_score(amounts, ColumnSample(balance.index, balance.name, marked)) > balance_score(
                    amounts, balance
                ):
                    self._take("balance_direction", [column])

    def _find_direction(self) -> None:
        amount = self.chosen.get("amount")
        if not amount:
            return
        signed = (amount.cents < 0).any()

        def marks(column: ColumnSample) -> bool:
            directions = directions_of(column.cells)
            known = [directions[text] for text in column.cells if text]
            if not any(known):
                return False
            if "direction" in column.ranks:
                return True
            if self._named("description") == [column] and not self._named("payee"):
                return False  # In a short file, the only descriptions may all be words like "Fee" and "Refund".
            # Under another heading, "D" or "Sale" may be a mere type, so it must account for most rows.
            both = {1, -1} <= set(known)
            if signed:
                return all(known) and both and column.is_full
            return all(known) or (2 * sum(map(bool, known)) > len(known) and not column.ranks.keys() - {"type"})

        candidates = [c for c in self.free if "status" not in c.ranks and "category" not in c.ranks and marks(c)]
        self._take("direction", sorted(candidates, key=lambda column: "direction" not in column.ranks))

    def _find_labels(self) -> None:
        for field in ("status", "industry", "category", "external_id", "bank_id"):
            self._take(field, self._named(field))
        if "category" in self.chosen:
            sources = self._named("category_source")
            self._take("category_source", [c for c in sources if {*map(str.lower, c.values)} <= _CATEGORY_SOURCES])
        # A till or a card processor names the buyer on some rows. An extract names the account's holder on all.
        if self._take(
            "customer", [c for c in self._named("customer") if c.is_nearly_full or fold_words(c.name) == "customer"]
        ):
            self._take("bank", self._named("bank"))
        # Beside a foreign amount, a currency column names what was paid abroad and not the account's currency.
        abroad = any("foreign" in column.ranks and column.holds_numbers for column in self.free)
        codes = [c for c in self.free if c.share(currency_code) > 0.9 and "foreign" not in c.ranks]
        # Of several, the account's is the one that varies least.
        named = sorted((c for c in codes if "currency" in c.ranks), key=lambda column: len(set(column.values)))
        own_currency = any("foreign" in column.ranks and column.share(currency_code) for column in self.free)
        if not abroad or own_currency:
            self._take("currency", named or [column for column in codes if column.is_full])
        self.free = [column for column in self.free if column not in codes]

    def _find_description(self) -> None:
        def text_columns(field: str) -> list[ColumnSample]:
            return [column for column in self.free if field in column.ranks and not column.holds_money]

        # A column of remarks is often the user's own, so it serves only where the bank gives nothing else.
        described = [column for column in text_columns("description") if column.ranks["description"] < 2]
        described = described or text_columns("description")[:1]
        main = [column for column in described if column.ranks["description"] == 0]
        # Beside a real description, "Details" may hold only DEBIT or CREDIT, and "Transaction" only a number.
        main = [column for column in main if not column.holds_numbers and column.share(direction_of) < 0.3] or main
        notes = [
            column for column in described if column.ranks["description"] and (column.holds_words or not column.values)
        ]
        # A "Merchant" after the description is the bank's tidied copy of it, not more of it.
        payees = [
            column
            for column in text_columns("payee")
            if not (main and "merchant" in column.name.lower() and column.index > main[0].index)
        ]
        # New Zealand's payments carry particulars, a code and a reference, and a card's merchant may be in any.
        if any(fold_words(column.name) == "particulars" for column in described):
            notes += [column for column in self.free if fold_words(column.name) == "code"]
        parts = sorted([*payees, *main, *notes], key=lambda column: column.index)
        if not any(column.values for column in parts):
            texts = [c for c in self.free if c.holds_words and not c.ranks.keys() & {"account", "bank", "date"}]
            parts = sorted(texts, key=_word_length, reverse=True)[:1] or parts
            parts += [
                column for column in texts if column not in parts and column.share(lambda text: " " in text) > 0.5
            ]
        for number, column in enumerate(parts, start=1):
            self._take("description" if number == 1 else f"description_{number}", [column])
        self._take(
            "type", [c for c in self._named("type") if c.share(lambda text: len(text) > 3 and text.isupper()) > 0.5]
        )

    def _find_account(self) -> None:
        """Find the statement's own account column. The same headings are also used for the other party's account."""

        def is_own(column: ColumnSample) -> bool:
            accounts = len(set(column.values))
            if not column.is_nearly_full:
                return False
            if "customer" in self.chosen:
                return True
            is_card = re.search(CARD_HEADING, " ".join(self.table.headers)) or "card ending" in column.values[0].lower()
            if accounts > 1 and is_card:
                return False  # Several cards draw on one account.
            if (balance := self.chosen.get("balance")) and balance_runs_across(
                net_amounts(self.chosen), balance, column
            ):
                return False
            payees = [c.index for c in self.chosen.values() if "payee" in c.ranks and c.index < column.index]
            follows_payee = column.index - 1 in payees or (payees and accounts > 1)
            return column.ranks["account"] != 1 or (not follows_payee and accounts <= 20)

        self._take("account", [column for column in self._named("account") if is_own(column)])


def _amount_preference(column: ColumnSample) -> tuple[bool, bool, int]:
    """The amount that names its currency is the account's own, where a plain "Amount" may be foreign."""
    return not column.values, parse_heading(column.name).currency is None, column.ranks["amount"]


def _word_length(column: ColumnSample) -> int:
    return sum(len(word) for text in set(column.values) for word in re.findall(r"\b[^\W\d]{2,}\b", text))


def choose_columns(table: Table, mapping: dict[str, int] | None = None) -> tuple[dict[str, int], list[str]]:
    """The given `mapping`, or else a detected one, with a warning for each guess."""
    if mapping := mapping or table.mapping:
        return _checked(mapping, table), []
    finder = _ColumnFinder(table)
    return finder.find(), finder.doubts


def _checked(mapping: dict[str, int], table: Table) -> dict[str, int]:
    """Validate a person's mapping."""
    if unknown := [
        field for field, at in mapping.items() if not _MAPPABLE.fullmatch(field) or not 0 <= at < len(table.headers)
    ]:
        raise ColumnsInDoubt(f"The mapping of {unknown[0]} does not fit this table.", table.layout({}))
    if "date" not in mapping or not mapping.keys() & {*MONEY_FIELDS}:
        raise ColumnsInDoubt("Map a date column, and a column of amounts.", table.layout(mapping))
    if "amount" in mapping and mapping.keys() & {"debit", "credit"}:
        raise ColumnsInDoubt("Map either one amount column, or money out and money in.", table.layout(mapping))
    return mapping
