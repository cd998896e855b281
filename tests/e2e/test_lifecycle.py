import itertools
import os
import signal

import pytest
from rig import Cluster, cluster_file, eventually, resources

STORAGE = [
    {"Name": "kept data", "StorageType": "Efs", "MountDir": "/shared"},
    {"Name": "gone", "StorageType": "Ebs", "MountDir": "/fast", "EbsSettings": {"DeletionPolicy": "Delete"}},
]


def snapshot(operator):
    """All that `up` could change. The controller goes on writing its reports."""
    files = [path for path in operator.home.glob("local/*/store/**/*") if "reports" not in path.parts]
    files += operator.home.glob("local/*/*/*/marks.json")
    nodes = Cluster(operator, "test").nodes()
    return {path: path.stat().st_mtime_ns for path in files}, {name: node["instance"] for name, node in nodes.items()}


def test_a_second_up_changes_nothing(operator):
    operator.up(cluster_file(resources(1, 2), SharedStorage=STORAGE))
    before = snapshot(operator)
    assert operator.ask("plan", "test.yaml")["steps"] == []
    assert operator.ask("up", "test.yaml")["steps"] == []
    assert snapshot(operator) == before


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_down_leaves_only_the_kept_data_and_up_adopts_it(operator):
    cluster = operator.up(cluster_file(SharedStorage=STORAGE))
    cluster.job("mkdir -m 700 /shared/mine /fast/mine ~/mine; hostname | tee /shared/mine/a /fast/mine/a ~/mine/a")
    cluster.await_job(cluster.submit("sleep 600", "-N2"), "RUNNING")
    assert len(operator.processes()) > 10

    receipt = operator.ask("down", "test")
    kept = operator.home / "local/test/storage/kept%20data"
    assert [(each["kind"], each["id"]) for each in receipt["kept"]] == [("storage", str(kept / "data"))]
    assert (receipt["ok"], receipt["remaining"], operator.processes()) == (True, [], [])
    outside = [name for name in operator.files() if not (operator.home / name).is_relative_to(kept)]
    assert outside == ["local/test", "local/test/storage"]
    listing = operator.ask("list")
    assert (listing["clusters"], listing["findings"][0]["code"]) == ([], "kept_data")

    assert {"action": "adopt", "name": "kept data"}.items() <= next(
        step for step in operator.ask("up", "test.yaml")["steps"] if step["action"] != "create"
    ).items()
    assert cluster.sh("cat /shared/mine/a; ls /fast ~").split() == ["q-dy-c-1", "/fast:", "/home/ubuntu:"]
    assert operator.ask("down", "test", "--delete-data")["kept"] == []
    assert operator.files() == []


def killed_at(operator, call, nth, *arguments):
    """Runs neap until one of its threads makes that system call for the nth time. False if none did."""
    trace = ("strace", "-f", "-b", "execve", "-qq", "-o", "/dev/null", "-e", f"trace={call}")
    trace += ("-e", f"inject={call}:signal=KILL:when={nth}")
    done = operator.run(*arguments, "--yes", wrapper=trace, status=None)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


@pytest.mark.parametrize("call", ["mkdir", "rename", "fsync", "bind", "clone", "wait4", "connect"])
def test_up_killed_at_any_point_is_finished_by_either_verb(operator, call):
    file = cluster_file(SharedStorage=STORAGE[1:])
    operator.write("test.yaml", file)
    for nth in itertools.count(1):
        if not killed_at(operator, call, nth, "up", "test.yaml", "--no-wait"):
            break
        assert operator.ask("down", "test")["ok"]
        assert (operator.processes(), operator.files()) == ([], [])

        killed_at(operator, call, nth, "up", "test.yaml", "--no-wait")
        cluster = operator.up(file)
        assert cluster.sh("sinfo -h -o %D; touch /fast/a") == "4"
        kinds = [each["kind"] for each in operator.ask("down", "test")["deleted"]]
        assert sorted(kinds) == ["instance", "network", "storage", "store", "volume"]
    assert nth > 1, f"up never calls {call}"


@pytest.mark.parametrize("call", ["rename", "unlinkat", "rmdir", "pidfd_send_signal", "connect"])
def test_down_killed_at_any_point_is_finished_by_either_verb(operator, call):
    file = cluster_file(SharedStorage=STORAGE[1:])
    for nth in itertools.count(1) if call != "unlinkat" else (2**power for power in itertools.count()):
        operator.up(file)
        if not killed_at(operator, call, nth, "down", "test"):
            break
        assert operator.up(file).sh("sinfo -h -o %D; ssh head touch /fast/a") == "4"

        killed_at(operator, call, nth, "down", "test")
        assert operator.ask("down", "test")["ok"]
        assert (operator.processes(), operator.files()) == ([], [])
    assert nth > 1, f"down never calls {call}"


