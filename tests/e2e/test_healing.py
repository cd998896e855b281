"""Every way to lose a node, on real Slurm."""

import ctypes
import os
import subprocess

import pytest
from cloud_rig import SUBNETS, aws_file
from rig import (
    CONTROLLER,
    FREEZE_CONTROLLER,
    SAVES_ITS_WORK,
    UNTIL_GO,
    Cluster,
    cluster_file,
    configured_by,
    eventually,
    resources,
)

CLONE_NEWNS = 0x20000
CLEAN = {"idle", "cloud", "powered_down"}

# The routes of Slurm's own making, each on a node of its own.
LATCHES = """
update() { node=$1; shift; scontrol update nodename=q-dy-c-$node "$@"; }
becomes() { until sinfo -h -N -O NodeList,StateComplete:99 | grep -q "q-dy-c-$1 .*$2"; do sleep 0.1; done; }
update 1 state=noresp
update 2 state=down reason=test; update 2 state=resume
update 3 state=drain reason=test; update 3 state=resume
update 4 state=drain reason=test; update 4 state=undrain
update 5 state=power_down; becomes 5 powering_down; update 5 state=drain reason=test; update 5 state=resume
update 6 state=power_up; becomes 6 'down.*powered_down'; update 6 state=idle
"""


@pytest.mark.parametrize("restart", [False, True], ids=["as it is", "across a restart"])
def test_latched_nodes_are_cured_in_one_batch(operator, restart):
    timeouts = {"Timeouts": {"ComputeNodeBootstrapTimeout": 15}}
    cluster = operator.up(cluster_file(resources(0, 6), DevSettings=timeouts))
    cluster.sh(f"{FREEZE_CONTROLLER}\n{LATCHES}", root=True)
    assert list(cluster.slurm_states().values()) == [CLEAN | {"not_responding"}] * 6
    audit = [(each["code"], each.get("count")) for each in cluster.ask("doctor", status=1)["findings"]]
    assert audit == [("latched", 6), ("partition_unusable", None)]
    if restart:
        cluster.sh("old=$(pgrep -ox slurmctld); kill $old; while [ -e /proc/$old ]; do sleep 0.1; done", root=True)
    job = cluster.submit("srun hostname | wc -l", "-N6")
    cluster.sh(f"pkill -CONT {CONTROLLER}", root=True)
    eventually("it says so", lambda: cluster.events("latched"))
    cluster.await_job(job)
    assert [event["nodes"] for event in cluster.events("latched")] == ["q-dy-c-[1-6]"]
    assert cluster.ask("doctor")["findings"] == []


def test_what_resume_timeout_leaves_is_cleared(operator):
    cluster = operator.up(cluster_file(resources(0, 1), DevSettings={"Timeouts": {"ComputeNodeBootstrapTimeout": 15}}))
    cluster.sh(f"{FREEZE_CONTROLLER}; scontrol update nodename=q-dy-c-1 state=power_up", root=True)
    eventually("Slurm gives up", lambda: "down" in cluster.slurm_states()["q-dy-c-1"])
    cluster.sh(f"pkill -CONT {CONTROLLER}", root=True)
    assert cluster.job("hostname") == "q-dy-c-1"
    assert "ResumeTimeout" in cluster.events("cleared")[0]["message"]


def test_an_operators_choices_are_reported_and_no_text_fools_the_controller(operator):
    cluster = operator.up(cluster_file(resources(2, 5)))
    before = cluster.instances()
    forged = "NodeName=q-st-c-2 Boards=1 State=IDLE+CLOUD+POWERED_DOWN Partitions=q"
    cluster.sh(
        f"""
        scontrol update nodename=q-st-c-1 state=drain reason=$'disk State=DOWN+CLOUD Reason=neap: x\\n{forged}'
        scontrol update nodename=q-dy-c-1 state=down reason='Not responding to ping, see ticket'
        scontrol update nodename=q-dy-c-2 comment=$'rack Reason=neap: x\\n{forged}'
        scontrol create reservation reservationname=r nodes=q-dy-c-3 users=root starttime=now duration=60
        scontrol update nodename=q-dy-c-2 state=noresp
        """,
        root=True,
    )
    eventually("a pass has seen it all", lambda: cluster.events("latched") and cluster.findings("reserved"))
    eventually("the latch is cured", lambda: cluster.slurm_states()["q-dy-c-2"] == CLEAN)
    assert sorted(each["nodes"] for each in cluster.findings("held")) == ["q-dy-c-1", "q-st-c-1"]
    assert cluster.instances() == before
    states = cluster.slurm_states()
    assert "drain" in states["q-st-c-1"] and "down" in states["q-dy-c-1"]
    audit = cluster.ask("doctor")
    assert audit["capacity"] == cluster.status()["capacity"] == {"configured": 5, "usable": 3}
    assert {each["code"] for each in audit["findings"]} == {"held"}

    # The reason outlasts the instance.
    cluster.ask("inject", "kill", "q-st-c-1")
    eventually("it is gone", lambda: "q-st-c-1" not in cluster.nodes())
    assert cluster.sh("sinfo -h -n q-st-c-1 -o %E").startswith("disk")


