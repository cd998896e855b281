"""Changing a cluster while it runs jobs, on real Slurm."""

import copy
import json
import shutil

import pytest
from cloud_rig import SUBNETS, aws_file
from rig import (
    CONTROLLER,
    FREEZE_CONTROLLER,
    PROGRAM,
    UNTIL_GO,
    Cluster,
    cluster_file,
    configured_by,
    eventually,
    login_pool,
    resources,
)
from terminal import Session


def steps_of(document, kind):
    return [(step["action"], step["name"]) for step in document["steps"] if step["kind"] == kind]


def setting(cluster, key, node="head"):
    return cluster.sh(f"scontrol show config | sed -n 's/^{key} *= //p'", node=node)


@pytest.mark.parametrize(
    ("provider", "after"), [("local", "removed"), ("local", "zero"), ("aws", "removed"), ("aws", "zero")]
)
def test_removing_login_nodes_waits_for_nobody(request, shared, provider, after):
    before = shared / "scenarios/login-nodes.yaml"
    if provider == "aws":
        cloud = request.getfixturevalue("cloud")
        cloud.control("POST", "assume", before.read_text().replace("g5.xlarge", "c5.xlarge"))
    operator = cloud.operator if provider == "aws" else request.getfixturevalue("operator")

    def up(scenario):
        # The fake's machines have no GPU to register.
        text = scenario.read_text().replace("g5.xlarge", "c5.xlarge" if provider == "aws" else "g5.xlarge")
        return operator.ask("up", operator.write("test.yaml", text), "--provider", provider)

    up(before)
    cluster = Cluster(operator, "test")
    job = cluster.start_job("-p compute-cpu -N2 --no-requeue")
    compute = cluster.instances("compute")
    user = Session(cluster)
    assert user.node in ("login-1", "login-2")

    result = up(shared / f"scenarios/login-nodes-{after}.yaml")
    assert (result["state"], steps_of(result, "node")) == ("ready", [("delete", "login-1"), ("delete", "login-2")])
    user.await_text("terminated in 120 min")
    eventually("the empty one goes", lambda: list(cluster.nodes("login")) == [user.node])
    assert cluster.nodes()[user.node]["condition"] == "departing"
    assert "takes no new logins" in cluster.sh(f"ssh {user.node} true", status=None)
    user.log_out()
    eventually("the other goes", lambda: cluster.nodes("login") == {})
    assert cluster.instances("compute") == compute and not cluster.events("draining")
    cluster.finish(job)
    # What the departing node still used was left for this.
    left = {step["kind"] for step in up(shared / f"scenarios/login-nodes-{after}.yaml")["steps"]}
    assert ("security-group" in left) == (provider == "aws" and after == "removed")


def test_a_pool_keeps_its_size_and_its_host_keys(operator):
    operator.write("setup.sh", "true")
    cluster = operator.up(cluster_file(LoginNodes=login_pool(1)))
    keys = "ssh-keyscan login-1 2>/dev/null | sort"
    first = cluster.sh(keys)
    user = Session(cluster, "--node", "login")
    operator.up(cluster_file(LoginNodes=login_pool(1, **configured_by("setup.sh"))))
    user.await_text("terminated in 10 min")
    assert sorted(node["condition"] for node in cluster.nodes("login").values()) == ["departing", "ready"]
    assert first and cluster.sh(keys) == first
    user.log_out()
    old = cluster.instances()["login-1"]
    cluster.ask("inject", "kill", "login-1")
    eventually("another", lambda: cluster.instances().get("login-1", old) != old and "login-1" in cluster.in_service())
    assert cluster.sh(keys) == first
    assert operator.run("ssh", "test", "--", "hostname").stdout == "head\n"


