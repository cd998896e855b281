"""The controller at scale, the cure of latched nodes, and the simulation. docs/performance.md gives the method."""

import statistics
import subprocess
import time

from rig import CONTROLLER, SIMULATE, Cluster, Operator, cluster_file, eventually, resources

ROUNDS = 21
HISTORIES = 100_000

# A pass, and a read in the rest that follows it, so that both meet the same machine. It prints the counters before and
# after the pass, the read's begin and end, and the count of passes after that.
PAIR = """
look() {
  exec 3<>/dev/tcp/head/6831; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3
  while read -r name value; do
    case $name in neap_passes_total) count=$value ;; neap_pass_seconds_total) seconds=$value ;; esac
  done <&3
}
look; before="$count $seconds"
while [ "$count $seconds" = "$before" ]; do sleep 0.2; look; done
echo -n "$before $count $seconds $EPOCHREALTIME "
scontrol --all --oneliner show nodes >/dev/null
echo -n "$EPOCHREALTIME "; look; echo "$count"
"""


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def pass_and_read(cluster: Cluster) -> tuple[float, float] | None:
    """Nothing if another pass came between."""
    count, seconds, later_count, later_seconds, begin, end, last_count = map(float, cluster.sh(PAIR).split())
    return (later_seconds - seconds, end - begin) if count + 1 == later_count == last_count else None


def pass_against_read(operator: Operator, nodes: int) -> None:
    cluster = operator.up(cluster_file(resources(0, nodes)))
    # Every other node differs, and some are in service.
    cluster.sh(
        f"seq -f q-dy-c-%g 2 2 {nodes} | xargs -n 2000 | tr ' ' , | xargs -I @ scontrol update nodename=@ comment=x",
        root=True,
    )
    job = cluster.submit("true", "-N8")
    # Among 50,000 nodes, a slurmd takes ten seconds of a processor to start.
    eventually("the job ends", lambda: cluster.job_state(job) == "COMPLETED", timeout=900)
    pairs = [eventually("a pass is alone", lambda: pass_and_read(cluster)) for _ in range(ROUNDS)]
    whole, read = map(statistics.median, zip(*pairs, strict=True))
    least, ratio, most = statistics.quantiles(one_pass / one_read for one_pass, one_read in pairs)
    peak = int(cluster.sh(f"awk '/VmHWM/ {{print $2}}' /proc/$(pgrep {CONTROLLER})/status", root=True)) * 1024 / 1e6
    print(f"{nodes} nodes: a pass {whole:.3f} s, the read alone {read:.3f} s")
    print(f"  {ratio:.2f} times (quartiles {least:.2f} and {most:.2f}); target 1.5: {verdict(ratio <= 1.5)}")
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