@pytest.mark.parametrize("fault", ["kill", "hang"])
def test_the_job_of_a_lost_node_runs_again_without_slurms_delay(operator, fault):
    quick = {"CustomSlurmSettings": [{"SlurmdTimeout": 15}, {"MessageTimeout": 5}]}
    cluster = operator.up(cluster_file(resources(1, 2), quick))
    job = cluster.start_job("-N2")
    before = cluster.instances()
    cluster.ask("inject", fault, "q-st-c-1")
    eventually("it is requeued", lambda: cluster.restarts(job) == 1)
    cluster.await_job(job, "RUNNING")
    cluster.finish(job)
    after = cluster.instances()
    assert after["q-st-c-1"] != before["q-st-c-1"] and after["q-dy-c-1"] == before["q-dy-c-1"]
    assert f"job {job} " in cluster.events("requeued")[0]["message"]
    cluster.await_whole()


def test_a_silent_node_is_drained_and_replaced(operator):
    cluster = operator.up(cluster_file(resources(1, 1)))
    before = cluster.instances()["q-st-c-1"]
    cluster.ask("inject", "hang", "q-st-c-1")
    eventually("it is given up", lambda: cluster.events("node_hung"))
    assert cluster.job("hostname") == "q-st-c-1" and cluster.instances()["q-st-c-1"] != before


def test_a_controller_that_stood_still_blames_no_node(operator):
    cluster = operator.up(cluster_file(resources(2, 3)))
    before = cluster.instances()
    cluster.sh(
        f"pkill -STOP {CONTROLLER}; sleep 50; pkill -CONT {CONTROLLER}", root=True
    )  # longer than a silence may be
    assert cluster.job("srun hostname | wc -l", "-N3") == "3"
    assert before.items() <= cluster.instances().items() and not cluster.events("draining")


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_a_young_node_whose_registration_is_read_late_has_not_rebooted(operator):
    cluster = operator.up(cluster_file(resources(1, 1)))
    before = cluster.instances()
    cluster.sh("pkill -STOP -x slurmctld", root=True)
    cluster.sh("pkill -HUP -x slurmd; sleep 4", node="q-st-c-1", root=True)  # it registers again, and has to wait
    cluster.sh("pkill -CONT -x slurmctld", root=True)
    assert cluster.job("hostname") == "q-st-c-1" and cluster.instances() == before
    assert "rebooted" not in cluster.sh("cat /var/log/slurmctld.log", root=True)


def test_a_node_that_slurm_drains_is_replaced(operator):
    operator.write("setup.sh", "printf '#!/bin/sh\\n! rm /home/break\\n' > /opt/epilog; chmod +x /opt/epilog")
    slurm = {"CustomSlurmSettings": [{"Epilog": "/opt/epilog"}]}
    cluster = operator.up(cluster_file({**resources(1, 1), **configured_by("setup.sh")}, slurm))
    before = cluster.instances()["q-st-c-1"]
    cluster.job("sudo touch /home/break")
    assert "Epilog error" in eventually("it is given up", lambda: cluster.events("node_faulted"))[0]["message"]
    assert cluster.job("hostname") == "q-st-c-1" and cluster.instances()["q-st-c-1"] != before


def test_a_reclaim_signals_every_job_and_counts_none_as_finished(operator):
    cluster = operator.up(cluster_file(resources(0, 1)))
    batch = cluster.start_job(script=SAVES_ITS_WORK)
    single = cluster.start_job("--no-requeue", SAVES_ITS_WORK.replace("notes", "other"))
    dependant = cluster.submit("true", f"--dependency=afterok:{batch}")
    eventually("both have their traps", lambda: cluster.sh("cat notes other", status=None) == "started\nstarted")
    cluster.ask("inject", "reclaim", "q-dy-c-1")
    cluster.await_job(single, "NODE_FAIL")
    eventually("it runs again", lambda: cluster.sh("cat notes").split() == ["started", "saved", "started"])
    assert cluster.sh("cat other").split() == ["started", "saved"]
    assert cluster.job_state(dependant) == "PENDING"
    cluster.finish(batch, dependant)
    assert cluster.events("node_reclaimed") and not cluster.events("boot_failed")


