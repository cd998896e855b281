"""Arm nodes get the arm64 binary. The fake runs it under qemu-user, beside the host's own Slurm."""

import shutil

import pytest
from cloud_rig import aws_file
from rig import PROGRAM, resources

GRAVITON = {"Name": "arm", "Networking": aws_file()["Scheduling"]["SlurmQueues"][0]["Networking"]}
GRAVITON |= resources(0, 1, InstanceType="c6g.large")
AGENTS_PROGRAM = "readlink /proc/$(pgrep -of 'internal agen[t]')/exe"


@pytest.mark.parametrize("head", ["t3.medium", "c6g.large"])
def test_one_cluster_mixes_both_architectures(cloud, head):
    cluster = cloud.up(aws_file(queues=[GRAVITON], HeadNode={"InstanceType": head}))
    jobs = {queue: cluster.submit("hostname", f"-p {queue}") for queue in ("q", "arm")}
    for job in jobs.values():
        cluster.await_job(job)
    emulated = {node for node in cluster.nodes() if "qemu-aarch64" in cluster.sh(AGENTS_PROGRAM, node=node, root=True)}
    assert emulated == {"arm-dy-c-1"} | ({"head"} if head == "c6g.large" else set())
    assert len({each["image"] for each in cloud.instances()}) == 2


def test_without_the_other_binary_nothing_is_made(paper_cloud):
    operator = paper_cloud.operator
    operator.argv = [shutil.copy(PROGRAM, operator.folder)]
    path = paper_cloud.prepare(aws_file(queues=[GRAVITON]))
    finding = operator.ask("up", path, "--no-wait", status=1)["findings"][-1]
    assert finding["code"] == "no_program" and "make arm64" in finding["fix"]
    shutil.copy(PROGRAM, operator.folder / "neap-arm64")
    assert "is not a program for arm64" in operator.ask("up", path, status=1)["findings"][-1]["message"]
    assert paper_cloud.calls(mutates=True) == []