def host_process(operator):
    return next(
        pid for pid in operator.processes() if bytes(operator.home) in open(f"/proc/{pid}/cmdline", "rb").read()
    )


def test_up_restores_a_cluster_after_its_machine_went_down(operator):
    file = cluster_file(resources(1, 2))
    cluster = operator.up(file)
    job = cluster.submit("hostname", "--hold")
    cluster.sh("scontrol shutdown slurmctld", root=True)  # which saves the queue
    eventually(
        "slurmctld restarts", lambda: cluster.sh("grep -c 'started on' /var/log/slurmctld.log", root=True) == "2"
    )
    cluster.sh("echo mine > ~/file")
    os.kill(host_process(operator), signal.SIGKILL)
    eventually("all of it ends", operator.is_still)
    status = operator.ask("status", "test", status=1)
    assert (status["state"], status["findings"][0]["code"]) == ("failed", "head_missing")

    operator.up(file)
    cluster.sh(f"scontrol release {job}")
    cluster.await_job(job)
    assert cluster.sh(f"cat file slurm-{job}.out").split() == ["mine", "q-st-c-1"]


def test_deleting_neap_home_ends_the_cluster(operator):
    operator.up(cluster_file())
    (operator.home / "local/test/run/lock").unlink()
    eventually("all of it ends", operator.is_still)


def test_a_changed_file_keeps_the_queue_and_the_data(operator):
    cluster = operator.up(cluster_file(resources(2, 3), SharedStorage=STORAGE))
    cluster.sh("echo mine | tee ~/file /fast/file")
    job = cluster.submit("sleep 600")
    cluster.await_job(job, "RUNNING")
    changed = cluster_file(resources(1, 5, InstanceType="c5.xlarge"), SharedStorage=STORAGE)
    plan = operator.ask("plan", operator.write("test.yaml", changed))
    nodes = [(step["action"], step["name"]) for step in plan["steps"] if step["kind"] == "node"]
    assert (plan["jobs_affected"], nodes) == ([1], [("replace", "q-st-c-1"), ("delete", "q-st-c-2")])

    cluster.sh(f"scancel {job}")
    eventually("the job ends", lambda: cluster.sh("squeue -h") == "")
    old = cluster.nodes()["q-st-c-1"]["instance"]
    held = cluster.submit("true", "--hold")
    operator.up(changed)
    cluster.sh(f"scontrol release {held}")
    cluster.await_job(held)
    assert cluster.sh("sinfo -h -o '%D %c'; cat file /fast/file").split() == ["5", "4", "mine", "mine"]
    assert list(cluster.nodes("compute")) == ["q-st-c-1"] and cluster.nodes()["q-st-c-1"]["instance"] != old
    assert len(cluster.job("srun hostname", "-N5").split()) == 5

    eventually("the job ends", lambda: cluster.sh("squeue -h") == "")
    operator.up(cluster_file())
    assert (operator.home / "local/test/storage/gone/data/file").read_text() == "mine\n"  # only down deletes data


def test_clusters_run_side_by_side(operator):
    first, second = (operator.up(cluster_file(), name=name) for name in ("lab", "lab-2"))
    assert [each["name"] for each in operator.ask("list")["clusters"]] == ["lab", "lab-2"]
    jobs = [cluster.submit("srun printenv SLURM_CLUSTER_NAME", "-N2") for cluster in (first, second)]
    first.await_job(jobs[0])
    assert first.sh("cat slurm-1.out").split() == ["lab", "lab"]
    operator.ask("down", "lab")
    second.await_job(jobs[1])
    assert second.sh("cat slurm-1.out").split() == ["lab-2", "lab-2"]


def test_two_ups_at_once_make_one_cluster(operator):
    operator.write("test.yaml", cluster_file())
    racers = [operator.start("up", "test.yaml", "--yes") for _ in range(3)]
    outputs = [racer.communicate()[1] for racer in racers]
    assert any(racer.returncode == 0 for racer in racers), outputs
    assert all(racer.returncode == 0 or "is changing" in out for racer, out in zip(racers, outputs, strict=True)), (
        outputs
    )
    assert list(Cluster(operator, "test").nodes()) == ["head"]
