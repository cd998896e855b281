"""Clusters on fakecloud's Google, whose VMs boot and run real Slurm."""

import os
import subprocess

import pytest
from gcp_rig import PROJECT, ZONE, blueprint, module
from rig import ROOT, SAVES_ITS_WORK, eventually


def compute_vms(google):
    return google.instances(slurm_instance_role="compute")


def preempt_a_job(google, cluster):
    job = cluster.start_job(script=SAVES_ITS_WORK)
    eventually("it has its trap", lambda: cluster.sh("cat notes", status=None) == "started")
    victim = cluster.instances()[cluster.sh(f"squeue -h -j {job} -o %N")].partition(".")[0]
    google.control("POST", "interrupt", {"id": victim, "seconds": 0})
    eventually("it runs again", lambda: cluster.sh("cat notes").split() == ["started", "saved", "started"])
    cluster.finish(job)
    eventually("the cause is on record", lambda: cluster.events("node_reclaimed"))
    eventually("the VM is deleted", lambda: victim not in [each["name"] for each in google.instances()])


@pytest.mark.parametrize(
    ("path", "name", "node"),
    [
        ("v5/slurm-gcp-v5-hpc-centos7.yaml", "slurm-gcp-v5", "slurmgcpv5-debug-ghpc-0"),
        ("v6/hpc-slurm.yaml", "hpc-slurm", "hpcslurm-debugnodeset-0"),
    ],
)
def test_a_toolkit_blueprint_from_up_to_down(google, shared, path, name, node):
    file = shared / "toolkit/corpus" / path
    cluster = google.up(file)
    assert cluster.name == name and len(cluster.nodes("login")) == 1
    cluster.sh("echo shared >note")
    assert cluster.job("hostname; cat note") == f"{node}\nshared"
    assert cluster.sh("cat note", node=next(iter(cluster.nodes("login")))) == "shared"

    # Variables reach every module, so the file stays as it is.
    job, head = cluster.start_job("-p compute"), cluster.instances("head")
    google.up(file, labels="{team: physics}")
    eventually("every VM has the label", lambda: len(google.instances(team="physics")) == len(google.instances()))
    assert cluster.instances("head") == head and cluster.restarts(job) == 0
    cluster.finish(job)

    google.up(file, labels="{team: physics}", enable_spot_vm="true", zones="[us-central1-f]")
    eventually("the old nodes have gone", lambda: all(each["market"] == "spot" for each in compute_vms(google)))
    preempt_a_job(google, cluster)

    usual = head["head"].partition(".")[2]
    google.fault("shortage", zone=usual)
    cluster.job("true", "-p compute -N 2")
    assert [each["zone"] for each in compute_vms(google) if each["type"] == "c2-standard-60"] == ["us-central1-f"] * 2

    cluster.start_job()
    receipt = cluster.ask("down", "--delete-data")
    assert (receipt["ok"], receipt["remaining"], google.resources()) == (True, [], [])


def test_a_private_cluster_with_every_kind_of_storage_is_reached_through_iap(google):
    runners = [
        {"type": "data", "destination": "/etc/site.txt", "content": "from a runner"},
        {"type": "shell", "destination": "greet.sh", "content": "#!/bin/sh\ncp /etc/site.txt /tmp/greeting"},
        "$(late.mount_runner)",
    ]
    more = (
        module("psa", "modules/network/private-service-access", "network"),
        module(
            "fast",
            "modules/file-system/managed-lustre",
            "network",
            "psa",
            local_mount="/fast",
            name="fast",
            remote_mount="fast",
        ),
        module("objects", "modules/file-system/cloud-storage-bucket", local_mount="/objects"),
        module(
            "theirs",
            "modules/file-system/pre-existing-network-storage",
            fs_type="gcsfuse",
            remote_mount="their-bucket",
            local_mount="/theirs",
        ),
        module("nfs", "community/modules/file-system/nfs-server", "network", local_mounts=["/apps"]),
        module("late", "modules/file-system/filestore", "network", local_mount="/late"),
        module("script", "modules/scripts/startup-script", runners=runners),
    )
    script = "$(script.startup_script)"
    file = blueprint(
        {"node_count_static": 1, "startup_script": script}, {"controller_startup_script": script}, more=more
    )
    file["deployment_groups"][0]["modules"][-1]["use"] += ["fast", "objects", "theirs", "nfs"]
    cluster = google.up(file)
    places = "/home/hpc /opt/apps /fast /objects /theirs /apps /late"
    cluster.sh(f"for place in {places}; do echo $place >$place/note; done", root=True)
    assert cluster.job(f"for place in {places}; do cat $place/note; done").split() == places.split()
    assert cluster.sh("cat /tmp/greeting", node="test-c-0") == "from a runner"

    large = os.urandom(3 << 20).hex()
    assert cluster.sh("cat", stdin=large) == large and google.calls(service="iap")
    google.configure(operator_lacks=["iap.*"])
    google.expected_denials.add("tunnel.connect")
    assert "roles/iap.tunnelResourceAccessor" in cluster.sh("true", status=255)


