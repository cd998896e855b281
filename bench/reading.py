"""The time and memory of `neap check`, as a whole process. $PCLUSTER, or pcluster on PATH, is measured beside it."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from rig import PROGRAM, ROOT, Document, cluster_file

# The least that `pcluster version` has been seen to take, for a machine without it.
RECORDED_PCLUSTER_SECONDS = 0.6
NODES_PER_QUEUE = 200
V6 = "community/modules/{}/schedmd-slurm-gcp-v6-{}"


def measure(*argv: object, rounds: int) -> tuple[float, float]:
    """Median seconds, and peak megabytes. GNU time tells the memory: a child of Python starts with its parent's."""
    command = list(map(str, argv))
    peak = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times), int(peak.stderr.split()[-1]) * 1024 / 1e6


def native_file(queues: int) -> Document:
    resources = [{"Name": "c", "InstanceType": "c5.large", "MaxCount": NODES_PER_QUEUE}]
    more = [{"Name": f"q{index}", "ComputeResources": resources} for index in range(1, queues)]
    return cluster_file({"ComputeResources": resources}, queues=more)


def blueprint(queues: int) -> Document:
    modules: list[Document] = [{"id": "net", "source": "modules/network/vpc"}]
    for index in range(queues):
        modules.append({"id": f"n{index}", "source": V6.format("compute", "nodeset"), "use": ["net"]})
        partition = {"id": f"p{index}", "source": V6.format("compute", "partition"), "use": [f"n{index}"]}
        modules.append({**partition, "settings": {"partition_name": f"p{index}"}})
    uses = ["net", *(f"p{index}" for index in range(queues))]
    modules.append({"id": "c", "source": V6.format("scheduler", "controller"), "use": uses})
    place = {"deployment_name": "big", "project_id": "p", "region": "r", "zone": "z"}
    return {
        "blueprint_name": "big",
        "vars": {**place, "node_count_dynamic_max": NODES_PER_QUEUE},
        "deployment_groups": [{"group": "all", "modules": modules}],
    }


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show_growth(name: str, make: Callable[[int], Document], path: Path) -> None:
    costs = {}
    for queues in (1, 125, 500):
        path.write_text(json.dumps(make(queues), indent=1))
        costs[queues] = measure(PROGRAM, "check", path, rounds=15)
    # The cost of one more queue among 500, over that among 125: 1 if it is linear, 4 if quadratic.
    ratios = [((costs[500][i] - costs[1][i]) / 499) / ((costs[125][i] - costs[1][i]) / 124) for i in (0, 1)]
    print(f"{name} of 500 queues and 100,000 nodes: {costs[500][0] * 1000:.1f} ms, {costs[500][1]:.1f} MB")
    print(f"  a queue costs {ratios[0]:.2f} times the time and {ratios[1]:.2f} times the memory of one among 125;")
    print(f"  linear, at most 1.5 times: {verdict(max(ratios) <= 1.5)}")


def main() -> None:
    if pcluster := os.environ.get("PCLUSTER") or shutil.which("pcluster"):
        baseline, megabytes = measure(pcluster, "version", rounds=5)
        print(f"pcluster version: {baseline:.2f} s, {megabytes:.0f} MB")
    else:
        baseline = RECORDED_PCLUSTER_SECONDS
        print(f"pcluster is not here, so it is taken to need {baseline} s")
    for name in ("lab.yaml", "aws.yaml", "blueprint.yaml"):
        seconds, megabytes = measure(PROGRAM, "check", ROOT / "examples" / name, rounds=50)
        ratio = baseline / seconds
        print(f"check of examples/{name}: {seconds * 1000:.1f} ms, {megabytes:.1f} MB, {ratio:.0f} times faster")
        print(f"  targets 15 ms, 15 MB and 40 times: {verdict(seconds <= 0.015 and megabytes <= 15 and ratio >= 40)}")
    with tempfile.TemporaryDirectory() as folder:
        show_growth("a cluster file", native_file, Path(folder) / "big.yaml")
        show_growth("a blueprint", blueprint, Path(folder) / "big.yaml")


if __name__ == "__main__":
    main()
