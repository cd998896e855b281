import json

import pytest
from rig import Cluster, cluster_file, eventually, resources

AWKWARD = ["two words", 'it\'s "quoted"', "$(touch /tmp/ran) `id` $HOME", "line\nbreak", "", "*", "-n", "\\ é;#"]
RECORD = """#!/bin/bash
printf '%s\\0' "$@" > /tmp/args
"""


def test_arguments_arrive_unchanged_on_every_role(operator):
    operator.write("scripts/record.sh", RECORD)
    actions = {"CustomActions": {"OnNodeConfigured": {"Script": "scripts/record.sh", "Args": AWKWARD}}}
    login = {"Pools": [{"Name": "login", "Count": 1, "InstanceType": "t3.small", **actions}]}
    cluster = operator.up(cluster_file({**resources(1, 1), **actions}, HeadNode=actions, LoginNodes=login))
    for node in ("head", "login-1", "q-st-c-1"):
        assert operator.run("exec", "test", "--node", node, "--", "cat", "/tmp/args").stdout.split("\0")[:-1] == AWKWARD
        cluster.sh("test ! -e /tmp/ran", node=node)
    assert operator.run("exec", "test", "--", "printf", "%s\\0", *AWKWARD).stdout.split("\0")[:-1] == AWKWARD


def test_order_of_actions_storage_and_slurmd(operator):
    note = (
        'echo "$1 user=$(id -un) mounted=$(grep -c " /shared " /proc/mounts) slurmd=$(pgrep -cx slurmd)" >> /tmp/order'
    )
    operator.write("bucket/dos.sh", f"#!/bin/bash\r\n{note}\r\n")
    operator.write("bare.sh", f"{note}\nsleep 600 &")
    start = {"Sequence": [{"Script": "s3://my-bucket/dos.sh", "Args": ["one"]}, {"Script": "bare.sh", "Args": ["two"]}]}
    configured = {"Sequence": [{"Script": "https://example.com/unmapped.sh"}, {"Script": "bare.sh", "Args": ["three"]}]}
    queue = {"CustomActions": {"OnNodeStart": start, "OnNodeConfigured": configured}}
    file = cluster_file(queue, SharedStorage=[{"Name": "s", "StorageType": "Efs", "MountDir": "shared"}])
    result = operator.ask("up", operator.write("test.yaml", file), "--map", "s3://my-bucket=bucket")
    assert [(each["code"], "unmapped.sh" in each["message"]) for each in result["findings"]] == [
        ("not_rehearsed", True)
    ]
    assert Cluster(operator, "test").job("cat /tmp/order").splitlines() == [
        "one user=root mounted=0 slurmd=0",
        "two user=root mounted=0 slurmd=0",
        "three user=root mounted=1 slurmd=0",
    ]


def test_skip_scripts_runs_none_and_says_so(operator):
    file = cluster_file(HeadNode={"CustomActions": {"OnNodeStart": {"Script": "absent.sh"}}})
    assert operator.ask("check", operator.write("test.yaml", file), status=1)["findings"][0]["code"] == "missing_script"
    result = operator.ask("up", "test.yaml", "--skip-scripts")
    assert (result["state"], [each["code"] for each in result["findings"]]) == ("ready", ["not_rehearsed"])


def with_action(role, action, **top):
    actions = {"CustomActions": {action: {"Script": "setup.sh"}}}
    if role == "head":
        return cluster_file(HeadNode=actions, **top)
    if role == "login-1":
        pool = {"Name": "login", "Count": 1, "InstanceType": "t3.small", **actions}
        return cluster_file(LoginNodes={"Pools": [pool]}, **top)
    return cluster_file({**resources(1, 2), **actions}, **top)


@pytest.mark.parametrize("node", ["head", "login-1", "q-st-c-1"])
def test_a_failed_boot_keeps_its_cause_and_a_mended_script_ends_it(operator, node):
    operator.write("setup.sh", "echo early line; seq 20; printf 'no licence \\xff\\n' >&2; exit 7")
    file = with_action(node, "OnNodeConfigured")
    result = operator.ask("up", operator.write("test.yaml", file), status=1)
    finding = result["findings"][0]
    assert (finding["code"], finding["nodes"]) == ("boot_failed", node)
    assert all(part in finding["message"] for part in ("OnNodeConfigured", "status 7", "no licence"))

    cluster = Cluster(operator, "test")
    if node != "head":
        eventually("its instance goes", lambda: node not in cluster.nodes())
    assert operator.ask("status", "test", status=1)["findings"][0]["message"] == finding["message"]
    assert "early line" in operator.ask("logs", "test", "--node", node)["log"]
    if node == "q-st-c-1":
        eventually("sinfo has the cause", lambda: "status 7" in cluster.sh("sinfo -h -R -o %E"))

    operator.write("setup.sh", "true")
    assert operator.up(file).job("hostname").startswith("q-")


@pytest.mark.parametrize("node", ["head", "q-st-c-1"])
def test_a_script_that_hangs_meets_the_timeout(operator, node):
    operator.write("setup.sh", "echo waiting for the mirror; sleep 600")
    timeouts = {"HeadNodeBootstrapTimeout" if node == "head" else "ComputeNodeBootstrapTimeout": 12}
    file = with_action(node, "OnNodeStart", DevSettings={"Timeouts": timeouts})
    finding = operator.ask("up", operator.write("test.yaml", file), status=1)["findings"][0]
    assert (finding["code"], finding["nodes"]) == ("boot_timeout", node)
    assert "OnNodeStart" in finding["message"] and "waiting for the mirror" in finding["message"]


def test_a_broken_queue_spares_the_others_and_recovers_by_itself(operator):
    operator.write("setup.sh", "test -e /home/ubuntu/mended")
    broken = {"CustomActions": {"OnNodeConfigured": {"Script": "setup.sh"}}}
    cluster = operator.up(cluster_file(queues=[{"Name": "broken", **resources(0, 1), **broken}]))
    job = cluster.submit("hostname", "-p broken")
    eventually("the failure shows", lambda: cluster.status()["capacity"] == {"configured": 5, "usable": 4})
    assert cluster.job("hostname") == "q-dy-c-1"
    eventually("the job is requeued", lambda: cluster.job_state(job) == "PENDING")
    eventually("its hook has ended", lambda: cluster.sh("pgrep -c neap-prolog", status=None) == "0")
    cluster.sh("touch mended")
    cluster.await_job(job)
    eventually("the finding goes", lambda: cluster.status()["findings"] == [])


def test_a_setting_that_slurm_rejects_is_named(operator):
    file = cluster_file(slurm={"CustomSlurmSettings": [{"NoSuchKey": "1"}]})
    result = operator.ask("up", operator.write("test.yaml", file), status=1)
    assert "NoSuchKey" in result["findings"][-1]["message"] and operator.files() == []
    file = cluster_file(slurm={"CustomSlurmSettings": [{"PriorityType": "priority/bogus"}]})
    result = operator.ask("up", operator.write("test.yaml", file), status=1)
    assert result["state"] == "failed" and "priority/bogus" in json.dumps(result["findings"])
    operator.up(cluster_file())
