"""A burst of local nodes, against bare sandboxes with slurmd.   burst.py [NODES [ROUNDS]]

neap's time runs from just before the `sbatch` of one job for all nodes, on a new cluster, until its script starts. So
it includes up to a second until Slurm asks for the nodes, and on each node the agent, its enrolment, sshd with a new
host key, and a second start of slurmd, none of which the bare side has.

The bare side is bench/bare_nodes.cpp: the same sandboxes and the same slurm.conf without its hooks, with fixed
addresses and a known key. Each runs munged and slurmd, and nothing else. Its time runs from the first sandbox until
slurmctld, asked five times a second, has every node in service. A third side adds sshd with a new host key to those,
to show what a node that users can log in to costs without neap. The sides take turns, and the times are medians.

To show what bounds neap's side, it takes the machine's busy time during the burst, less that of neap's own processes.
The rest, spread over all cores, is how long the same programs would take under a neap that cost nothing.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from rig import ROOT, Operator, cluster_file, resources

JOB = "date +%s.%N; sbatch --quiet -N{nodes} --wrap 'date +%s.%N > started'; until [ -s started ]; do sleep 0.2; done"
# Only the shell's own commands, but for the two daemons.
COMMON = """
umask 077; printf %s {key} > /run/key; umask 022
echo '{slurm_conf}' > /run/slurm.conf; echo '{cgroup_conf}' > /run/cgroup.conf; echo '{hosts}' > /etc/hosts
export SLURM_CONF=/run/slurm.conf HWLOC_PLUGINS_PATH=
mkdir -p /run/munge /var/spool/slurmd
munged --force --key-file /run/key --log-file /run/munged.log --seed-file /run/seed --origin 127.0.0.1
"""
HEAD = """
hostname head; install -d -o slurm /var/lib/neap/volume/slurm; slurmctld
count() {{ sinfo -h -N -O StateComplete:99 | grep -c "$1"; }}
scontrol update nodename=q-dy-c-[1-{nodes}] state=power_up
until [ "$(count powering_up)" = {nodes} ]; do sleep 0.2; done
sleep 1; echo start >&3
until [ "$(sinfo -h -O StateComplete:99 | xargs)" = idle+cloud ]; do sleep 0.2; done; echo done >&3; sleep infinity
"""
SSHD = """
mkdir /run/sshd; ssh-keygen -q -t ed25519 -N '' -f /run/host_key; /usr/sbin/sshd -D -f /dev/null -h /run/host_key &
"""
NODE = "exec slurmd -D -b -N q-dy-c-$1 2>/dev/null"


@dataclass(frozen=True)
class Burst:
    seconds: float
    busy: float
    busy_with_neap: float


def busy_seconds() -> float:
    user, nice, system, _idle, _waiting, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK")


def seconds_of_neap(operator: Operator) -> float:
    total = 0.0
    for process in operator.processes():
        try:
            if Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")[1:2] == [b"internal"]:
                # The id that clock_getcpuclockid gives. /proc counts in ticks, of which an agent uses only a few.
                total += time.clock_gettime(~process << 3 | 2)
        except OSError:
            continue  # it has ended
    return total


def neap_time(operator: Operator, nodes: int) -> tuple[Burst, str]:
    """Also gives the start of a script that sets a bare sandbox up alike."""
    cluster = operator.up(cluster_file(resources(0, nodes)))
    time.sleep(4)  # a new slurmctld schedules nothing for its first seconds
    own_before, busy_before = seconds_of_neap(operator), busy_seconds()
    began, started = map(float, cluster.sh(JOB.format(nodes=nodes) + "; cat started").split())
    burst = Burst(started - began, busy_seconds() - busy_before, seconds_of_neap(operator) - own_before)
    assert len(cluster.nodes("compute")) == nodes == sum(event["count"] for event in cluster.events("launched"))
    slurm_conf = re.sub(r"(?m)^(#|PrologSlurmctld|Include).*", "", cluster.sh("cat /etc/slurm/slurm.conf"))
    addresses = (f"10.77.{(10 + n) // 256}.{(10 + n) % 256} q-dy-c-{n}" for n in range(1, nodes + 1))
    common = COMMON.format(
        key="k" * 64,
        slurm_conf=slurm_conf.replace("/opt/neap/bin/neap-power", "/bin/true"),
        cgroup_conf=cluster.sh("grep -v '^#' /etc/slurm/cgroup.conf"),
        hosts="\n".join(["127.0.0.1 localhost", "10.77.0.4 head", *addresses]),
    )
    cluster.ask("down", "--delete-data")
    return burst, common


def bare_time(operator: Operator, nodes: int, common: str, extra: str = "") -> float:
    head = "exec 3>&1 >/dev/null 2>&1" + common + HEAD.format(nodes=nodes)
    folder = operator.folder / "bare"
    folder.mkdir(mode=0o755, exist_ok=True)
    rig = [str(ROOT / "build/release/bare-nodes"), str(nodes), head, common + extra + NODE]
    return float(subprocess.run(rig, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def main(nodes: int = 200, rounds: int = 3) -> None:
    operator = Operator()
    whole, bare, with_sshd = [], [], []
    try:
        for _ in range(rounds):
            burst, common = neap_time(operator, nodes)
            whole.append(burst)
            time.sleep(nodes / 100)  # the kernel takes the namespaces apart in the background
            bare.append(bare_time(operator, nodes, common))
            time.sleep(nodes / 100)
            with_sshd.append(bare_time(operator, nodes, common, SSHD))
            time.sleep(nodes / 100)
    finally:
        operator.close()
    ours, theirs = statistics.median(each.seconds for each in whole), statistics.median(bare)
    print(f"a burst to {nodes} nodes: {ours:.1f} s from sbatch to the job; {theirs:.1f} s for bare sandboxes")
    print(f"  {ours / theirs:.2f} times; target 1.3: {'met' if ours <= 1.3 * theirs else 'MISSED'}")
    floor = statistics.median(with_sshd)
    print(f"  bare sandboxes with sshd too: {floor:.1f} s, {floor / theirs:.2f} times")
    busy = statistics.median(each.busy for each in whole)
    own = statistics.median(each.busy_with_neap for each in whole)
    rest = (busy - own) / (os.cpu_count() or 1)
    print(f"  the burst takes {busy:.1f} s of CPU, of which neap's own processes take {own:.1f} s")
    print(f"  the rest alone would keep all cores busy for {rest:.1f} s, {rest / theirs:.2f} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
