from rig import cluster_file, eventually, idle_seconds, resources

# Run by every task: each of the job's nodes must resolve to the address that this very node says it has.
CHECK_PEERS = """#!/bin/bash -e
mkdir -p seen/$SLURM_JOB_ID
for peer in $(scontrol show hostnames); do
  echo "$peer $(getent hosts "$peer" | cut -d' ' -f1)"
done > seen/$SLURM_JOB_ID/$(hostname)
echo "$(hostname) $(hostname -I | tr -d ' ')" > seen/$SLURM_JOB_ID/$(hostname).own
"""


def assert_peers_agreed(cluster, jobs):
    report = "for job in seen/*; do cat $job/*.own | sort > truth; for seen in $job/*[0-9]; do"
    report += " sort $seen | cmp -s - truth && echo agreed || cat truth $seen; done; done"
    assert cluster.sh(report).splitlines() == ["agreed"] * (2 * jobs)


def test_forty_overlapping_jobs_resolve_their_peers_and_drain_nothing(operator):
    nodes = resources(2, 6, InstanceType="c5.2xlarge")
    cluster = operator.up(cluster_file(nodes, {"Dns": {"DisableManagedDns": True, "UseEc2Hostnames": True}}))
    cluster.sh("cat > peers; chmod +x peers", stdin=CHECK_PEERS)
    cluster.sh("for i in $(seq 40); do sbatch -N2 --wrap 'srun ./peers && sleep 1'; done")
    eventually("the jobs end", lambda: cluster.sh("squeue -h") == "", timeout=200)

    jobs = [line.split() for line in cluster.sh("squeue -h -t all -o '%T %N %S %e'").splitlines()]
    assert [job[0] for job in jobs] == ["COMPLETED"] * 40
    assert any(a is not b and a[1] == b[1] and a[2] <= b[2] < a[3] for a in jobs for b in jobs), "none shared nodes"
    assert any("-dy-" in job[1] for job in jobs)
    assert_peers_agreed(cluster, 40)
    assert "drain" not in cluster.sh("cat /var/log/slurmctld.log; sinfo", root=True).lower()


def test_a_name_that_returns_resolves_to_its_new_address_everywhere(operator):
    login = {"Pools": [{"Name": "login", "Count": 1, "InstanceType": "t3.small"}]}
    cluster = operator.up(cluster_file(resources(1, 2), idle_seconds(2), LoginNodes=login))
    cluster.sh("cat > peers; chmod +x peers", stdin=CHECK_PEERS)
    watchers = ["head", "login-1", "q-st-c-1"]
    resolve = "getent hosts q-dy-c-1 | cut -d' ' -f1"
    addresses = []
    for _ in range(2):
        wait = "until [ -e go ]; do sleep 0.1; done; rm go"
        job = cluster.submit(f"srun ./peers; ssh q-dy-c-1 hostname; {wait}", "-N2")
        cluster.await_job(job, "RUNNING")
        addresses.append(cluster.sh("hostname -I", node="q-dy-c-1"))
        eventually("all know it", lambda: {cluster.sh(resolve, node=node) for node in watchers} == {addresses[-1]})
        cluster.sh("touch go")
        cluster.await_job(job)
        assert cluster.sh(f"cat slurm-{job}.out") == "q-dy-c-1"
        cluster.await_scale_down()
        eventually("all forget it", lambda: [cluster.sh(resolve, node=node) for node in watchers[1:]] == ["", ""])
        assert cluster.sh(resolve) == "255.255.255.255"  # slurmctld stalls on a name that does not resolve
    assert addresses[0] != addresses[1]
    assert_peers_agreed(cluster, 2)


def test_a_job_waits_until_its_warm_node_has_the_cold_ones_name(operator):
    cluster = operator.up(cluster_file(resources(1, 2)))
    cluster.sh("cat > peers; chmod +x peers", stdin=CHECK_PEERS)
    cluster.sh("pkill -STOP -f 'internal agen[t]'", node="q-st-c-1", root=True)
    job = cluster.submit("srun ./peers", "-N2")
    eventually("the cold node joins", lambda: cluster.nodes().get("q-dy-c-1", {}).get("condition") == "busy")
    assert cluster.job_state(job) == "CONFIGURING"
    cluster.sh("pkill -CONT -f 'internal agen[t]'", node="q-st-c-1", root=True)
    cluster.await_job(job)
    assert_peers_agreed(cluster, 1)


def test_other_lines_of_the_hosts_file_survive(operator):
    cluster = operator.up(cluster_file(resources(1, 2)))
    cluster.sh("echo '10.77.9.9 licences' > /etc/hosts", node="q-st-c-1", root=True)
    cluster.job("true", "-N2")
    assert cluster.sh("getent hosts licences head q-dy-c-1 | wc -l", node="q-st-c-1") == "3"
