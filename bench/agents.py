"""Many agents enrol with one controller, and then get one change.   agents.py [FEW MANY]

The controller is the real program, with its records on the disk of the temporary folder, in namespaces of its own.
Slurm is two scripts that list the nodes and jobs. It has asked for every node: half of them for one job, and the rest
for jobs of 50, whose real prologs wait. The provider and the agents are bench/simulated_agents.cpp.

Each agent has its own address, key and thread. Over TLS it enrols, takes its configuration and every node's address,
reports each boot step, and keeps watching. As all share this machine's processors, 64 boot or report at once, and equal
answers are decoded only once. The first time ends when every prolog has ended. Then the store gets the spec with
another time limit, as a real `up` wrote it; the second time ends when the status shows the new digest on every node.

Nothing is dropped if no request failed, no watch was cut, no instance was given up, and every agent has every address.
Time is linear if an agent among MANY takes at most 1.25 times what it takes among FEW.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from rig import PROGRAM, ROOT, Document, Operator, cluster_file, eventually, resources

JOB_SIZE = 50
STORE = Path("/run/neap-local/store")
NODES = Path("/run/nodes")
# One byte of it changes when a node registers, so no reader sees half of that.
NODE = "NodeName=q-dy-c-{:<7} Boards=1 Partitions=q State=ALLOCATED+CLOUD+POWERING_UP\n"
NAMESPACES = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
MOUNTS = """
ip link set lo up; mkdir disk; mount --bind disk /var/lib; mount -t tmpfs none /opt; mount -t tmpfs none /run
mkdir -p /opt/neap /opt/slurm/bin /opt/slurm/sbin /run/neap/hooks /run/neap-local/store /var/lib/neap/volume
touch /opt/slurm/sbin/slurmctld /opt/slurm/sbin/slurmd /opt/slurm/bin/sinfo; ln -s neap neap-prolog
echo i-00000000000000000 127.0.0.1 > /run/neap-local/identity
"""
SQUEUE = """#!/bin/bash
exec awk -v format="${@: -1}" 'BEGIN { count = split(format, fields, ",") } {
  value["JobID"] = $1; value["NodeList"] = $2; value["State"] = "CONFIGURING"; value["RestartCnt"] = 0
  for (i = 1; i <= count; i++) { split(fields[i], part, ":0"); printf "%s%s", value[part[1]], part[2] }
  print "" }' /run/jobs