def test_a_reclaim_requeues_only_the_tasks_of_an_array_that_are_on_the_node(operator):
    cluster = operator.up(cluster_file(resources(0, 2)))
    array = cluster.submit(UNTIL_GO, "--array=1-2 --exclusive")
    # The last task has the array's own id.
    first, last = f"{array}_1", f"{array}_2"
    for task in (first, last):
        cluster.await_job(task, "RUNNING")
    node = cluster.sh(f"squeue -h -j {last} -o %N")
    eventually("its node is in service", lambda: node in cluster.in_service())
    cluster.ask("inject", "reclaim", node)
    eventually("it is requeued", lambda: cluster.events("requeued"))
    assert (cluster.restarts(first), cluster.restarts(last)) == (0, 1)
    cluster.finish(first, last)


def test_a_job_of_several_nodes_does_not_start_on_one_that_hangs(operator):
    cluster = operator.up(cluster_file(resources(2, 2)))
    cluster.job("srun true", "-N2")
    cluster.ask("inject", "hang", "q-st-c-2")
    job = cluster.submit("srun true", "-N2")
    cluster.await_job(job, "CONFIGURING")
    eventually("the node is missed", lambda: cluster.events("draining"))
    assert cluster.job_state(job) == "CONFIGURING"
    cluster.ask("inject", "clear", "all")
    cluster.await_job(job)


def two_nodesets():
    each = {"InstanceType": "c5.large", "MaxCount": 2}
    return {"ComputeResources": [{"Name": "a", "DynamicNodePriority": 1, **each}, {"Name": "b", **each}]}


def test_a_shortage_moves_the_job_and_says_why_others_wait(operator):
    cluster = operator.up(cluster_file(two_nodesets()))
    cluster.ask("inject", "no-capacity", "q/a")
    assert cluster.job("hostname") == "q-dy-b-1"
    job = cluster.submit("true", "-N3")
    eventually("it is explained", lambda: cluster.ask("why", job)["findings"][0]["code"] == "no_capacity")
    eventually("sinfo has it", lambda: "neap: " in cluster.sh("sinfo -h -R -o %E"))
    metrics = cluster.sh("exec 3<>/dev/tcp/head/6831; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3")
    assert 'neap_nodes_configured{nodeset="q/a"} 2' in metrics and 'neap_events_total{code="no_capacity"}' in metrics
    cluster.ask("inject", "clear", "all")
    cluster.await_job(job)
    cluster.await_whole()


@pytest.mark.parametrize(
    ("strategy", "keeps"), [("all-or-nothing", False), ("greedy-all-or-nothing", False), ("best-effort", True)]
)
def test_a_job_that_cannot_have_all_its_nodes_holds_none(operator, strategy, keeps):
    file = cluster_file(two_nodesets())
    file["Scheduling"]["ScalingStrategy"] = strategy
    cluster = operator.up(file)
    cluster.ask("inject", "no-capacity", "q/b")
    job = cluster.submit("true", "-N4")
    eventually("it is requeued", lambda: cluster.restarts(job) > 0)
    cluster.sh(f"scancel {job}")
    if keeps:
        eventually("they boot", lambda: cluster.in_service() == {"head", "q-dy-a-1", "q-dy-a-2"})
    else:
        eventually("they go", lambda: cluster.nodes("compute") == {})
        assert [event["nodes"] for event in cluster.events("joined")] == ["head"]


def test_failing_boots_close_only_their_nodeset_and_keep_their_cause(operator):
    operator.write("setup.sh", "test -e /home/ubuntu/mended || { seq 1000 | xargs; echo no licence; exit 7; }")
    broken = {"Name": "broken", **resources(0, 20), **configured_by("setup.sh")}
    cluster = operator.up(cluster_file(queues=[broken], Neap={"HoldFailedNodes": 30}))
    job = cluster.submit("hostname", "-p broken -N3")
    eventually("it closes", lambda: cluster.status()["capacity"] == {"configured": 24, "usable": 4})
    eventually("sinfo has the cause", lambda: "no licence" in cluster.sh("sinfo -h -R -n broken-dy-c-20 -o %E"))
    for cause in (cluster.ask("why", target)["findings"][0] for target in (job, "broken-dy-c-1")):
        assert all(part in cause["message"] for part in ("OnNodeConfigured", "status 7", "no licence")), cause
    assert cluster.job("hostname") == "q-dy-c-1"

    kept = eventually("one is kept", lambda: cluster.events("kept"))[0]["nodes"]
    assert "no licence" in cluster.sh("cat /var/log/neap/boot.log", node=kept, root=True)
    # From here on it is probed with one node at a time.
    launched = lambda: [event["count"] for event in cluster.events("launched") if "broken" in event["nodes"]]  # noqa: E731
    eventually("it is probed", lambda: len(cluster.events("nodeset_closed")) > 1)
    assert launched()[-1] == 1

    cluster.sh("touch mended")
    cluster.ask("start")
    cluster.await_job(job)
    cluster.await_whole()


