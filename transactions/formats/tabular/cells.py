"""Parsing a mapped table's cells into dates, amounts and text, column by column."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from transactions.formats.amounts import DecimalMark, detect_decimal_mark, is_amount, read_amounts
from transactions.formats.currencies import currency_code
from transactions.formats.dates import ParsedDates, is_date, read_dates
from transactions.formats.finalise import standard_ids
from transactions.formats.reading import Options, ReadError
from transactions.formats.tabular.grid import cell, cells_of
from transactions.formats.tabular.headings import MONEY_FIELDS, parse_heading
from transactions.formats.tabular.table import Table

_FIGURES = (*MONEY_FIELDS, "fee", "balance")
_IN_CENTS = r"(?i)cents\b|pence\b|minor.?units"
_TEXTS = (
    *("customer", "industry", "bank", "account", "category", "category_source"),
    *("external_id", "bank_id", "status", "direction"),
)


@dataclass
class FileConventions:
    """Choices that are made once for a file. When it is read in parts, each part reuses those of the first."""

    mapping: dict[str, int] | None = None
    dates: tuple[str, ...] = ()
    mark: DecimalMark | None = None
    signs: dict[str, bool] = field(default_factory=dict)

    def once(self, question: str, answer: bool) -> bool:
        """The first answer that was given to this question about signs."""
        return self.signs.setdefault(question, answer)


@dataclass
class Cells:
    """`frame` has a row for each line of the body: its texts, `date`, `balance` and money columns, in cents.

    A money column NAME comes with NAME_marker and NAME_unreadable.
    """

    frame: pl.DataFrame
    dates: ParsedDates
    mark: DecimalMark
    doubts: list[str]

    @property
    def money(self) -> list[str]:
        return [name for name in MONEY_FIELDS if name in self.frame.columns]


def read_cells(
    table: Table, mapping: dict[str, int], options: Options, conventions: FileConventions, *, rounded: bool
) -> Cells:
    body = _without_overflow(table, mapping)
    figures = {name: body[str(mapping[name])] for name in _FIGURES if name in mapping}
    if "balance" in mapping and "balance_direction" in mapping:
        marked = cell(mapping["balance"]) + " " + cell(mapping["balance_direction"]).fill_null("")
        figures["balance"] = body.select(marked.str.strip_chars()).to_series()
    doubts: list[str] = []
    conventions.mark = conventions.mark or detect_decimal_mark(
        texts for name, texts in figures.items() if name != "balance"
    )
    # Some banks write their balances with another mark than their amounts.
    balance_mark = detect_decimal_mark(texts for name, texts in figures.items() if name == "balance")
    conventions.mark = conventions.mark or balance_mark
    mark = conventions.mark or _guess_mark(list(figures.values()), doubts)
    dates = read_dates(
        body[str(mapping["date"])], options, other_dates=conventions.dates or _other_dates(table, mapping)
    )

    frame = body.select(
        "line",
        *(cell(mapping[name]).alias(name) for name in _TEXTS if name in mapping),
        description=_description(mapping),
    ).with_columns(date=dates.dates, balance=pl.lit(None, pl.Int64))
    frame = frame.with_columns(standard_ids(frame[name]) for name in ("customer", "account") if name in mapping)
    if "other_date" in mapping:
        same_order = replace(options, date_order=dates.day_month_order)
        frame = frame.with_columns(other_date=read_dates(body[str(mapping["other_date"])], same_order).dates)
    symbols = []
    for name, texts in figures.items():
        is_balance = name == "balance"
        read = read_amounts(texts, (is_balance and balance_mark) or mark, rounded=rounded or is_balance)
        in_cents = re.search(_IN_CENTS, table.headers[mapping[name]]) and not texts.str.contains("[.,]").any()
        frame = frame.with_columns(
            (read["cents"] // 100 if in_cents else read["cents"]).alias(name),
            read["marker"].alias(f"{name}_marker"),
            read["unreadable"].alias(f"{name}_unreadable"),
        )
        symbols.append(read["currency"])
    return Cells(frame.with_columns(currency=_currency(table, body, mapping, symbols)), dates, mark, doubts)


def _guess_mark(columns: list[pl.Series], doubts: list[str]) -> DecimalMark:
    """Guess when every amount is ambiguous. Money rarely has three decimals, so a mark usually groups thousands."""
    texts = pl.concat(columns).drop_nulls()
    pointed = texts.filter(texts.str.contains(r"[0-9]\.[0-9]{3}"))
    if pointed.is_empty():
        return "."
    padded = (
        len(pointed) == len(texts)
        and pointed.str.contains(r"\.[0-9]{2}0").all()
        and not pointed.str.contains(r"\.000").all()
    )
    meaning = "has three decimals" if padded else "groups thousands"
    doubts.append(f"No amount shows the decimal mark. Reading took it that {pointed[0].strip()} {meaning}.")
    return "." if padded else ","


def _other_dates(table: Table, mapping: dict[str, int]) -> tuple[str, ...]:
    """Dates in the titles and in other columns. They help to show the order of day and month."""
    shape = r"\b\d{1,2}[-/.]\d{1,2}[-/.]\d{2}(?:\d\d)?\b"
    titles = " ".join(text for _, cells in cells_of(table.titles.head(100)) for text in cells)
    taken = {at for name, at in mapping.items() if name != "other_date"}
    others = {text for cells in table.sample for at, text in enumerate(cells) if at not in taken}
    found = [*re.findall(shape, titles), *(text for text in others if re.fullmatch(shape, text))]
    own = {re.sub(r"\d", "", cells[mapping["date"]])[:2] for cells in table.sample}
    return tuple(text for text in found if is_date(text) and re.sub(r"\d", "", text) in own)


def _description(mapping: dict[str, int]) -> pl.Expr:
    names = ["type"] * ("type" in mapping) + [name for name in mapping if name.startswith("description")]
    if not names:
        return pl.lit(None, pl.String)
    joined, *others = (cell(mapping[name]) for name in names)
    if not others:
        return joined
    # A field that only repeats its neighbour adds nothing.
    parts = [joined, *others]
    distinct = [
        pl.when(~following.str.contains(part, literal=True).fill_null(False)).then(part)
        for part, following in zip(parts, others, strict=False)
    ]
    text = pl.concat_str(*distinct, parts[-1], separator=" ", ignore_nulls=True)
    return pl.when(text != "").then(text)


def _currency(table: Table, body: pl.DataFrame, mapping: dict[str, int], symbols: list[pl.Series]) -> pl.Expr:
    """The amount heading's currency, else the currency column's, else that of a sign beside the amount."""
    headings = (parse_heading(table.headers[mapping[name]]) for name in MONEY_FIELDS if name in mapping)
    if named := next((heading.currency for heading in headings if heading.currency), None):
        return pl.lit(named)
    if "currency" in mapping:
        texts = body[str(mapping["currency"])]
        codes = {text: currency_code(text) for text in texts.drop_nulls().unique()}
        symbols = [texts.replace_strict(codes, default=None, return_dtype=pl.String), *symbols]
    stated = [column for column in symbols if column.null_count() < len(column)]
    if not stated:
        return pl.lit(None, pl.String)
    currency = pl.select(pl.coalesce(stated)).to_series()
    only = currency.drop_nulls().unique()
    return pl.lit(only[0]) if len(only) == 1 and mapping.keys() & {"currency", "balance"} else pl.lit(currency)


def _without_overflow(table: Table, mapping: dict[str, int]) -> pl.DataFrame:
    """The table's body, checked for rows that spill past the header because of an unquoted separator."""
    body = table.body
    if table.header_line:
        width = max(at + 1 for at, name in enumerate(table.headers) if name or at in mapping.values())
    else:
        width = max(mapping.values()) + 1
    spare = range(width, len(table.headers))
    if not spare:
        return body
    last = width - 1
    spilt = body.filter(cell(width).is_not_null(), pl.col(str(mapping["date"])).str.contains("[0-9]"))
    figures = [mapping[name] for name in _FIGURES if name in mapping]
    for line, cells in cells_of(spilt.head(1000)):
        # "1,200.00" and "20,50" fall apart into two numbers, each of which reads well by itself.
        for at in figures if table.header_line else {last} & {*figures}:
            halves = f"{cells[at]},{cells[at + 1]}"
            is_number = re.fullmatch(r"\D*\d+,\d{3}\.\d+" if at < last else r"\D*\d+,\d{2,3}(\.\d+)?", halves)
            if is_number and is_amount(cells[at]):
                raise ReadError(f"the row has more cells than the header. Put quotes around {halves}.", line)
        if table.header_line and last in figures and is_amount(cells[width]) and 2 * spilt.height < body.height:
            raise ReadError("the row has more cells than the header. Put quotes around its description.", line)
    if table.header_line and any(name.startswith("description") and at == last for name, at in mapping.items()):
        whole = pl.concat_str(*map(cell, [last, *spare]), separator=", ", ignore_nulls=True)
        return body.with_columns(whole.alias(str(last)))
    return body
