"""The time of an update, and the upgrades that are too slow or too changeable for CI. See docs/performance.md."""

import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from rig import (
    DEBIAN_13,
    PROGRAM,
    ROOT,
    UNTIL_GO,
    Cluster,
    Document,
    Operator,
    cluster_file,
    eventually,
    login_pool,
    resources,
)

ROUNDS = 15
DEBIAN_TESTING = DEBIAN_13.with_name("debian-testing")
# As docs/architecture.md lists them.
RELEASES = ["2bb5091", "244bcd1", "8401f5f"]


def changes(number: int) -> dict[str, tuple[Document, Document]]:
    """For the queue, and for Slurm's settings."""
    return {
        "a queue's time limit (a reload)": ({"CustomSlurmSettings": {"MaxTime": 100 + number}}, {}),
        "a Slurm setting (all daemons restart)": ({}, {"CustomSlurmSettings": [{"MaxJobCount": 1000 + number}]}),
    }


def update_times(operator: Operator, nodes: int) -> dict[str, float]:
    cluster = operator.up(cluster_file(resources(nodes, 64)))
    before = cluster.instances()
    medians = {}
    for name in changes(0):
        samples = []
        for number in range(ROUNDS + 1):
            queue, slurm = changes(number)[name]
            operator.write("test.yaml", cluster_file({**resources(nodes, 64), **queue}, slurm))
            time.sleep(2 + number / ROUNDS)  # at each phase of the controller's second
            began = time.monotonic()
            operator.ask("up", "test.yaml")
            samples.append(time.monotonic() - began)
        medians[name] = statistics.median(samples[1:])
    cluster.job("srun true", f"-N{nodes}")  # it waits for any node that is still being replaced
    replaced = sorted(name for name, _ in before.items() - cluster.instances().items())
    assert not replaced, f"an update that changed no node replaced {replaced}"
    cluster.ask("down")
    return medians


def keeps_its_jobs(cluster: Cluster, file: Document, replaces_nodes: bool = True) -> None:
    """Updates it under a running and a waiting job, after which every node is a new one, or none."""
    running = cluster.submit(f"{UNTIL_GO}; srun hostname", "-N2 --exclusive --no-requeue")
    cluster.await_job(running, "RUNNING")
    waiting = cluster.submit("srun hostname", "-N2")
    before = set(cluster.instances().values())
    cluster.operator.argv = [str(PROGRAM)]
    cluster.operator.up(file)
    assert (cluster.job_state(running), cluster.job_state(waiting)) == ("RUNNING", "PENDING")
    cluster.finish(running, waiting)
    if replaces_nodes:
        eventually("the old nodes go", lambda: not before & set(cluster.instances().values()), timeout=300)
    else:
        assert set(cluster.instances().values()) == before
    cluster.await_whole()


def upgrade_of_slurm(operator: Operator) -> None:
    if not DEBIAN_TESTING.is_dir():
        print(f"skipped: upgrading Slurm needs {DEBIAN_TESTING}")
        return
    old, new = (
        cluster_file(resources(1, 2), Neap={"Local": {"Image": str(image)}}) for image in (DEBIAN_13, DEBIAN_TESTING)
    )
    cluster = operator.up(old)
    before = cluster.sh("sinfo -V")
    keeps_its_jobs(cluster, new)
    after = cluster.sh("sinfo -V")
    assert after != before and cluster.job("/usr/sbin/slurmd -V") == after
    assert cluster.sh("ls -d /var/lib/neap/volume/slurm-2*")
    print(f"from {before} to {after}: the running job and the queue were kept")
    cluster.ask("down")


def program_of(release: str) -> Path:
    folder = ROOT / "build" / f"release-{release}"
    if not (folder / "neap").exists():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "source").mkdir(parents=True)
        archive = subprocess.run(["git", "-C", ROOT, "archive", release], check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", folder / "source"], input=archive.stdout, check=True)
        configure = ["cmake", "-S", str(folder / "source"), "-B", str(folder), "-G", "Ninja", "-DNEAP_OPTIMISE=-O0"]
        subprocess.run([*configure, "-DNEAP_JOIN=ON"], check=True, capture_output=True)
        subprocess.run(["ninja", "-C", folder, "-j", str(os.cpu_count())], check=True, capture_output=True)
    return folder / "neap"


def upgrade_of_neap(operator: Operator, release: str) -> None:
    operator.argv = [str(program_of(release))]
    file = cluster_file(resources(1, 2), LoginNodes=login_pool(1, GracetimePeriod=3))
    cluster = operator.up(file)
    # The first could not take updates.
    keeps_its_jobs(cluster, file, replaces_nodes=release == RELEASES[0])
    print(f"from neap {release} to this one: the running job and the queue were kept")
    cluster.ask("down", "--delete-data")


def main() -> None:
    operator = Operator()
    try:
        few, many = (update_times(operator, nodes) for nodes in (2, 64))
        for name in few:
            ratio = many[name] / few[name]
            print(f"an update of {name}: {few[name]:.2f} s with 2 nodes, {many[name]:.2f} s with 64")
            print(f"  {ratio:.2f} times; target 1.5: {'met' if ratio <= 1.5 else 'MISSED'}")
        upgrade_of_slurm(operator)
        for release in RELEASES:
            upgrade_of_neap(operator, release)
    finally:
        operator.close()


if __name__ == "__main__":
    main()
