"""`leftovers` in a region where neap and ParallelCluster have been, and the VPC that `init` makes."""

import collections
import itertools

import pytest
from cloud_rig import REGION, SUBNETS, aws_file

KEPT = {"Name": "data", "MountDir": "/data", "StorageType": "Ebs"}


def listed(cloud):
    document = cloud.operator.ask("leftovers", "--region", REGION, status=None)
    assert document["ok"] == (document["leftovers"] == []), document
    return document["leftovers"]


def delete(cloud, deployment, *flags, status=0):
    return cloud.operator.ask("leftovers", "--region", REGION, "--delete", deployment, *flags, status=status)


def ids(items):
    return {each["id"] for each in items}


def test_neaps_own_are_listed_once_the_head_is_gone(paper_cloud, aws):
    cloud = paper_cloud
    for name in ("live", "dead"):
        cloud.operator.ask("up", cloud.prepare(aws_file(SharedStorage=[KEPT]), name), "--no-wait")
    assert listed(cloud) == [] and delete(cloud, "live", status=1)["findings"][0]["code"] == "live"

    (head,) = (each["id"] for each in cloud.instances("head") if each["tags"]["neap:cluster"] == "dead")
    aws("ec2").terminate_instances(InstanceIds=[head])
    assert {(each["deployment"], each["made_by"]) for each in listed(cloud)} == {("dead", "neap")}
    assert delete(cloud, "dead", status=1)["findings"][0]["code"] == "has_data"
    (volume,) = ids(cloud.operator.ask("down", "dead")["kept"])
    assert [(each["id"], each["data"]) for each in listed(cloud)] == [(volume, True)]

    borrowed = KEPT | {"Name": "old", "MountDir": "/old", "EbsSettings": {"VolumeId": volume}}
    cloud.operator.ask("up", cloud.operator.write("heir.yaml", aws_file(SharedStorage=[borrowed])), "--no-wait")
    assert listed(cloud) == [] and delete(cloud, "dead", "--delete-data", status=1)["findings"][0]["code"] == "live"
    cloud.operator.ask("down", "heir")
    assert ids(delete(cloud, "dead", "--delete-data")["deleted"]) == {volume}
    assert listed(cloud) == [] and cloud.operator.ask("plan", "live.yaml")["steps"] == []


def plant_parallelcluster(aws, name, node_type="Compute"):
    """What a cluster's stack and its node daemons make. Gives the ids of its fixtures and of its data."""
    ec2 = aws("ec2")
    tags = [
        {"Key": "parallelcluster:cluster-name", "Value": name},
        {"Key": "parallelcluster:node-type", "Value": node_type},
    ]

    def tagged(kind):
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": tags}]}

    vpc = ec2.describe_subnets(SubnetIds=SUBNETS[:1])["Subnets"][0]["VpcId"]
    groups = [
        ec2.create_security_group(GroupName=f"{name}-{role}", Description=role, VpcId=vpc, **tagged("security-group"))
        for role in ("head", "compute")
    ]
    groups = [each["GroupId"] for each in groups]
    for group, peer in itertools.permutations(groups):
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": peer}]}
        ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])
    official = [{"Name": "name", "Values": ["aws-parallelcluster-*-ubuntu-2204-*x86_64*"]}]
    image = ec2.describe_images(Owners=["amazon"], Filters=official)["Images"][0]["ImageId"]
    launch = {"ImageId": image, "InstanceType": "c5.large", "SubnetId": SUBNETS[0], "SecurityGroupIds": groups[1:]}
    (node,) = ec2.run_instances(MinCount=1, MaxCount=1, **launch, **tagged("instance"))["Instances"]
    address = ec2.allocate_address(Domain="vpc", **tagged("elastic-ip"))["AllocationId"]
    volume = ec2.create_volume(AvailabilityZone=f"{REGION}a", Size=35, **tagged("volume"))["VolumeId"]
    efs = aws("efs").create_file_system(CreationToken=name, Tags=tags)["FileSystemId"]
    log_group = f"/aws/parallelcluster/{name}-202401020304"
    aws("logs").create_log_group(logGroupName=log_group)
    return {*groups, node["InstanceId"], address}, {volume, efs, log_group}