def test_queues_settings_and_storage_change_under_a_job(operator):
    operator.write("updated.sh", "echo $(hostname) $(sinfo -h -o %R | xargs) >> /home/updates")
    operator.write("more.conf", "MaxArraySize=77")
    on_update = {"CustomActions": {"OnNodeUpdated": {"Script": "updated.sh"}}}
    common = {"HeadNode": on_update, "LoginNodes": login_pool(1)}
    cluster = operator.up(cluster_file(resources(1, 2), **copy.deepcopy(common)))
    job = cluster.start_job("-N2 --no-requeue", f"{UNTIL_GO}; srun hostname")
    before = cluster.instances()
    cluster.sh(
        """echo MaxStepCount=123 >> /var/lib/neap/volume/site.conf
        echo MinJobAge=345 > /etc/slurm/own.conf; echo 'Include /etc/slurm/own.conf' >> $SLURM_CONF""",
        root=True,
    )

    slurm = {"CustomSlurmSettings": [{"MaxJobCount": 4321}], "CustomSlurmSettingsIncludeFile": "more.conf"}
    file = cluster_file(resources(1, 4), slurm, queues=[{"Name": "new", **resources(1, 1)}], **copy.deepcopy(common))
    plan = operator.ask("plan", operator.write("test.yaml", file))
    effects = {(step["kind"], step["name"]): step.get("takes_hold") for step in plan["steps"]}
    assert {effects["queue", "new"], effects["nodeset", "q/c"], effects["slurm", "settings"]} == {"restart"}
    assert (steps_of(plan, "node"), plan["jobs_affected"]) == ([], [])
    operator.up(file)
    assert [setting(cluster, key) for key in ("MaxJobCount", "MaxArraySize", "MaxStepCount", "MinJobAge")] == [
        "4321",
        "77",
        "123",
        "345 sec",
    ]
    assert "MaxStepCount" in cluster.sh("cat /var/lib/neap/volume/site.conf", node="q-st-c-1")
    assert cluster.sh("srun -N4 hostname | wc -l; srun -p new hostname", node="login-1").split() == ["4", "new-st-c-1"]

    daemon = cluster.sh("pgrep -ox slurmctld")
    file["Scheduling"]["SlurmQueues"][0]["CustomSlurmSettings"] = {"MaxTime": 99}
    result = operator.ask("up", operator.write("test.yaml", file))
    assert [step["takes_hold"] for step in result["steps"] if step["kind"] == "queue"] == ["reload"]
    assert (cluster.sh("sinfo -h -p q -o %l"), cluster.sh("pgrep -ox slurmctld")) == ("1:39:00", daemon)
    assert before.items() <= cluster.instances().items()
    assert cluster.sh("cat /home/updates").splitlines() == ["head q new"] * 2

    file["SharedStorage"] = [{"Name": "s", "StorageType": "Efs", "MountDir": "/data"}]
    operator.up(file)
    cluster.sh("echo shared > /data/file", node="login-1")
    assert cluster.sh("cat /data/file; srun -p new cat /data/file").split() == ["shared"] * 2
    assert all(cluster.instances()[node] == before[node] for node in before)
    cluster.finish(job)
    assert operator.ask("plan", "test.yaml")["steps"] == []


def test_busy_nodes_drain_before_they_are_resized_or_removed(operator):
    doomed = {"Name": "old", **resources(0, 1)}
    cluster = operator.up(cluster_file(resources(2, 3), queues=[doomed, {"Name": "same", **resources(1, 1)}]))
    resized = cluster.start_job("-w q-st-c-1 --exclusive --no-requeue", f"{UNTIL_GO}; srun true")
    removed = cluster.start_job("-p old --exclusive --no-requeue", f"{UNTIL_GO}; srun true")
    stranded = cluster.submit("true", "-p old")
    waiting = cluster.submit("true", f"--dependency={resized}")
    before = cluster.instances()

    file = cluster_file(resources(2, 3, InstanceType="c5.xlarge"), queues=[{"Name": "same", **resources(1, 1)}])
    plan = operator.ask("plan", operator.write("test.yaml", file))
    assert [(step["name"], step["reason"], step["jobs"]) for step in plan["steps"] if step["kind"] == "node"] == [
        ("q-st-c-1", "InstanceType changed", [int(resized)]),
        ("q-st-c-2", "InstanceType changed", []),
        ("old-dy-c-1", "the file no longer has it", [int(removed)]),
    ]
    assert plan["jobs_affected"] == [int(resized), int(removed), int(stranded)]
    operator.up(file)
    assert cluster.job("echo $SLURM_CPUS_ON_NODE", "--exclusive") == "4"
    assert {cluster.nodes()[node]["condition"] for node in ("q-st-c-1", "old-dy-c-1")} == {"departing"}
    assert cluster.ask("why", stranded)["findings"][0]["code"] == "stranded_jobs"
    cluster.finish(resized, removed, waiting)
    cluster.sh(f"scontrol update jobid={stranded} partition=q")
    cluster.await_job(stranded)
    eventually("the queue goes", lambda: cluster.sh("sinfo -h -o %R", status=None).split() == ["q", "same"])
    cluster.await_whole()
    assert cluster.sh("sinfo -h -p q -o %c") == "4"
    after = cluster.instances()
    assert {node for node in before if before[node] == after.get(node)} == {"head", "same-st-c-1"}


