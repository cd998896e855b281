import pytest
from rig import Cluster, cluster_file, eventually, idle_seconds, resources

MPI_PROGRAM = r"""
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char** argv) {
  int rank, sum;
  char host[100];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int mine = 10 + rank;
  MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  gethostname(host, sizeof host);
  printf("%s sum=%d\n", host, sum);
  return MPI_Finalize();
}
"""


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_mpi_job_on_an_empty_cluster(operator):
    cluster = operator.up(cluster_file())
    assert cluster.nodes("compute") == {}
    cluster.sh("cat > sum.c; mpicc sum.c -o sum", stdin=MPI_PROGRAM)
    output = cluster.job("srun --mpi=pmix ./sum", "-N2")
    assert sorted(output.splitlines()) == ["q-dy-c-1 sum=21", "q-dy-c-2 sum=21"]
    assert operator.run("ssh", "test", "--node", "q-dy-c-2", "--", "hostname").stdout == "q-dy-c-2\n"


@pytest.mark.parametrize("operator", ["caller", "subuid"], indirect=True)
def test_debian_13_image_scales_up_down_and_up(operator, debian_13):
    gpus = resources(0, 2, InstanceType="g4dn.xlarge")
    cluster = operator.up(cluster_file(gpus, idle_seconds(3), Neap={"Local": {"Image": str(debian_13)}}))
    assert cluster.sh("sinfo -V").startswith("slurm-wlm 24.11")
    for _ in range(2):
        assert cluster.job("srun hostname | sort", "-N2 --gres=gpu:1").split() == ["q-dy-c-1", "q-dy-c-2"]
        cluster.await_scale_down()


def test_idle_nodes_go_and_come_back_while_static_ones_stay(operator):
    cluster = operator.up(cluster_file(resources(1, 3), idle_seconds(3)))
    static = cluster.nodes("compute")["q-st-c-1"]["instance"]
    instances = set()
    for _ in range(2):
        job = cluster.submit("until [ -e go ]; do sleep 0.1; done; rm go", "-N3")
        cluster.await_job(job, "RUNNING")
        instances.add(cluster.nodes()["q-dy-c-1"]["instance"])
        cluster.sh("touch go")
        cluster.await_job(job)
        cluster.await_scale_down()
    assert len(instances) == 2
    assert cluster.nodes("compute")["q-st-c-1"]["instance"] == static
    assert cluster.status()["capacity"] == {"configured": 3, "usable": 3}


@pytest.mark.parametrize("minutes", [-1, 0])
def test_extreme_idle_times_still_run_jobs(operator, minutes):
    cluster = operator.up(cluster_file(slurm={"ScaledownIdletime": minutes}))
    assert cluster.job("srun hostname | sort", "-N2").split() == ["q-dy-c-1", "q-dy-c-2"]
    if minutes == 0:
        cluster.await_scale_down()


def test_a_cold_job_is_started_by_the_hook_and_not_by_slurms_tick(operator):
    cluster = operator.up(cluster_file())
    cluster.job("true", "-N2")
    assert "prolog_running_decr: Configuration for JobId=1" in cluster.sh("cat /var/log/slurmctld.log", root=True)


def test_the_users_own_prolog_runs_and_can_refuse_a_job(operator):
    prolog = '#!/bin/sh\necho "$SLURM_JOB_ID" >> /tmp/prologs\n[ "$SLURM_JOB_NAME" != refused ]\n'
    operator.write("install.sh", f"cat > /opt/prolog <<'END'\n{prolog}END\nchmod +x /opt/prolog")
    head = {"CustomActions": {"OnNodeStart": {"Script": "install.sh"}}}
    own = {"CustomSlurmSettings": [{"PrologSlurmctld": "/opt/prolog"}]}
    cluster = operator.up(cluster_file(slurm=own, HeadNode=head))
    assert cluster.job("hostname") == "q-dy-c-1"
    assert "never" not in cluster.sh("srun -J refused echo never", status=1)
    assert cluster.sh("cat /tmp/prologs").split() == ["1", "2"]


def test_a_job_on_warm_nodes_starts_while_the_controller_is_down(operator):
    cluster = operator.up(cluster_file(resources(2, 2)))
    cluster.sh("rm /run/neap-local/services/controller.json; pkill -9 -f 'internal controlle[r]'", root=True)
    assert cluster.job("srun hostname | sort", "-N2").split() == ["q-st-c-1", "q-st-c-2"]
    assert cluster.sh("pgrep -f 'internal controlle[r]'", status=1) == ""


def test_killed_daemons_come_back_and_the_job_survives(operator):
    cluster = operator.up(cluster_file())
    job = cluster.submit("until [ -e go ]; do sleep 0.1; done; srun hostname", "-N2 --no-requeue")
    cluster.await_job(job, "RUNNING")
    before = {name: node["instance"] for name, node in cluster.nodes().items()}
    cluster.sh("pkill -9 -f 'internal agen[t]'; pkill -9 -x slurmd", node="q-dy-c-2", root=True)
    cluster.sh("pkill -9 -f 'internal (agent|controlle[r])'", root=True)
    assert len(cluster.job("srun hostname", "-N4").split()) == 4
    cluster.sh("touch go")
    cluster.await_job(job)
    assert before.items() <= {name: node["instance"] for name, node in cluster.nodes().items()}.items()
    eventually("all is well", lambda: cluster.status()["state"] == "ready")


@pytest.mark.parametrize(
    ("name", "nodes"),
    [("provider-pcluster-example-config", "queue1-st-compute"), ("workshop-create-cluster-3-14", "train-g4dn-2xl-st")],
)
def test_other_peoples_files_run_unchanged(operator, shared, name, nodes):
    result = operator.ask("up", shared / f"parallelcluster/corpus/{name}.yaml", "--provider", "local", "--skip-scripts")
    assert {finding["code"] for finding in result["findings"]} == {"not_rehearsed"}
    hosts = Cluster(operator, name).job("srun hostname", "-N2").split()
    assert len(set(hosts)) == 2 and all(host.startswith(nodes) for host in hosts)
