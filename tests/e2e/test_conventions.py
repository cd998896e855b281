"""What scripts written for ParallelCluster or the Cluster Toolkit find on a node."""

import pytest
from rig import cluster_file
from test_blueprints import blueprint, module, nodeset, partition


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_scripts_find_parallelclusters_paths_and_variables(operator):
    operator.write("head.sh", '. /etc/parallelcluster/cfnconfig; echo "$cfn_node_type" >/opt/parallelcluster/shared/by')
    head = {"CustomActions": {"OnNodeStart": {"Script": "head.sh"}}}
    own = {"CustomSlurmSettings": [{"JobCompLoc": "/home/slurm/jobs.txt"}]}
    cluster = operator.up(cluster_file(slurm=own, HeadNode=head))
    job = """. /etc/parallelcluster/cfnconfig
    echo $stack_name $cfn_node_type $cfn_scheduler_queue_name $cfn_cluster_user $(cat /opt/parallelcluster/shared/by)
    SLURM_CONF=/opt/slurm/etc/slurm.conf /opt/slurm/bin/sinfo -h -o %R"""
    assert cluster.job(job) == "test ComputeFleet q ubuntu HeadNode\nq"


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_scripts_find_the_toolkits_paths(operator):
    file = blueprint(
        module("homes", "modules/file-system/filestore", ["net"], local_mount="/home"),
        nodeset("a"),
        partition("p", ["a"], is_default=True),
        use=["p-partition", "homes"],
        controller_startup_script="hostname >/opt/apps/by",
    )
    job = "cat /opt/apps/by; SLURM_CONF=/usr/local/etc/slurm/slurm.conf /usr/local/bin/sinfo -h -o %R"
    assert operator.up(file, name="lab").job(job) == "lab-controller\np"


def test_cfnconfig_names_the_region_and_a_head_that_resolves(operator):
    show = ". /etc/parallelcluster/cfnconfig; echo $cfn_region $cfn_head_node_private_ip $(getent hosts $cfn_head_node)"
    cluster = operator.up(cluster_file())
    address = cluster.sh("getent hosts head").split()[0]
    assert cluster.sh(show).split()[:3] == ["local", address, address]
    head = cluster.instances("head")
    operator.up(cluster_file(Region="eu-west-1"))
    assert cluster.instances("head") == head
    assert cluster.sh(show).split()[:3] == cluster.job(show).split()[:3] == ["eu-west-1", address, address]
