"""The controller at scale, the cure of latched nodes, and the simulation. docs/performance.md gives the method."""

import re
import statistics
import subprocess
import time

from rig import CONTROLLER, SIMULATE, Cluster, Operator, cluster_file, eventually, resources

ROUNDS = 7
HISTORIES = 100_000

METRICS = "exec 3<>/dev/tcp/head/6831; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
READ_ALONE = f"""
pkill -STOP {CONTROLLER}; sleep 2
for round in $(seq {ROUNDS}); do date +%s.%N; scontrol --all --oneliner show nodes >/dev/null; date +%s.%N; done
pkill -CONT {CONTROLLER}
"""


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def passes_of(cluster: Cluster) -> tuple[float, float]:
    values = dict(re.findall(r"^neap_(\w+) (\S+)$", cluster.sh(METRICS), re.MULTILINE))
    return float(values["passes_total"]), float(values["pass_seconds_total"])


def pass_against_read(operator: Operator, nodes: int) -> None:
    cluster = operator.up(cluster_file(resources(0, nodes)))
    # Every other node differs, and some are in service.
    cluster.sh(
        f"seq -f q-dy-c-%g 2 2 {nodes} | xargs -n 2000 | tr ' ' , | xargs -I @ scontrol update nodename=@ comment=x",
        root=True,
    )
    cluster.job("true", "-N8")
    count, seconds = passes_of(cluster)
    time.sleep(ROUNDS * 5)
    later_count, later_seconds = passes_of(cluster)
    whole = (later_seconds - seconds) / (later_count - count)
    moments = list(map(float, cluster.sh(READ_ALONE, root=True).split()))
    read = statistics.mean(end - begin for begin, end in zip(moments[::2], moments[1::2], strict=True))
    peak = int(cluster.sh(f"awk '/VmHWM/ {{print $2}}' /proc/$(pgrep {CONTROLLER})/status", root=True)) * 1024 / 1e6
    print(f"{nodes} nodes: a pass {whole:.3f} s, the read alone {read:.3f} s")
    print(f"  {whole / read:.2f} times; target 1.5: {verdict(whole <= 1.5 * read)}")
    print(f"  the controller's peak {peak:.0f} MB; target 100 MB: {verdict(peak < 100)}")
    cluster.ask("down")


def cure_of_latched_nodes(operator: Operator) -> None:
    cluster = operator.up(cluster_file(resources(0, 1720)))
    began = time.monotonic()
    cluster.sh("scontrol update nodename=q-dy-c-[1-250] state=noresp", root=True)
    eventually("they are cured", lambda: cluster.sh("sinfo -h -O StateComplete:99") == "idle+cloud+powered_down")
    took = time.monotonic() - began
    commands = int(cluster.sh("grep -c 'scontrol update' /var/log/neap/controller.log", root=True))
    print(f"250 latched nodes of 1,720: usable after {took:.1f} s, by {commands} commands")
    print(f"  target 15 s: {verdict(took <= 15)}")
    cluster.ask("down")


def main() -> None:
    operator = Operator()
    try:
        cure_of_latched_nodes(operator)
        for nodes in (2_000, 20_000, 50_000):
            pass_against_read(operator, nodes)
    finally:
        operator.close()
    print("histories of faults:", flush=True)
    subprocess.run([SIMULATE, "faults", "1", str(HISTORIES)], check=True)


if __name__ == "__main__":
    main()
