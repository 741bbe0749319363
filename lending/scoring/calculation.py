"""A case's inputs and the results derived from them. The inputs can be stored with a decision and replayed."""

import io
import json
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from core.memo import Memo
from lending.cashflow.analysis import Analysis, analyse
from lending.cashflow.books import Books, CaseAccount, CoveredSpan, PairRuling, SplitPart
from lending.cashflow.loans import Adjustments, Commitment, Loan, Request
from lending.cashflow.uncertainty import Range, Uncertainty, estimate_uncertainty, find_ranges
from lending.scoring.assessment import Assessment, Hold, assess
from lending.scoring.facts import Facts
from lending.scoring.policy import Policy
from lending.scoring.pricing import price_loans
from lending.scoring.remedies import Remedy, find_remedies
from lending.scoring.review_priority import Certainty, PayerQuestion, estimate_certainty, rank_questions
from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard


@dataclass(frozen=True)
class CaseCalculation:
    """Results are computed lazily and cached. For a what-if scenario, `dataclasses.replace` an input."""

    books: Books
    request: Request = field(default_factory=Request)
    policy: Policy = field(default_factory=Policy)
    scorecard: Scorecard = DEFAULT_SCORECARD
    holds: tuple[Hold, ...] = ()
    cleared: tuple[str, ...] = ()
    details: Facts = field(default_factory=dict)

    @cached_property
    def applied_policy(self) -> Policy:
        return self.policy.for_product(self.request.product)

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.books, self.request, self.applied_policy)

    @cached_property
    def assessment(self) -> Assessment:
        return assess(
            self.analysis,
            scorecard=self.scorecard,
            policy=self.applied_policy,
            holds=self.holds,
            cleared=self.cleared,
            details=self.details,
        )

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return estimate_uncertainty(self.analysis)

    @cached_property
    def ranges(self) -> dict[str, Range]:
        return find_ranges(self.analysis, self.uncertainty)

    @cached_property
    def certainty(self) -> Certainty:
        return estimate_certainty(self.analysis, self.assessment, self.uncertainty, self.ranges)

    @cached_property
    def questions(self) -> list[PayerQuestion]:
        return rank_questions(self.assessment, self.uncertainty)

    @cached_property
    def remedies(self) -> list[Remedy]:
        return find_remedies(self.analysis, self.assessment)

    def for_loan(self, loan: Loan) -> Self:
        return self._for_request(replace(self.request, loan=loan))

    def for_product(self, name: str) -> Self:
        return self._for_request(replace(self.request, product=name))

    def _for_request(self, request: Request) -> Self:
        return self if request == self.request else self._variants.get(request, lambda: replace(self, request=request))

    @cached_property
    def _variants(self) -> Memo[Self]:
        return Memo(latest=len(self.policy.products) + 2)

    def price(self, amount: int, term_months: int) -> Loan | None:
        """That loan at the price of the request's product, or None if there is no product."""
        product = self.policy.product(self.request.product)
        return price_loans(self.assessment, product, [(amount, term_months)])[0] if product else None

    def with_categories(self, categories: pl.DataFrame) -> Self:
        """A copy with some rows recategorised.

        `categories` has the columns `id` and `category`, and optionally `probabilities` or `source`.
        """
        rows = self.books.rows.update(categories, on="id", maintain_order="left")
        return replace(self, books=replace(self.books, rows=rows))

    def serialize(self) -> tuple[str, bytes]:
        """The inputs as JSON, and the rows as Parquet."""
        books = self.books
        # Every kind is frozen, since the lists of lenders that they are guessed from change between releases.
        kinds = tuple((position.lender, position.kind.value) for position in self.analysis.positions)
        request = replace(self.request, adjustments=replace(self.request.adjustments, position_kinds=kinds))
        inputs = {
            "version": books.version,
            "accounts": books.accounts,
            "spans": books.spans,
            "roles": books.roles,
            "rulings": books.rulings,
            "parts": books.parts,
            "loans": books.loans,
            "request": asdict(request),
            "policy": asdict(self.policy),
            "scorecard": self.scorecard.to_dict(),
            "holds": self.holds,
            "cleared": self.cleared,
            "details": self.details,
        }
        return json.dumps(inputs, default=date.isoformat), self._parquet

    @cached_property
    def _parquet(self) -> bytes:
        self.books.rows.write_parquet(file := io.BytesIO())
        return file.getvalue()

    @classmethod
    def deserialize(cls, inputs: str, rows: bytes) -> Self:
        stored = json.loads(inputs)
        loan, applied_on, adjustments = (stored["request"][key] for key in ("loan", "applied_on", "adjustments"))
        return cls(
            books=Books(
                rows=pl.read_parquet(io.BytesIO(rows)),
                accounts=tuple(CaseAccount(*account) for account in stored["accounts"]),
                spans=tuple(
                    CoveredSpan(account, date.fromisoformat(start), date.fromisoformat(end), *balances)
                    for account, start, end, *balances in stored["spans"]
                ),
                roles=stored["roles"],
                rulings=tuple(PairRuling(*ruling) for ruling in stored["rulings"]),
                parts=tuple(SplitPart(*part) for part in stored["parts"]),
                version=stored.get("version", 1),
                loans=tuple(stored.get("loans", ())),
            ),
            request=Request(
                loan=loan and Loan(**loan),
                applied_on=applied_on and date.fromisoformat(applied_on),
                adjustments=Adjustments(
                    adjustments["drawings_added_back"],
                    tuple(adjustments["one_offs"]),
                    tuple(adjustments["refinanced"]),
                    tuple(map(tuple, adjustments.get("position_kinds", ()))),
                ),
                commitments=tuple(
                    Commitment(key, Loan(**terms), date.fromisoformat(day))
                    for key, terms, day in stored["request"].get("commitments", ())
                ),
                owners=tuple(stored["request"].get("owners", ())),
                product=stored["request"].get("product", ""),
            ),
            policy=Policy.from_dict(stored["policy"]),
            scorecard=Scorecard.from_dict(stored["scorecard"]),
            holds=tuple(Hold(key, reason, *map(tuple, causes)) for key, reason, *causes in stored["holds"]),
            cleared=tuple(stored["cleared"]),
            details=stored.get("details", {}),
        )