def test_a_lost_head_comes_back_with_its_home_while_a_job_runs(google):
    cluster = google.up(blueprint())
    job, head = cluster.start_job(), cluster.instances("head")["head"]
    cluster.sh("echo kept >note")
    google.change("DELETE", f"compute/v1/projects/test-project/zones/{ZONE}/instances/{head.partition('.')[0]}")
    google.up(blueprint())
    assert cluster.instances("head")["head"] != head and cluster.sh("cat note") == "kept"
    cluster.finish(job)
    assert cluster.restarts(job) == 0

    # The startup script runs again.
    head = cluster.instances("head")["head"]
    google.change("POST", f"compute/v1/projects/test-project/zones/{ZONE}/instances/{head.partition('.')[0]}/stop")
    google.up(blueprint())
    assert cluster.job("cat note") == "kept" and cluster.instances("head")["head"] == head


def test_a_refused_launch_and_a_failed_script_keep_their_causes(google):
    google.configure(quotas={"N2_CPUS": 0})
    cluster = google.up(blueprint({"startup_script": "#!/bin/sh\necho no licence >&2; exit 7"}))
    job = cluster.submit("true")
    eventually("the quota is named", lambda: "N2_CPUS" in str(cluster.ask("why", job, status=None)["findings"]))
    google.configure(quotas={})
    cluster.ask("start")
    eventually("the script is named", lambda: "no licence" in str(cluster.status()["findings"]))


def test_a_node_can_neither_launch_nor_read_or_write_the_clusters_documents(google):
    cluster = google.up(blueprint({"node_count_static": 1}))
    host = cluster.sh("systemctl show-environment | sed -n s/GCE_METADATA_HOST=//p", node="test-c-0", root=True)
    assert host
    ask = f"curl -s -H Metadata-Flavor:Google http://{host}/computeMetadata/v1/instance/service-accounts/default/token"
    token = cluster.sh(
        f"{ask} | python3 -c 'import json,sys; print(json.load(sys.stdin)[\"access_token\"])'", node="test-c-0"
    )
    (bucket,), (vm,) = [name for kind, name in google.resources() if kind == "bucket"], compute_vms(google)
    bucket = bucket.rpartition("/")[2]
    google.expected_denials |= {"objects.get", "objects.insert", "instances.delete"}
    google.api("GET", f"storage/v1/b/{bucket}/o/desired.json", token=token, status=403)
    google.api(
        "POST", f"upload/storage/v1/b/{bucket}/o", b"", token=token, status=403, uploadType="media", name="scripts/a"
    )
    google.api(
        "DELETE", f"compute/v1/projects/test-project/zones/{ZONE}/instances/{vm['name']}", token=token, status=403
    )


def test_a_preemption_that_the_agent_misses_is_still_named(google):
    cluster = google.up(blueprint({"enable_spot_vm": True, "node_count_static": 1, "node_count_dynamic_max": 0}))
    job, (vm,) = cluster.start_job(), compute_vms(google)
    cluster.sh("systemctl stop neap-preemption neap-agent", node="test-c-0", root=True)
    google.control("POST", "interrupt", {"id": vm["name"], "seconds": 0})
    eventually("the job runs again", lambda: cluster.restarts(job) == 1 and cluster.job_state(job) == "RUNNING")
    cluster.finish(job)
    eventually("the cause is on record", lambda: cluster.events("node_reclaimed"))


def test_the_smoke_script(google):
    environment = google.operator.environment | {"NEAP": google.operator.argv[0]}
    done = subprocess.run([ROOT / "scripts/smoke.sh", "gcp", PROJECT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr
    assert google.resources() == []
