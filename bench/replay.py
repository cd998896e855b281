"""replay's speed, and its error against a real local cluster. docs/replay.md gives the method.

`speed N` measures only the first, with N jobs at the most; `error` only the second.
"""

import math
import random
import re
import resource
import statistics
import sys
from datetime import datetime

from rig import Cluster, Document, Operator, cluster_file, eventually, idle_seconds, resources

NODES = 2000
CPUS = 36
MOST_JOBS = 100_000
# A load is a share of the cluster's CPUs. Below 1 nodes come and go; above it the queue grows without end.
CASES: dict[str, tuple[float, Document]] = {
    "elastic": (0.5, {}),
    "overloaded": (1.5, {}),
    "with a cap and spares": (0.5, {"SpendCap": {"PerHour": 1500}, "Queues": [{"Name": "q", "SpareNodes": 2}]}),
}
SACCT = (
    "sacct --allusers --allocations --parsable2 --starttime now-1hour "
    "--format JobID,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,NCPUS,AllocTRES,Partition,User,JobName"
)
IDLE_SECONDS = 8


def long_trace(count: int, load: float) -> str:
    """Half of the jobs take part of a node, the others 1 to 64 nodes. They come in daily waves, for 1 min to 8 h."""
    dice = random.Random(1)
    sizes = [CPUS * 2 ** dice.randint(0, 6) if dice.random() < 0.5 else 2 ** dice.randint(0, 4) for _ in range(count)]
    lengths = [round(60 * 480 ** dice.random()) for _ in range(count)]
    gap = sum(cpus * length for cpus, length in zip(sizes, lengths, strict=True)) / (count * load * NODES * CPUS)
    rows, at = ["JobID|Submit|ElapsedRaw|TimelimitRaw|NCPUS|Partition|User|JobName"], 1.8e9
    for number, (cpus, length) in enumerate(zip(sizes, lengths, strict=True), 1):
        at += dice.expovariate((1 + 0.8 * math.sin(at * math.tau / 86400)) / gap)
        limit = math.ceil(length * dice.uniform(1, 3) / 60)
        rows.append(f"{number}|{at:.0f}|{length}|{limit}|{cpus}|q|user{number % 50}|job-{number}")
    return "\n".join(rows) + "\n"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def timed_replay(operator: Operator, count: int, load: float, own: Document) -> tuple[float, Document]:
    file = operator.write("large.yaml", cluster_file(resources(0, NODES, InstanceType="c5.9xlarge"), Neap=own))
    prices = operator.write("prices.yaml", {"OnDemand": {"c5.9xlarge": 1}})
    trace = operator.write("long.txt", long_trace(count, load))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = operator.ask("replay", file, trace, "--boot-time", "3m", "--prices", prices)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert report["jobs"] == count, report["findings"]
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, report


def measure_speed(operator: Operator, most: int) -> None:
    for name, (load, own) in CASES.items():
        small, _ = timed_replay(operator, most // 10, load, own)
        large, report = timed_replay(operator, most, load, own)
        print(f"{name}: {most} jobs on {report['peak_nodes']} of {NODES} nodes, with {report['boots']} boots")
        print(f"  {large:.2f} s of CPU" + (f"; target 10 s: {verdict(large < 10)}" if most == MOST_JOBS else ""))
        print(f"  {large / small:.1f} times that of {most // 10} jobs; at most 13: {verdict(large / small <= 13)}")


def short_script() -> str:
    """Three bursts on four nodes of two CPUs, with time between them for nodes to go."""
    dice = random.Random(1)
    lines = []
    for pause in 0, 30, 30:
        lines.append(f"sleep {pause}")
        for _ in range(6):
            size = dice.choice(["-n1", "-n1", "-N1 -n2", "-N2 -n4"])
            job = f"date +%s.%N > started-$SLURM_JOB_ID; sleep {dice.randint(3, 10)}"
            lines.append(f"at=$(date +%s.%N); echo $at > sent-$(sbatch --parsable -t1 {size} --wrap '{job}')")
            lines.append(f"sleep {dice.randint(0, 2)}")
    return "\n".join(lines)


def real_waits(cluster: Cluster) -> dict[str, float]:
    times = dict(re.findall(r"(.*):(.*)", cluster.sh("grep . sent-* started-*")))
    jobs = [name.removeprefix("sent-") for name in times if name.startswith("sent-")]
    return {job: float(times[f"started-{job}"]) - float(times[f"sent-{job}"]) for job in jobs}


def real_node_seconds(cluster: Cluster) -> tuple[float, int]:
    """And the count of launches."""
    launches, ends = (
        [
            datetime.fromisoformat(each["time"]).timestamp()
            for each in cluster.events(code)
            for _ in range(each["count"])
        ]
        for code in ("launched", "terminated")
    )
    assert len(launches) == len(ends)
    return sum(ends) - sum(launches), len(launches)


def measure_error(operator: Operator) -> None:
    cluster = operator.up(cluster_file(slurm=idle_seconds(IDLE_SECONDS), Neap={"Accounting": True}))
    cluster.sh(short_script())
    eventually("the jobs end", lambda: not cluster.sh("squeue -h"))
    cluster.await_scale_down()
    waits = real_waits(cluster)
    seconds, launches = real_node_seconds(cluster)
    report = operator.ask("replay", "test.yaml", operator.write("short.txt", cluster.sh(SACCT)), "--jobs")
    replayed = {job["id"]: job["wait_seconds"] for job in report["each_job"]}
    assert replayed.keys() == waits.keys()
    errors = [abs(replayed[job] - wait) for job, wait in waits.items()]
    hours = report["node_hours"]["total"]
    print(f"{len(waits)} jobs on a real local cluster, then replayed from its sacct")
    print(f"  mean wait: {statistics.mean(waits.values()):.1f} s, replayed {report['wait_seconds']['mean']:.1f} s")
    print(f"  error of a job's wait: mean {statistics.mean(errors):.1f} s, at most {max(errors):.1f} s")
    print(f"  node-seconds: {seconds:.0f}, replayed {3600 * hours:.0f} ({3600 * hours / seconds - 1:+.1%})")
    print(f"  boots: {launches}, replayed {report['boots']}")


def main(part: str = "", most: str = str(MOST_JOBS)) -> None:
    operator = Operator()
    try:
        if part != "error":
            measure_speed(operator, int(most))
        if part != "speed":
            measure_error(operator)
    finally:
        operator.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
