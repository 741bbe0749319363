"""How often a trial with simulated reviewers names a best arm, with and without a planted effect.

python -m benchmarks.trials
"""

import argparse

from ml.simulator.reviewers import simulate_decisions
from ml.trials import arm_outcomes, best_arm, detectable_effect

ARMS = range(4)


def verdicts(runs, measure, *, per_arm, arms=ARMS, **options):
    for seed in range(runs):
        decisions = simulate_decisions(items=per_arm * len(arms), arms=len(arms), seed=seed, **options)
        outcomes = arm_outcomes(decisions, arms, measure)
        effects = [outcome.effect for outcome in outcomes.values() if outcome.effect]
        yield best_arm(outcomes, measure), any(effect.low > 0 or effect.high < 0 for effect in effects)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    for measure in ("agreement", "time"):
        for arms, per_arm in ((range(2), 20), (range(2), 100), (ARMS, 100)):
            found = list(verdicts(runs, measure, per_arm=per_arm, arms=arms))
            print(
                f"No effect on {measure}, {len(arms)} arms of {per_arm}: a best arm in "
                f"{sum(best is not None for best, _ in found) / runs:.1%} (target 5%), and an interval without zero in "
                f"{sum(clear for _, clear in found) / runs:.1%}",
                flush=True,
            )
        size = detectable_effect(measure, per_arm=300, arms=len(ARMS))
        planted = {measure: {2: size if measure == "agreement" else 1 - size}}
        found = [best for best, _ in verdicts(runs // 4, measure, per_arm=300, **planted)]
        print(f"A planted {size:.1%} in one of 4 arms of 300: named in {found.count(2) / len(found):.0%} (plan 80%)")


if __name__ == "__main__":
    main()