def test_a_job_that_gets_a_node_just_before_it_is_resized_is_not_aborted(operator):
    # The script holds the head's agent back, so that Slurm can move on after the controller has let the node go.
    operator.write("hold.sh", "touch /run/holding; until [ -e /run/go ]; do sleep 0.1; done")
    head = {"CustomActions": {"OnNodeUpdated": {"Script": "hold.sh"}}}
    cluster = operator.up(cluster_file(resources(0, 1), HeadNode=head))
    first = cluster.start_job()
    operator.write("test.yaml", cluster_file(resources(0, 1, InstanceType="c5.xlarge"), HeadNode=head))

    def await_on_head(what, script):
        eventually(what, lambda: cluster.sh(f"if {script}; then echo yes; fi", root=True))

    def passes():
        metrics = cluster.sh("exec 3<>/dev/tcp/head/6831; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3")
        return float(metrics.rpartition("neap_passes_total ")[2].split()[0])

    with operator.start("up", "test.yaml", "--yes") as up:
        try:
            await_on_head("the script runs", "[ -e /run/holding ]")
            cluster.finish(first)
            await_on_head("the node is let go", "grep -q freed /var/lib/neap/volume/controller/layout.json")
            before = passes()
            eventually("the agent is told", lambda: passes() > before + 2)
            cluster.sh(f"{FREEZE_CONTROLLER}; scontrol update nodename=q-dy-c-1 state=power_down_force", root=True)
            eventually("it powers down", lambda: "powering_down" in cluster.slurm_states()["q-dy-c-1"])
            cluster.sh("scontrol update nodename=q-dy-c-1 state=resume", root=True)
            late = cluster.submit("echo $SLURM_CPUS_ON_NODE", "--exclusive")
            cluster.await_job(late, "CONFIGURING")
            cluster.sh("touch /run/go", root=True)
            await_on_head("the agent waits", "grep -q 'waiting until no job needs' /var/log/neap/boot.log")
            assert (cluster.job_state(late), cluster.sh("sinfo -h -o %c")) == ("CONFIGURING", "2")
        finally:
            cluster.sh(f"touch /run/go; pkill -CONT {CONTROLLER}", root=True)
        assert up.wait(120) == 0, up.stderr.read()
    cluster.await_job(late)
    assert cluster.sh(f"cat slurm-{late}.out") == "4"
    assert "Aborting" not in cluster.sh("cat /var/log/slurmctld.log", root=True)


ENDING = {
    "an update": "grep -q 'Terminate signal' /var/log/slurmctld.log",
    "a signal": "[ -z \"$(ss -Hltn 'sport = 6820')\" ]",
}


@pytest.mark.parametrize("cause", ENDING)
def test_a_job_whose_prolog_ends_as_slurmctld_does_is_still_launched(operator, cause):
    prolog = f"#!/bin/sh\n[ ! -e /tmp/waiting ] || exit 0\ntouch /tmp/waiting\nuntil {ENDING[cause]}; do :; done\n"
    operator.write("install.sh", f"cat > /opt/prolog <<'END'\n{prolog}END\nchmod +x /opt/prolog")
    head = {"CustomActions": {"OnNodeStart": {"Script": "install.sh"}}}

    def file(*settings):
        own = {"CustomSlurmSettings": [{"PrologSlurmctld": "/opt/prolog"}, *settings]}
        return cluster_file(resources(1, 1), slurm=own, HeadNode=head)

    cluster = operator.up(file())
    job = cluster.submit("true", "--no-requeue")
    eventually("its prolog runs", lambda: cluster.sh("if [ -e /tmp/waiting ]; then echo yes; fi"))
    assert cluster.job_state(job) == "CONFIGURING"
    if cause == "an update":
        operator.up(file({"MaxJobCount": 5000}))
    else:
        cluster.sh("pkill -ox slurmctld", root=True)
    cluster.await_job(job)
    assert cluster.sh("grep -c 'started on' /var/log/slurmctld.log", root=True) == "2"