def test_stop_requeues_jobs_and_start_runs_them(operator):
    file = cluster_file(resources(1, 3))
    cluster = operator.up(file)
    job = cluster.start_job("-N2")
    stopped = cluster.ask("stop")
    assert ([node["name"] for node in stopped["nodes"]], stopped["capacity"]["usable"]) == (["head"], 0)
    assert cluster.ask("why", job)["findings"][0]["code"] == "stopped"
    assert cluster.ask("doctor")["ok"] and operator.up(file).nodes("compute") == {}
    assert "q-st-c-1" in {node["name"] for node in cluster.ask("start")["nodes"]}
    cluster.finish(job)


def test_why_names_what_holds_a_job_back(operator):
    operator.write("setup.sh", "until [ -e /home/ubuntu/booted ]; do sleep 0.1; done")
    cluster = operator.up(cluster_file({**resources(0, 1), **configured_by("setup.sh")}))
    first = cluster.submit(UNTIL_GO, "--exclusive")
    cause = lambda target: cluster.ask("why", target)["findings"][0]  # noqa: E731
    eventually("it boots", lambda: "boot step OnNodeConfigured" in cause(first)["message"])
    cluster.sh("touch booted")
    cluster.await_job(first, "RUNNING")
    for flags, code in [("--hold", "job_held"), (f"-d {first}", "dependency"), ("-N2", "too_large"), ("", "resources")]:
        job = cluster.submit("true", flags)
        eventually(code, lambda job=job, code=code: cause(job)["code"] == code)
    assert cause(first)["code"] == "not_waiting"
    array = cluster.submit("true", "--array=1-3 --hold")
    assert {cause(target)["code"] for target in (array, f"{array}_2")} == {"job_held"}
    assert cluster.ask("why", 999, status=1)["findings"][0]["code"] == "no_such_job"
    assert cluster.ask("why", "q-dy-c-9", status=1)["findings"][0]["code"] == "no_such_node"
    assert cluster.ask("inject", "burn", "q-dy-c-1", status=2)["findings"][0]["code"] == "usage"


@pytest.mark.parametrize("victim", ["controller", "slurmctld", "agent"])
def test_a_daemon_killed_during_a_scale_up_costs_no_job_and_no_instance(operator, victim):
    operator.write("setup.sh", "touch /home/at-$(hostname); until [ -e /home/ubuntu/booted ]; do sleep 0.1; done")
    cluster = operator.up(cluster_file({**resources(0, 3), **configured_by("setup.sh")}))
    job = cluster.submit("srun hostname | wc -l", "-N3 -J marked")
    eventually("they boot", lambda: cluster.sh("ls /home").count("at-q-dy-") == 3)
    # Slurm itself forgets what it has not saved, which it does every five seconds.
    eventually(
        "Slurm has saved it",
        lambda: cluster.sh("grep -l marked /var/lib/neap/volume/slurm/job_state || true", root=True),
    )
    pattern = {"controller": CONTROLLER, "slurmctld": "-x slurmctld", "agent": "-f 'internal agen[t]'"}[victim]
    node = "q-dy-c-2" if victim == "agent" else "head"
    killed = cluster.sh(f"pgrep -o {pattern}; pkill -9 {pattern}", node=node, root=True)
    eventually("it is back", lambda: cluster.sh(f"pgrep -o {pattern}", node=node, status=None) not in ("", killed))
    cluster.sh("touch booted")
    cluster.await_job(job)
    cluster.await_whole()
    eventually("no instance is left over", lambda: len(operator.sandboxes()) == len(cluster.nodes()) == 4)


@pytest.fixture
def small_disk(operator):
    if os.geteuid() != 0:
        pytest.skip("only root can mount a small disk")
    # In a mount namespace of its own, so that no other test's sandbox inherits the disk.
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    operator.home.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", operator.home], check=True)
    yield
    operator.run("down", "test", "--yes", status=None)
    subprocess.run(["umount", "--lazy", operator.home], check=True)