"""


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def stand_in_for_slurm(count: int) -> list[str]:
    """Gives the nodes of each job."""
    firsts = [1, *range(count // 2 + 1, count + 1, JOB_SIZE), count + 1]
    jobs = [f"q-dy-c-[{first}-{after - 1}]" for first, after in zip(firsts, firsts[1:], strict=False)]
    Path("/run/jobs").write_text("".join(f"{job} {nodes}\n" for job, nodes in enumerate(jobs)))
    NODES.write_text("".join(NODE.format(number + 1) for number in range(count)))
    for name, script in {"squeue": SQUEUE, "scontrol": f"#!/bin/sh\nexec cat {NODES}\n"}.items():
        Path("/opt/slurm/bin", name).write_text(script)
        Path("/opt/slurm/bin", name).chmod(0o755)
    return jobs


def wish(file: str) -> None:
    os.rename(shutil.copy(file, STORE), STORE / "desired.json")
    Path("/run/neap/doorbell").touch()


def compute_digests(count: int) -> set[str]:
    """Nothing until all nodes are in service."""
    status = json.loads((STORE / "reports/status.json").read_text())
    digests = [node["config"] for node in status["nodes"] if node["condition"] == "busy"]
    return set(digests) if len(digests) == count and status.get("applied") else set()


def measure(count: int) -> Document:
    """Inside the namespaces."""
    subprocess.run(["sh", "-ec", MOUNTS], check=True)
    Path("/opt/neap/boot.json").write_text('{"format": 1, "role": "head"}')
    jobs = stand_in_for_slurm(count)
    wish("before.json")
    slurmctld = socket.create_server(("127.0.0.1", 6820))
    crowd = subprocess.Popen(
        ["./simulated-agents", str(count)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    assert crowd.stdout and crowd.stdout.readline() == "listening\n"
    began = time.monotonic()
    controller = subprocess.Popen(["./neap", "internal", "controller"], stderr=Path("controller.log").open("w"))
    eventually("the controller listens", Path("/run/neap/controller-fingerprint").exists)
    prologs = [
        subprocess.Popen(["./neap-prolog"], env={"SLURM_JOB_ID": str(job), "SLURM_JOB_NODELIST": nodes})
        for job, nodes in enumerate(jobs)
    ]
    listing, width = os.open(NODES, os.O_WRONLY), len(NODE.format(0))
    while (event := crowd.stdout.readline()) != "booted\n":
        os.pwrite(listing, b" ", int(event.rpartition("-")[2]) * width - len("+POWERING_UP\n"))
    assert [prolog.wait() for prolog in prologs] == [0] * len(jobs)
    before = eventually("all are in service", lambda: compute_digests(count))
    enrolled = time.monotonic()
    wish("after.json")
    assert crowd.stdout.readline() == "changed\n"
    eventually("all have the change", lambda: (digests := compute_digests(count)) and not digests & before)
    changed = time.monotonic()
    process = Path("/proc", str(controller.pid))
    peak = int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) * 1024 / 1e6
    busy = sum(map(int, (process / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
    totals = crowd.communicate()[0].split()
    slurmctld.close()
    figures = {"enrol": enrolled - began, "change": changed - enrolled, "megabytes": peak, "cpu": busy}
    return figures | dict(zip(totals[::2], map(int, totals[1::2]), strict=True))


def run(count: int) -> Document:
    operator = Operator()
    try:
        for name, minutes in (("before", 100), ("after", 200)):
            operator.up(cluster_file({**resources(0, count), "CustomSlurmSettings": {"MaxTime": minutes}}))
            shutil.copy(operator.home / "local/test/store/desired.json", operator.folder / f"{name}.json")
        operator.ask("down", "test")
        for program in (PROGRAM, ROOT / "build/release/simulated-agents"):
            shutil.copy(program, operator.folder)
        inside = subprocess.run(
            [*NAMESPACES, sys.executable, Path(__file__).resolve(), "inside", str(count)],
            cwd=operator.folder,
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "PYTHONPATH": str(ROOT / "tests/e2e")},
            stdout=subprocess.PIPE,
            timeout=60 + count / 10,
        )
        assert inside.returncode == 0, (operator.folder / "controller.log").read_text()[-3000:]
    finally:
        operator.close()
    figures: Document = json.loads(inside.stdout)
    print(
        "{count} agents: enrolled in {enrol:.1f} s, changed in {change:.1f} s; the controller took {cpu:.1f} s of CPU "
        "and {megabytes:.0f} MB\n  {requests} requests, {handshakes} handshakes, {sent:.0f} MB of answers; "
        "{failures} requests failed, {lost_watches} watches were cut".format(
            count=count, sent=figures["bytes"] / 1e6, **figures
        ),
        flush=True,
    )
    whole = figures["instances"] == figures["whole_tables"] == count + 1
    return figures | {"dropped": not whole or figures["failures"] + figures["lost_watches"] > 0}


def main(few: int = 1_000, many: int = 10_000) -> None:
    small, large = run(few), run(many)
    ratio = (large["enrol"] + large["change"]) / many / ((small["enrol"] + small["change"]) / few)
    dropped = small["dropped"] or large["dropped"]
    print(f"none dropped: {verdict(not dropped)}; the controller under 300 MB: {verdict(large['megabytes'] < 300)}")
    print(
        f"an agent among {many} takes {ratio:.2f} times the time of one among {few}; linear: {verdict(ratio <= 1.25)}"
    )
    print(f"  and {large['cpu'] / many / (small['cpu'] / few):.2f} times the controller's CPU")
    sys.exit(dropped)


if __name__ == "__main__":
    if sys.argv[1:2] == ["inside"]:
        print(json.dumps(measure(int(sys.argv[2]))))
    else:
        main(*map(int, sys.argv[1:]))