def test_a_removed_queue_costs_no_job_and_a_closed_one_stays_closed(operator):
    closed = {"Name": "closed", **resources(0, 1)}
    cluster = operator.up(cluster_file(resources(1, 1), queues=[closed, {"Name": "old", **resources(0, 1)}]))
    job = cluster.start_job("-p q,old -w q-st-c-1 --no-requeue")
    cluster.sh("scontrol update partitionname=closed state=down", root=True)
    waiting = cluster.submit("true", "-p closed")
    for idle_time in (10, 11):
        operator.up(cluster_file(resources(1, 1), {"ScaledownIdletime": idle_time}, queues=[closed]))
        assert cluster.sh("sinfo -h -o '%R %a'").splitlines() == ["q up", "closed down"]
    assert (cluster.job_state(job), cluster.job_state(waiting)) == ("RUNNING", "PENDING")
    cluster.finish(job)
    eventually("it goes", lambda: cluster.sh("sinfo -a -h -o %R").split() == ["q", "closed"])


def test_the_other_update_strategies(operator):
    def file(strategy, instance_type):
        return cluster_file(resources(1, 1, InstanceType=instance_type), {"QueueUpdateStrategy": strategy})

    cluster = operator.up(file("TERMINATE", "c5.large"))
    job = cluster.start_job()
    operator.up(file("TERMINATE", "m5.large"))
    eventually("it runs again", lambda: (cluster.restarts(job), cluster.job_state(job)) == (1, "RUNNING"))

    operator.write("test.yaml", file("COMPUTE_FLEET_STOP", "c5.large"))
    assert operator.ask("up", "test.yaml", status=1)["findings"][0]["code"] == "fleet_running"
    cluster.ask("stop")
    operator.ask("up", "test.yaml")
    cluster.ask("start")
    cluster.finish(job)


def test_nodes_that_hang_die_or_boot_meanwhile_neither_block_an_update_nor_miss_it(operator):
    operator.write("setup.sh", "case $(hostname) in *-dy-*) until [ -e /home/ubuntu/booted ]; do sleep 0.1; done; esac")
    queue = {**resources(3, 4), **configured_by("setup.sh")}
    cluster = operator.up(cluster_file(queue))
    job = cluster.submit("grep -c MaxJobCount $SLURM_CONF", "-w q-dy-c-1")
    eventually("it boots", lambda: cluster.nodes().get("q-dy-c-1", {}).get("step") == "OnNodeConfigured")
    cluster.ask("inject", "hang", "q-st-c-1")
    hung = cluster.instances()["q-st-c-1"]
    operator.write("test.yaml", cluster_file(queue, {"CustomSlurmSettings": [{"MaxJobCount": 4321}]}))
    with operator.start("up", "test.yaml", "--yes", "--json") as up:
        cluster.ask("inject", "kill", "q-st-c-2")
        assert json.loads(up.communicate()[0])["ok"]
    cluster.sh("touch booted")
    cluster.await_job(job)
    assert cluster.sh(f"cat slurm-{job}.out") == "1"
    eventually("the hung one is replaced", lambda: cluster.instances().get("q-st-c-1", hung) != hung)
    assert cluster.job("srun grep -c MaxJobCount $SLURM_CONF", "-N4").split() == ["1"] * 4


BAD_UPDATES = {
    "a script of the queue": ({"queue": configured_by("bad.sh")}, "no licence"),
    "a script of the head": ({"HeadNode": configured_by("bad.sh")}, "no licence"),
    "OnNodeUpdated": ({"HeadNode": {"CustomActions": {"OnNodeUpdated": {"Script": "bad.sh"}}}}, "no licence"),
    "a bad value": ({"queue": {"CustomSlurmSettings": {"MaxTime": "bogus"}}}, "bogus"),
    "a plugin of slurmctld": ({"slurm": {"CustomSlurmSettings": [{"PriorityType": "priority/bogus"}]}}, "bogus"),
    "a plugin of slurmd": ({"slurm": {"CustomSlurmSettings": [{"ProctrackType": "proctrack/bogus"}]}}, "bogus"),
}


