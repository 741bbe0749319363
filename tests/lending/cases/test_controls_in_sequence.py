"""Several people act at random, and a small model of the rules, which shares no code with them, judges each result."""

import random
from collections import Counter

import pytest

from core.errors import InputError
from lending.cases import appeals, workflow
from lending.cases.adjustments import adjust
from lending.cases.models import Case
from lending.policy.versions import set_policy
from tests.lending.cases.bakery import bakery_policy
from tests.lending.cases.deciding import agree, decide, record_concern, send_back

# What is left in a year, by the category of the payments from the bakery's wholesale customer.
SURPLUS = {"INCOME_INVOICE": 78_000, "OTHER": 52_000}
SEED, STEPS = 1, 400
WEIGHTS = {
    "relabel": 3,
    "hold": 2,
    "clear_hold": 8,
    "change_policy": 2,
    "decide": 5,
    "agree": 5,
    "send_back": 2,
    "move_on": 8,
}


class Lender:
    """Each public method is one step. It acts on the real case, and on this model of it."""

    def __init__(self, seed, make_user, make_case, relabel):
        self.random, self.make_case, self.give_label = random.Random(seed), make_case, relabel
        self.analysts = [make_user("analyst", name) for name in ("ana", "ben", "cho")]
        self.admins = [make_user("admin", name) for name in ("dee", "eli")]
        self.clerk = make_user("analyst", "clerk")
        self.labels, self.concerns, self.policy = [(None, "INCOME_INVOICE")], [], bakery_policy()
        self.seen, self.last_to_act = Counter(), self.analysts[0]
        self._open_case()

    def _open_case(self):
        self.case, self.status = self.make_case(), "open"
        self.cleared, self.barred, self.policy_authors = {}, set(), set()
        self.waiting = self.in_force = None
        for key in self.concerns:
            self._clear(key, self.clerk)

    def _clear(self, key, by):
        adjust(self.case, "hold", key, reason="ok", by=by)
        self.cleared[key] = by

    def _standing(self, dollars, without=False):
        """The cover, whether it meets the floor, and the holds, leaving out the acts of `without`."""
        cover = SURPLUS[[code for by, code in self.labels if by != without][-1]] / (dollars / 2)
        holds = {key for key in self.concerns if self.cleared.get(key, without) == without}
        return cover, cover >= self.policy.cover_floor, holds

    def _analyst(self):
        """Often the one who acted last, since that is whom the rules are there to check."""
        self.last_to_act = self.random.choice([self.last_to_act, self.random.choice(self.analysts)])
        return self.last_to_act

    def _attempt(self, refusal, act):
        """`act` must be refused exactly when there is a `refusal`."""
        if not refusal:
            return act()
        self.seen[refusal] += 1
        with pytest.raises(InputError):
            act()
        return None

    def relabel(self):
        self.labels.append((self._analyst(), self.random.choice([*SURPLUS, "INCOME_INVOICE"])))
        self.give_label(self.case.customer, "HARBOUR", self.labels[-1][1], by=self.labels[-1][0])

    def hold(self):
        if len(self.concerns) == len(self.cleared):
            self.concerns.append(f"check:{record_concern(self.case.customer).pk}")

    def clear_hold(self):
        if len(self.concerns) > len(self.cleared) and self.status == "open":
            self._clear(self.concerns[-1], self._analyst())

    def change_policy(self):
        policy = bakery_policy(
            cover_floor=self.random.choice([1.25, 1.25, 1.25, 2]),
            second_analyst_above=self.random.choice([9, 15, 15]) * 10**6,
        )
        if policy != self.policy:
            set_policy(policy, reason="Review", by=(admin := self.random.choice(self.admins)))
            self.policy = policy
            self.policy_authors.add(admin)

    def decide(self):
        by, dollars = self._analyst(), self.random.choice([60_000, 100_000])
        verdict = self.random.choice(["approve", "approve", "approve", "decline"])
        refusal = "not open" if self.status != "open" else "own appeal" if by in self.barred else None
        terms = {"amount": dollars * 100, "reason": "My judgement."}
        if not (decision := self._attempt(refusal, lambda: decide(self.case, verdict, by, **terms))):
            return
        dollars = decision.amount / 100
        standings = self._standing(dollars), self._standing(dollars, without=by)
        passes, passes_unaided = (is_covered and not holds for _, is_covered, holds in standings)
        if verdict == "decline":
            waits = standings[0][1] or standings[0][2]
        else:
            waits = not (passes and passes_unaided) or decision.amount > self.policy.second_analyst_above
            assert decision.is_override == (not (passes and passes_unaided))
            self.seen["own acts"] += passes and not passes_unaided
        if waits:
            self.status, self.waiting = "awaiting", (decision, standings)
        else:
            self.seen["in force at once"] += 1
            self._put_in_force(decision)

    def _put_in_force(self, decision, *seconders):
        self.signatories = {decision.by, *seconders}
        self.in_force, self.waiting, self.status = decision, None, f"{decision.verdict.removesuffix('e')}ed"

    def _has_turned(self):
        decision, then = self.waiting
        now = self._standing(decision.amount / 100), self._standing(decision.amount / 100, without=decision.by)
        if not decision.is_approval:
            return now[0][1] and not then[0][1]
        return any(
            holds - old_holds or (not is_covered and (was_covered or cover < old_cover))
            for (cover, is_covered, holds), (old_cover, was_covered, old_holds) in zip(now, then, strict=True)
        )

    def agree(self):
        if self.waiting:
            decision, by = self.waiting[0], self.random.choice(self.analysts + self.admins)
            refusals = {
                "own decision": by == decision.by,
                "own appeal": by in self.barred,
                "own policy": by in self.policy_authors,
                "turned": self._has_turned(),
            }
            if self._attempt(next((name for name in refusals if refusals[name]), None), lambda: agree(decision, by)):
                self.seen["agreed"] += 1
                self._put_in_force(decision, by)

    def send_back(self):
        if self.waiting:
            by = self.random.choice(self.analysts + self.admins)
            if self._attempt("own appeal" if by in self.barred else None, lambda: send_back(self.waiting[0], by)):
                self.seen["sent back"] += 1
                self.status, self.waiting = "open", None

    def move_on(self):
        if self.status == "approved":
            workflow.record_outcome(self.case, Case.Outcome.REPAID, on=None, by=self.clerk)
            self._open_case()
        elif self.status == "declined" and (len(self.barred | self.signatories) > 2 or self.random.random() < 0.4):
            self._open_case()
        elif self.status == "declined":
            appeals.lodge(self.case, grounds="Please.", by=self.clerk)
            self.barred |= self.signatories
            self.status = "open"


@pytest.mark.slow
def test_no_decision_is_ever_in_force_against_the_rules(make_user, make_case, relabel):
    lender = Lender(SEED, make_user, make_case, relabel)
    for step in lender.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        getattr(lender, step)()
        case = Case.objects.get(pk=lender.case.pk)
        assert ("open" if case.is_workable else case.status, case.decision) == (lender.status, lender.in_force), step
    assert set(+lender.seen) == {
        *("in force at once", "own acts", "agreed", "sent back"),
        *("not open", "own decision", "own appeal", "own policy", "turned"),
    }
