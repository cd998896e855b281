"""Brings every valid file of the public corpora up locally, and runs a job. Arguments pick files by name."""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from corpus import Fate, Sample, rehearse, samples
from rig import SHARED, Operator

AT_ONCE = 4
AIM = 0.95


def fate_of(sample: Sample) -> Fate:
    operator = Operator()
    try:
        fate = rehearse(operator, sample)
    finally:
        operator.close()
    if fate.reason:
        print(f"{fate.outcome}: {sample.path.name}: {fate.reason}", flush=True)
    return fate


def main() -> int:
    if not SHARED.is_dir():
        print(f"skipped: {SHARED} is not there")
        return 0
    chosen = [sample for sample in samples() if any(word in str(sample.path) for word in sys.argv[1:] or [""])]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        counts = Counter(fate.outcome for fate in pool.map(fate_of, chosen))
    print(f"{len(chosen)} valid files: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    share = sum(count for outcome, count in counts.items() if outcome.startswith("ran")) / len(chosen)
    met = share >= AIM and not counts["failed"]
    print(f"  {share:.1%} ran a job; aim {AIM:.0%}, and no failure without warning: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