@pytest.mark.parametrize("mistake", BAD_UPDATES)
def test_a_bad_update_leaves_a_working_cluster(operator, mistake):
    operator.write("bad.sh", "echo no licence; exit 7")
    change, cause = copy.deepcopy(BAD_UPDATES[mistake])
    old = cluster_file(resources(1, 2))
    new = cluster_file({**resources(1, 3), **change.pop("queue", {})}, **change)
    cluster = operator.up(old)
    job = cluster.start_job("--exclusive --no-requeue")
    before = cluster.instances("compute")

    message = operator.ask("up", operator.write("test.yaml", new), status=1)["findings"][-1]["message"]
    assert cause in message and "previous configuration" in message
    assert cluster.job("hostname") == "q-dy-c-1"
    assert (cluster.status()["capacity"]["configured"], cluster.status()["findings"]) == (2, [])
    assert before.items() <= cluster.instances().items()
    assert operator.ask("up", operator.write("test.yaml", old))["steps"] == []

    operator.write("bad.sh", "true")
    new["Scheduling"]["SlurmSettings"] = {}
    new["Scheduling"]["SlurmQueues"][0].pop("CustomSlurmSettings", None)
    assert operator.up(new).status()["capacity"]["configured"] == 3
    cluster.finish(job)


def test_the_head_is_replaced_under_a_job(operator):
    cluster = operator.up(cluster_file(resources(1, 2)))
    running = cluster.start_job("-N2 --exclusive --no-requeue", f"{UNTIL_GO}; srun true")
    waiting = cluster.submit("true")
    cluster.sh("echo MaxStepCount=123 >> /var/lib/neap/volume/site.conf", root=True)
    before = cluster.instances()
    cluster.sh("salloc --no-shell --hold -J interactive </dev/null >/dev/null 2>&1 &")
    interactive = eventually("it is queued", lambda: cluster.sh("squeue -h -n interactive -o %i"))
    file = operator.write("test.yaml", cluster_file(resources(1, 2), HeadNode={"InstanceType": "m5.large"}))
    assert operator.ask("plan", file)["jobs_affected"] == [int(interactive)]
    operator.ask("up", file)
    assert {node for node, instance in cluster.instances().items() if instance != before[node]} == {"head"}
    assert setting(cluster, "MaxStepCount") == "123"
    cluster.finish(running, waiting)


STAGES = ["trying the new", "neap-canary-1 ", "update configuration", "q-st-c-2 "]


@pytest.mark.parametrize("victim", ["up", "controller"])
def test_an_update_that_is_killed_at_each_stage_converges(operator, victim):
    def file(number):
        operator.write("setup.sh", f"echo {number} > /tmp/version; sleep 0.5")
        slurm = {"CustomSlurmSettings": [{"MaxJobCount": 1000 + number}]}
        return operator.write(
            "test.yaml", cluster_file({**resources(2, 3 + number), **configured_by("setup.sh")}, slurm)
        )

    operator.ask("up", file(0))
    cluster = Cluster(operator, "test")
    job = cluster.start_job("-w q-st-c-1 --exclusive --no-requeue")
    for number, stage in enumerate(STAGES, 1):
        with operator.start("up", file(number), "--yes") as up:
            assert any(line.startswith("[") and stage in line for line in up.stderr), stage
            if victim == "up":
                up.kill()
            else:
                cluster.sh(f"pkill -9 {CONTROLLER}", root=True)
            up.communicate()
        assert victim == "up" or up.returncode == 0
        assert operator.ask("up", "test.yaml")["state"] == "ready"
        assert (setting(cluster, "MaxJobCount"), cluster.job("cat /tmp/version")) == (str(1000 + number), str(number))
    cluster.finish(job)
    assert operator.ask("plan", "test.yaml")["steps"] == []
    eventually("no instance is left over", lambda: len(operator.sandboxes()) == len(cluster.nodes()) == 3)


@pytest.mark.parametrize("then", ["m5.large", "t3.medium"], ids=["the new file", "the old file"])
def test_up_killed_while_it_replaces_the_head_converges(operator, then):
    cluster = operator.up(cluster_file(resources(1, 1)))
    job = cluster.start_job("--no-requeue")
    for size, stage in [
        ("xlarge", "delete instance head"),
        ("2xlarge", "update configuration"),
        ("4xlarge", "head booting"),
    ]:
        file = operator.write("test.yaml", cluster_file(resources(1, 1), HeadNode={"InstanceType": f"m5.{size}"}))
        with operator.start("up", file, "--yes") as up:
            assert any(line.startswith("[") and stage in line for line in up.stderr), stage
            up.kill()
        operator.up(cluster_file(resources(1, 1), HeadNode={"InstanceType": then}))
        assert cluster.job_state(job) == "RUNNING"
    cluster.finish(job)