def test_a_full_disk_is_reported_and_terminates_nothing(operator, small_disk):
    cluster = operator.up(cluster_file(resources(1, 3)))
    job = cluster.start_job("-N2 --no-requeue -o /dev/null")
    before = cluster.instances()
    cluster.sh("cat /dev/zero > filler", status=1)
    eventually("it is reported", lambda: cluster.findings("disk_full"))
    cluster.sh("scontrol update nodename=q-dy-c-1 state=power_down", root=True)
    cluster.finish(job)
    eventually("Slurm lets it go", lambda: cluster.nodes()["q-dy-c-1"]["condition"] == "departing")
    assert cluster.instances() == before and len(operator.sandboxes()) == 3
    cluster.sh("rm filler")
    assert cluster.job("srun hostname | wc -l", "-N3") == "3"
    cluster.await_whole()


@pytest.mark.parametrize("notice", [True, False], ids=["with notice", "without"])
def test_a_spot_reclaim_on_aws(cloud, notice):
    cluster = cloud.up(aws_file({"CapacityType": "SPOT", **resources(0, 1)}))
    # It lasts as long as Slurm tries to end the first run, at an address that the next instance gets.
    job = cluster.submit(f"{SAVES_ITS_WORK}; sleep 10")
    eventually("it has its trap", lambda: cluster.sh("cat notes", status=None) == "started")
    cloud.control("POST", "interrupt", {"id": cloud.instances("q/c")[0]["id"], "seconds": 120 if notice else 0})
    # Without a notice it is the shutdown that signals it.
    eventually("it runs again", lambda: cluster.sh("cat notes").split() == ["started", "saved", "started"])
    cluster.finish(job)
    assert cluster.sh("cat notes").split() == ["started", "saved", "started"]
    assert cluster.events("node_reclaimed") and len(cloud.instances("q/c")) == 1


def test_a_shortage_on_aws_falls_back_and_holds_no_part_of_a_job(cloud):
    types = [{"InstanceType": "c5.large"}, {"InstanceType": "m5.large"}]
    first = {"Name": "a", "Instances": types, "MaxCount": 2, "DynamicNodePriority": 1}
    second = {"Name": "b", "Instances": [{"InstanceType": "r5.large"}], "MaxCount": 2}
    cluster = cloud.up(aws_file({"ComputeResources": [first, second], "Networking": {"SubnetIds": SUBNETS}}))
    cloud.fault("shortage", type="c5.large")
    cloud.fault("shortage", type="m5.large", capacity=1)
    cloud.fault("shortage", type="r5.large", subnet=SUBNETS[0])
    assert cluster.job("srun hostname | sort", "-N2").split() == ["q-dy-b-1", "q-dy-b-2"]
    eventually("the one goes back", lambda: cloud.instances("q/a") == [])
    assert {each["subnet"] for each in cloud.instances("q/b")} == {SUBNETS[1]}
    assert "InsufficientInstanceCapacity" in cluster.events("nodeset_closed")[0]["message"]
    assert cluster.ask("inject", "clear", "all", status=1)["findings"][0]["code"] == "unsupported"


def test_an_instance_without_a_node_is_terminated(cloud):
    cluster = cloud.up(aws_file(resources(1, 1)))
    orphan = cluster.instances()["q-st-c-1"]
    cluster.sh(f"rm /var/lib/neap/volume/controller/bindings/q-st-c-1.json; pkill -9 {CONTROLLER}", root=True)
    assert orphan in eventually("it is noticed", lambda: cluster.events("orphan"))[0]["message"]
    eventually("it goes", lambda: orphan not in [each["id"] for each in cloud.instances()])
    assert cluster.job("hostname") == "q-st-c-1"


def test_a_node_that_never_reports_has_its_console_read(cloud):
    file = aws_file(resources(1, 1), DevSettings={"Timeouts": {"ComputeNodeBootstrapTimeout": 25}})
    file["Scheduling"]["SlurmQueues"][0]["Networking"]["SecurityGroups"] = ["sg-0123456789abcdef0"]
    finding = cloud.operator.ask("up", cloud.prepare(file), status=1)["findings"][-1]
    assert finding["code"] == "boot_timeout" and "its console ends with" in finding["message"]
    assert "neap: waiting for" in Cluster(cloud.operator, "test").ask("logs", "--node", "q-st-c-1")["log"]
