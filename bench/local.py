"""The local provider's speed and memory. docs/performance.md gives the method."""

import os
import random
import re
import statistics
import time
from pathlib import Path

from rig import ROOT, Cluster, Document, Operator, cluster_file

ROUNDS = 7
PARALLELCLUSTER_TIMERS = [{"SlurmctldParameters": "power_save_min_interval=30"}, {"SuspendTimeout": 120}]
# On the head node, with one clock: from just before sbatch until the job's script runs.
COLD_JOB = """
rm -f started; date +%s.%N
sbatch --wait --quiet --wrap 'date +%s.%N > started'
cat started
"""
# slurmctld alone, from its start until it answers.
RESTART_SLURM = """
mv /run/neap-local/services/slurmctld.json /tmp; pkill -9 -x slurmctld
while pgrep -x slurmctld >/dev/null; do sleep 0.01; done; date +%s.%N
slurmctld; until grep -q ':1AA4 00000000:0000 0A' /proc/net/tcp; do sleep 0.002; done; sinfo >/dev/null; date +%s.%N
"""


def span(output: str) -> float:
    begin, end = map(float, output.split())
    return end - begin


def cold_starts(operator: Operator, file: Document) -> list[float]:
    """Each sample has a cluster of its own, and starts at a seeded random moment of Slurm's 30 s ticks."""
    pauses = random.Random(1)
    clusters = [operator.up(file, name=f"cold-{index}") for index in range(ROUNDS)]
    jobs = []
    for index, cluster in enumerate(clusters):
        script = f"sleep {30 * (index + pauses.random()) / ROUNDS:.2f}" + COLD_JOB
        jobs.append(operator.start("exec", cluster.name, "--", "bash", "-ec", script))
    samples = [span(job.communicate()[0]) for job in jobs]
    for cluster in clusters:
        operator.ask("down", cluster.name)
    return samples


def up_times(operator: Operator) -> tuple[list[float], list[float]]:
    whole, slurm = [], []
    for _ in range(ROUNDS):
        began = time.monotonic()
        operator.ask("up", ROOT / "examples/hello.yaml")
        whole.append(time.monotonic() - began)
        slurm.append(span(Cluster(operator, "hello").sh(RESTART_SLURM, root=True)))
        operator.ask("down", "hello")
    return whole, slurm


def agent_megabytes(operator: Operator) -> dict[str, float]:
    cluster = operator.up(cluster_file())
    cluster.job("sleep 5", "-N2")
    status = cluster.sh("cat /proc/$(pgrep -f 'internal agen[t]')/status", node="q-dy-c-1", root=True)
    return {key: int(size) * 1024 / 1e6 for key, size in re.findall(r"(VmRSS|RssAnon):\s*(\d+)", status)}


def spread(samples: list[float]) -> str:
    return f"{statistics.mean(samples):.2f} s (from {min(samples):.2f} to {max(samples):.2f})"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> None:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown"]
    print(f"{os.cpu_count()} cores of {processor[0]}; means of {ROUNDS}")
    operator = Operator()
    try:
        fast = cold_starts(operator, cluster_file())
        plain = cluster_file(slurm={"CustomSlurmSettings": PARALLELCLUSTER_TIMERS}, Neap={"FastStart": False})
        slow = cold_starts(operator, plain)
        ratio, saved = statistics.mean(slow) / statistics.mean(fast), statistics.mean(slow) - statistics.mean(fast)
        print(f"sbatch to job start on a cold node: {spread(fast)}; with ParallelCluster's timers: {spread(slow)}")
        print(f"  {ratio:.1f} times sooner, {saved:.1f} s saved; target 20 times: {verdict(ratio >= 20)}")
        whole, slurm = up_times(operator)
        print(f"up of examples/hello.yaml: {spread(whole)}; slurmctld alone: {spread(slurm)}")
        print(f"  {statistics.mean(whole) / statistics.mean(slurm):.1f} times; aim 3 s: {verdict(max(whole) <= 3)}")
        memory = agent_megabytes(operator)
        print(f"idle agent: {memory['VmRSS']:.1f} MB resident, of which {memory['RssAnon']:.1f} MB is not shared")
        print(f"  target 10 MB: {verdict(memory['VmRSS'] < 10)}")
    finally:
        operator.close()


if __name__ == "__main__":
    main()