def test_a_second_operator_is_told_who_holds_the_lease(operator):
    operator.write("setup.sh", "until [ -e /home/ubuntu/go ]; do sleep 0.1; done")
    cluster = operator.up(cluster_file())
    operator.environment["USER"] = "first"
    with operator.start("up", operator.write("test.yaml", cluster_file(configured_by("setup.sh"))), "--yes") as first:
        eventually("its canary boots", lambda: "neap-canary-1" in cluster.nodes())
        assert cluster.status()["state"] == "updating"
        for refused in (operator.ask("up", "test.yaml", status=1), cluster.ask("stop", status=1)):
            assert refused["findings"][-1]["code"] == "busy" and "first@" in refused["findings"][-1]["message"]
        assert cluster.job("hostname") == "q-dy-c-1"
        first.kill()
    assert cluster.findings("interrupted")
    assert operator.ask("up", "test.yaml", "--skip-canaries")["state"] == "ready"


def test_a_jump_that_slurm_does_not_support_is_refused_up_front(operator, debian_13):
    cluster = operator.up(cluster_file())
    before = cluster.instances()
    operator.write("test.yaml", cluster_file(Neap={"Local": {"Image": str(debian_13)}}))
    for verb in ("plan", "up"):
        refusal = operator.ask(verb, "test.yaml", status=1)["findings"][0]
        assert refusal["code"] == "slurm_skew" and "22.05 to 24.11" in refusal["message"] and "23.11" in refusal["fix"]
    assert cluster.instances() == before


def another_build(operator):
    program = shutil.copy(PROGRAM, operator.folder / "newer-neap")
    with open(program, "ab") as file:
        file.write(b"another build")
    return str(program)


RUNS_ANOTHER_BUILD = "for p in $(pgrep -f 'internal (agent|controlle[r])'); do tail -c 13 /proc/$p/exe; echo; done"


def test_a_newer_neap_replaces_the_daemons_and_no_node(operator):
    file = cluster_file(resources(1, 2), LoginNodes=login_pool(1))
    cluster = operator.up(file)
    job = cluster.start_job("--exclusive --no-requeue")
    before = cluster.instances()
    operator.argv = [another_build(operator)]
    assert steps_of(operator.ask("up", "test.yaml"), "program") == [("update", "neap")]
    assert cluster.instances() == before
    assert cluster.job("hostname") == "q-dy-c-1"
    for node in cluster.nodes():
        assert set(cluster.sh(RUNS_ANOTHER_BUILD, node=node, root=True).splitlines()) == {"another build"}
    cluster.finish(job)


def test_updates_on_aws(cloud):
    operator = cloud.operator
    operator.write("setup.sh", "exit 7")
    cluster = cloud.up(aws_file(resources(1, 1), Tags=[{"Key": "team", "Value": "a"}]))
    job = cluster.start_job("--exclusive --no-requeue", f"{UNTIL_GO}; srun true")
    before = cluster.instances()

    other = {"Name": "new", **resources(1, 1), **configured_by("setup.sh"), "Networking": {"SubnetIds": SUBNETS[1:]}}
    file = aws_file(resources(1, 1), queues=[other], Tags=[{"Key": "owner", "Value": "b"}])
    assert "status 7" in operator.ask("up", cloud.prepare(file), status=1)["findings"][-1]["message"]
    operator.write("setup.sh", "true")
    operator.argv = [another_build(operator)]
    cloud.up(file)
    assert cluster.job("hostname", "-p new") == "new-st-c-1" and before.items() <= cluster.instances().items()
    assert cluster.sh(RUNS_ANOTHER_BUILD, node="q-st-c-1", root=True) == "another build"
    assert {
        (each["tags"].get("team"), each["tags"].get("owner"))
        for each in cloud.instances()
        if each["state"] == "running"
    } == {(None, "b")}

    moved = copy.deepcopy(file)
    moved["HeadNode"]["Networking"]["SubnetId"] = SUBNETS[1]
    cloud.control("DELETE", "calls")
    assert operator.ask("up", cloud.prepare(moved), status=1)["findings"][0]["code"] == "cannot_change"
    assert cloud.calls(caller="operator", mutates=True) == []

    file["HeadNode"]["InstanceType"] = "m5.large"
    cloud.up(file)
    assert cloud.instances("head")[0]["type"] == "m5.large"
    cluster.finish(job)
    assert operator.ask("down", "test")["ok"] and cloud.resources() == []
