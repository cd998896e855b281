"""Takes each public ParallelCluster file that AWS can honour through up, plan and down. Arguments pick files by name.

The fake's instances are only records, so none of the files' scripts runs.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from cloud_rig import REGION, Cloud
from corpus import Fate, Sample, lacks_on_aws, native_samples
from rig import SHARED, Document

AT_ONCE = 3
AIM = 0.9


def errors_in(result: Document) -> str:
    return "; ".join(each["message"] for each in result["findings"] if each["severity"] == "error")


def try_on(cloud: Cloud, sample: Sample) -> Fate:
    operator = cloud.operator
    if lacks := lacks_on_aws(operator, sample):
        return Fate("not supported", "; ".join(lacks))
    operator.environment["AWS_REGION"] = REGION
    cloud.control("POST", "assume", sample.path.read_text())
    flags = ["--provider", "aws", "--name", "sample"]
    made = operator.ask("up", sample.path, "--no-wait", "--allow-unsupported", *flags, status=None)
    if not made["ok"]:
        return Fate("failed" if cloud.resources() else "refused before anything was made", errors_in(made))
    planned = operator.ask("plan", sample.path, *flags, status=None)
    if not planned["ok"] or planned["steps"]:
        return Fate("failed", f"the second plan: {errors_in(planned) or planned['steps']}")
    receipt = operator.ask("down", "sample", "--delete-data", status=None)
    if not receipt["ok"] or cloud.resources():
        return Fate("failed", f"down left {cloud.resources()}")
    return Fate("whole")


def fate_of(sample: Sample) -> Fate:
    cloud = Cloud(boot=False)
    try:
        fate = try_on(cloud, sample)
    finally:
        cloud.close()
    if fate.reason:
        print(f"{fate.outcome}: {sample.path.name}: {fate.reason}", flush=True)
    return fate


def main() -> int:
    if not SHARED.is_dir():
        print(f"skipped: {SHARED} is not there")
        return 0
    chosen = [each for each in native_samples() if any(word in str(each.path) for word in sys.argv[1:] or [""])]
    with ProcessPoolExecutor(AT_ONCE) as pool:
        counts = Counter(fate.outcome for fate in pool.map(fate_of, chosen))
    print(f"{len(chosen)} valid files: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    supported = 1 - counts["not supported"] / len(chosen)
    met = supported >= AIM and not counts["failed"]
    print(f"  {supported:.1%} are supported, and {counts['whole'] / len(chosen):.1%} went through up, plan and down")
    print(f"  aim {AIM:.0%} supported, and no failure once anything is made: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
