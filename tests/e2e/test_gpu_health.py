"""The check before a job. A script stands in for the driver's nvidia-smi, which a sandbox lacks."""

from rig import cluster_file, configured_by, eventually, resources

# A node is unhealthy once it has /tmp/errors.
INSTALL = r"""#!/bin/sh
printf '#!/bin/sh\necho "0, $(cat /tmp/errors 2>/dev/null || echo 0)"\n' >/usr/local/bin/nvidia-smi
printf '#!/bin/sh\necho $SLURM_JOB_ID >>/home/prologs\n[ ! -e /home/refuse ]\n' >/usr/local/bin/mine
chmod +x /usr/local/bin/nvidia-smi /usr/local/bin/mine
"""
ON = {"HealthChecks": {"Gpu": {"Enabled": True}}}
OFF = {"HealthChecks": {"Gpu": {"Enabled": False}}}


def test_a_failed_check_requeues_the_job_and_replaces_the_node_after_its_other_jobs(operator):
    operator.write("install.sh", INSTALL)
    queue = resources(1, 2, InstanceType="g4dn.xlarge") | configured_by("install.sh") | ON
    unchecked = {"Name": "u", **queue, **resources(1, 1, InstanceType="g4dn.xlarge", **OFF)}
    slurm = {"CustomSlurmSettings": [{"Prolog": "/usr/local/bin/mine"}]}
    cluster = operator.up(cluster_file(queue, slurm, queues=[unchecked]))
    before = cluster.instances()
    neighbour = cluster.start_job("-w q-st-c-1")
    for node in ("q-st-c-1", "u-st-c-1"):
        cluster.sh("echo 3 >/tmp/errors", node)
    assert cluster.job("hostname", "-p u --gpus 1") == "u-st-c-1"

    job = cluster.submit("hostname", "--gpus 1")
    cause = f"its GPU check failed before job {job}: GPU 0 has had 3 uncorrected memory errors"
    cluster.await_job(job)
    assert (cluster.sh(f"cat slurm-{job}.out"), cluster.restarts(job)) == ("q-dy-c-1", 1)
    assert [(each["nodes"], each["message"]) for each in cluster.findings("node_gpu_failed")] == [("q-st-c-1", cause)]
    assert cluster.ask("why", "q-st-c-1")["findings"][0]["message"] == cause
    assert cause in str(cluster.ask("why", job)["findings"])
    assert cluster.job_state(neighbour) == "RUNNING"

    cluster.finish(neighbour)
    eventually("it is replaced", lambda: cluster.instances().get("q-st-c-1") not in (None, before["q-st-c-1"]))
    assert [each["message"] for each in cluster.events("node_gpu_failed")] == [cause]
    assert cluster.sh("cat /home/prologs").split() == ["1", "2", "3"]

    # As without the check, the failure of the user's own prolog holds the job.
    cluster.sh("touch /home/refuse", root=True)
    job = cluster.submit("true", "-w q-dy-c-1")
    eventually("it is held", lambda: cluster.sh(f"squeue -h -j {job} -o '%T %Q'") == "PENDING 0")


def test_a_job_whose_every_node_fails_is_held_in_the_end(operator):
    operator.write("install.sh", INSTALL + "[ -e /home/mended ] || echo 1 >/tmp/errors\n")
    cluster = operator.up(cluster_file(resources(0, 6, InstanceType="g4dn.xlarge") | configured_by("install.sh") | ON))
    job = cluster.submit("true", "--gpus 1")
    eventually("it is held", lambda: cluster.sh(f"squeue -h -j {job} -o '%T %Q'") == "PENDING 0", timeout=240)
    assert cluster.restarts(job) == 5
    eventually("the last node goes", lambda: "that job is held" in str(cluster.events("node_gpu_failed")))
    assert "that job is held" in str(cluster.ask("why", job, status=None)["findings"])
    cluster.sh(f"touch /home/mended; scontrol release {job}", root=True)
    cluster.await_job(job)