def test_what_parallelcluster_has_left_goes_and_its_live_clusters_stay(paper_cloud, aws):
    cloud = paper_cloud
    cloud.prepare(aws_file())
    plant_parallelcluster(aws, "with-a-head", "HeadNode")
    plant_parallelcluster(aws, "with-a-stack")
    aws("cloudformation").create_stack(StackName="with-a-stack", TemplateBody="{}")
    assert listed(cloud) == []
    for name in ("with-a-head", "with-a-stack"):
        assert delete(cloud, name, "--delete-data", status=1)["findings"][0]["code"] == "live"
    living = cloud.resources()

    fixtures, data = plant_parallelcluster(aws, "old-lab")
    found = listed(cloud)
    assert {(each["deployment"], each["made_by"]) for each in found} == {("old-lab", "parallelcluster")}
    assert {each["id"]: each["data"] for each in found} == {name: name in data for name in fixtures | data}
    cloud.fault("error", action="DescribeStacks", code="ValidationError", count=1)
    assert delete(cloud, "old-lab", status=1)["ok"] is False and cloud.calls(mutates=True, caller="operator") == []
    receipt = delete(cloud, "old-lab")
    assert (ids(receipt["deleted"]), ids(receipt["kept"])) == (fixtures, data)

    (efs,) = (name for name in data if name.startswith("fs-"))
    mounts_it = [{"ParameterKey": "EFSIds", "ParameterValue": efs}]
    aws("cloudformation").create_stack(StackName="heir", TemplateBody="{}", Parameters=mounts_it)
    assert ids(delete(cloud, "old-lab", "--delete-data")["deleted"]) == data - {efs}
    aws("cloudformation").delete_stack(StackName="heir")
    assert ids(delete(cloud, "old-lab", "--delete-data")["deleted"]) == {efs}
    assert cloud.resources() == living and listed(cloud) == []


def init(kind):
    return ("init", "lab.yaml", "--region", REGION, "--vpc", kind)


def kinds(cloud):
    return collections.Counter(kind for kind, _ in cloud.resources())


@pytest.mark.parametrize("kind", ["public", "private"])
def test_init_makes_a_vpc_that_passes_the_checks_and_outlives_the_cluster(paper_cloud, kind):
    cloud, operator = paper_cloud, paper_cloud.operator
    assert "--yes" in operator.run(*init(kind), status=None).stderr and cloud.resources() == []
    cloud.configure(zone_lacks={f"{REGION}a": ["c5.*"]})
    assert operator.ask(*init(kind), "--zone", f"{REGION}a", status=1)["findings"][0]["code"] == "not_offered"
    operator.ask(*init(kind))
    network = cloud.resources()
    assert kinds(cloud)["natgateway"] == (kind == "private")
    assert operator.ask("check", "lab.yaml", "--online")["findings"] == []

    operator.ask("up", "lab.yaml", "--no-wait")
    assert listed(cloud) == [] and "the cluster lab" in delete(cloud, "lab-vpc", status=1)["findings"][0]["message"]
    operator.ask("down", "lab", "--delete-data")
    assert cloud.resources() == network and {each["deployment"] for each in listed(cloud)} == {"lab-vpc"}
    assert delete(cloud, "lab-vpc")["ok"] and cloud.resources() == []


def test_init_killed_after_each_call_is_finished_or_deleted(paper_cloud):
    cloud, operator = paper_cloud, paper_cloud.operator

    def start_afresh():
        (operator.folder / "lab.yaml").unlink(missing_ok=True)
        assert delete(cloud, "lab-vpc")["ok"] and cloud.resources() == []

    operator.ask(*init("private"))
    whole = kinds(cloud)
    for nth in itertools.count(1):
        start_afresh()
        if not cloud.killed_after(nth, *init("private")):
            break
        start_afresh()
        assert cloud.killed_after(nth, *init("private"))
        operator.ask(*init("private"))
        assert kinds(cloud) == whole, nth
    assert nth > 10
