"""Holds that ask whose a case's statements are, and whether they are all there and all genuine.

A decision keeps its holds' words after another customer has been erased, so those about other people give no name.
"""

from collections import defaultdict
from collections.abc import Iterator

from core.text import fold_words
from lending.cases.models import Case
from lending.scoring.assessment import Hold
from ml.explainers.reasons import listed
from transactions.imports.compare_statements import find_unlike_statements
from transactions.imports.holders import names_customer
from transactions.imports.linked_customers import shared_records
from transactions.imports.models import KeptFile
from transactions.imports.read_uploads import corrected_balances, corrections_of
from transactions.ledger.models import Coverage

SHARED = {"account": "the same bank account", "file": "the same statement file", "rows": "a long run of the same rows"}


def other_holders(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    """One hold for each holder, however many statements name them."""
    naming = defaultdict(list)
    for statement in sorted({coverage.statement for coverage in coverages}, key=lambda statement: statement.pk):
        if not names_customer(statement.holder_names, case.customer):
            naming[fold_words(statement.holders)].append(statement.pk)
    for first, *others in naming.values():
        subject = f"{len(others) + 1} statements name" if others else "A statement names"
        yield Hold(f"holder:{first}", f"{subject} a holder who is neither the business nor one of its owners.")


def linked_customers(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    for other, kinds in shared_records(case.customer).items():
        shared = listed([SHARED[kind] for kind in kinds])
        yield Hold(f"linked:{other}:{'+'.join(kinds)}", f"Customer {other} has {shared}.")


def unlike_statements(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    found = defaultdict(list)
    for statement, text in find_unlike_statements(coverages):
        found[statement].append(text)
    for statement, texts in found.items():
        yield Hold(f"unlike:{statement.pk}", f"{statement} {', and '.join(dict.fromkeys(texts))}.")


def unread_files(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    """A file that is locked or unreadable may be a statement, whether it came in a pack or alone."""
    left_out = case.customer.kept_files.exclude(kind=KeptFile.Kind.DOCUMENT)
    for kept in left_out.order_by("pk"):
        yield Hold(f"unread:{kept.pack_id or ''}:{kept.pk}", f"{kept} is not in the figures: it is {kept.kind}.")


def corrected_statements(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    for statement in dict.fromkeys(coverage.statement for coverage in coverages):
        rows, balances = len(corrections_of(statement)), corrected_balances(statement)
        changes = [f"corrected, added or removed {rows} of the rows"] if rows else []
        changes += dict.fromkeys(f"changed the {balance.end} balance" for balance in balances)
        if changes:
            yield Hold(f"corrected:{statement.pk}", f"A person {listed(changes)} in {statement}.")
