"""SharedStorage on AWS: it is mounted, follows the file, and outlives every mistake."""

import collections
import copy

import pytest
from cloud_rig import REGION, SUBNETS, aws_file
from rig import eventually, resources

DATA = {"volume", "efs-file-system", "fsx-file-system"}
DESTROYS = ("DeleteVolume", "DeleteFileSystem", "DeleteSnapshot")
VOLUME, EFS, LUSTRE = "vol-0123456789abcdef0", "fs-0123456789abcdef0", "fs-0123456789abcdef1"
PERSISTENT = {"StorageCapacity": 1200, "DeploymentType": "PERSISTENT_2", "PerUnitStorageThroughput": 125}
LINK = {"Name": "in", "FileSystemPath": "/in", "DataRepositoryPath": "s3://data/in"}


def store(name, kind, **settings):
    return {"Name": name, "MountDir": f"/{name}", "StorageType": kind, f"{kind}Settings": settings}


def made(policy="Retain"):
    return [
        store("ebs", "Ebs", DeletionPolicy=policy),
        store("efs", "Efs", DeletionPolicy=policy),
        store("fsx", "FsxLustre", DeletionPolicy=policy, DataRepositoryAssociations=[LINK], **PERSISTENT),
    ]


EXISTING = [
    store("old-ebs", "Ebs", VolumeId=VOLUME),
    store("old-efs", "Efs", FileSystemId=EFS, EncryptionInTransit=True, AccessPointId="fsap-0123456789abcdef0"),
    store("old-fsx", "FsxLustre", FileSystemId=LUSTRE),
    store("zfs", "FsxOpenZfs", VolumeId="fsvol-0123456789abcdef0"),
    store("ontap", "FsxOntap", VolumeId="fsvol-0123456789abcdef1"),
    store("cache", "FileCache", FileCacheId="fc-0123456789abcdef0"),
]


def changed(storage, name, **settings):
    storage = copy.deepcopy(storage)
    item = next(each for each in storage if each["Name"] == name)
    item[f"{item['StorageType']}Settings"] |= settings
    return storage


def up(cloud, storage, status=0, queue=None, **top):
    path = cloud.prepare(aws_file(queue, SharedStorage=storage, **top))
    result = cloud.operator.ask("up", path, "--no-wait", status=status)
    assert status or cloud.operator.ask("plan", path)["steps"] == []
    return result


def down(cloud, *flags):
    receipt = cloud.operator.ask("down", "test", "--region", REGION, *flags)
    assert (receipt["ok"], receipt["remaining"]) == (True, [])
    return receipt


def kinds(cloud):
    return collections.Counter(kind for kind, _ in cloud.resources())


def destroyed(cloud):
    return [call["action"] for call in cloud.calls() if call["action"] in DESTROYS]


def test_files_outlive_updates_the_head_and_the_cluster(cloud, aws):
    storage = [
        *changed(made(), "efs", EncryptionInTransit=True, IamAuthorization=True),
        store("home", "Ebs"),
        store("raid", "Ebs", Raid={"Type": 1}, DeletionPolicy="Snapshot"),
        *EXISTING,
    ]
    paths = [each["MountDir"] for each in storage]

    def file(storage, **top):
        return aws_file(resources(1, 1), SharedStorage=storage, **top)

    def read(node):
        return cluster.sh(f"cat {' '.join(path + '/mark' for path in paths)}", node=node, root=True).split()

    cluster = cloud.up(file(storage))
    cluster.sh(f"for path in {' '.join(paths)}; do echo $path > $path/mark; done", node="q-st-c-1", root=True)
    assert read("head") == paths
    assert cluster.job("touch /ebs/a /raid/a /efs/a /fsx/a; stat -c %a /old-ebs /home").split() == ["755", "755"]

    probe = f"timeout 0.5 bash -c ': <>/dev/tcp/{LUSTRE}.fsx.{REGION}.amazonaws.com/988'; echo $?"
    assert cluster.sh(probe) == "0"
    [group] = aws("ec2").describe_security_groups(Filters=[{"Name": "group-name", "Values": [LUSTRE]}])[
        "SecurityGroups"
    ]
    rule = {"GroupId": group["GroupId"], "IpProtocol": "tcp", "FromPort": 988, "ToPort": 988, "CidrIp": "10.77.0.0/16"}
    aws("ec2").revoke_security_group_ingress(**rule)
    eventually("the port is silent", lambda: cluster.sh(f"set +e; {probe}") == "124")
    aws("ec2").authorize_security_group_ingress(**rule)

    before = cluster.instances()
    gone = ("raid", "fsx", "old-ebs", "zfs")
    fewer = [each for each in changed(storage, "ebs", Size=50) if each["Name"] not in gone]
    cluster.sh("rm /run/resize2fs.log", root=True)
    cloud.up(file([*fewer, store("new", "Ebs", DeletionPolicy="Delete")]))
    assert cluster.instances() == before and destroyed(cloud) == []
    assert cluster.job("find /raid /fsx /old-ebs /zfs -mindepth 1; cat /ebs/mark; touch /new/a") == "/ebs"
    assert "nvme-Amazon" in cluster.sh("test -e /new/a; cat /run/resize2fs.log")
    assert len(cloud.calls(action="DetachVolume")) == 3

    storage = changed(storage, "ebs", Size=50)
    cloud.up(file(storage, HeadNode={"InstanceType": "t3.large"}))
    assert cluster.instances("compute") == {"q-st-c-1": before["q-st-c-1"]}
    assert cluster.instances("head")["head"] != before["head"] and destroyed(cloud) == []
    assert read("head") == read("q-st-c-1") == paths

    kept = collections.Counter(each["kind"] for each in down(cloud)["kept"])
    assert kept == {"ebs-volume": 2, "ebs-snapshot": 2, "efs": 1, "fsx-lustre": 1, "storage-security-group": 1}
    cluster = cloud.up(file(storage))
    assert read("q-st-c-1") == paths
    down(cloud, "--delete-data")
    assert cloud.resources() == []


def test_a_volume_that_holds_something_else_is_not_formatted(cloud):
    # The stand-in for a device is a file that names its format.
    device = f"/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_{VOLUME.replace('-', '')}"
    cloud.operator.write("luks.sh", f"until [ -e {device} ]; do sleep 0.1; done; echo crypto_LUKS > {device}")
    head = {"CustomActions": {"OnNodeStart": {"Script": "luks.sh"}}}
    failed = cloud.operator.ask("up", cloud.prepare(aws_file(SharedStorage=EXISTING[:1], HeadNode=head)), status=1)
    assert "cannot mount /old-ebs" in (cause := failed["findings"][0]["message"]) and "holds crypto_LUKS" in cause


def test_what_would_replace_a_store_is_refused_before_anything_is_touched(paper_cloud):
    cloud, storage = paper_cloud, made()
    up(cloud, storage)
    elsewhere = {"HeadNode": {"Networking": {"SubnetId": SUBNETS[1]}}}
    attempts = [
        ("Encrypted", changed(storage, "ebs", Encrypted=False), {}),
        ("Raid and Size", changed(storage, "ebs", Raid={"Type": 0}), {}),
        ("shrink from 40 to 20", changed(storage, "ebs", Size=20), {}),
        ("PerformanceMode", changed(storage, "efs", PerformanceMode="maxIO"), {}),
        ("DeploymentType", changed(storage, "fsx", DeploymentType="PERSISTENT_1", PerUnitStorageThroughput=50), {}),
        ("StorageType", [store("efs", "Ebs")], {}),
    ]

    def refuse(attempts):
        cloud.control("DELETE", "calls")
        for cause, attempt, top in attempts:
            finding = up(cloud, attempt, status=1, **top)["findings"][-1]
            assert finding["code"] == "cannot_change" and cause in finding["message"] and finding["fix"]
        assert cloud.calls(mutates=True) == []

    refuse([*attempts, ("/home", storage, {"HeadNode": {"SharedStorageType": "Efs"}})])
    down(cloud)
    refuse([attempts[0], attempts[4], ("cannot move", storage, elsewhere)])


def test_changes_are_made_in_place(paper_cloud, aws):
    cloud, storage = paper_cloud, made("Delete")
    cloud.configure(page_size=1)
    up(cloud, storage, Tags=[{"Key": "old", "Value": "1"}])
    before = {each for each in cloud.resources() if each[0] in DATA}
    storage = changed(storage, "ebs", VolumeType="io2", Iops=500, Size=60)
    storage = changed(storage, "efs", ThroughputMode="provisioned", ProvisionedThroughput=10, DeletionPolicy="Retain")
    second = {"Name": "b", "FileSystemPath": "/b", "DataRepositoryPath": "s3://data/b"}
    links = [LINK | {"AutoImportPolicy": ["NEW"]}, second]
    fsx = {"StorageCapacity": 2400, "PerUnitStorageThroughput": 250, "DataCompressionType": "LZ4"}
    storage = changed(storage, "fsx", DataRepositoryAssociations=links, **fsx)
    queue = {"Networking": {"SubnetIds": SUBNETS[1:], "SecurityGroups": ["sg-0123456789abcdef0"]}}
    up(cloud, storage, queue=queue, Tags=[{"Key": "new", "Value": "2"}])
    assert {each for each in cloud.resources() if each[0] in DATA} == before

    [volume] = aws("ec2").describe_volumes(Filters=[{"Name": "tag:neap:name", "Values": ["storage:ebs"]}])["Volumes"]
    [efs], [lustre] = (aws(service).describe_file_systems()["FileSystems"] for service in ("efs", "fsx"))
    assert (volume["VolumeType"], volume["Iops"], volume["Size"]) == ("io2", 500, 60)
    assert (efs["ProvisionedThroughputInMibps"], efs["NumberOfMountTargets"]) == (10, 2)
    assert fsx.items() <= (lustre | lustre["LustreConfiguration"]).items()
    for each in (volume, efs, lustre):
        assert {tag["Key"] for tag in each["Tags"]} & {"old", "new"} == {"new"}
    cloud.configure(page_size=None)
    found = aws("fsx").describe_data_repository_associations()["Associations"]
    assert {each["FileSystemPath"]: each["S3"]["AutoImportPolicy"]["Events"] for each in found} == {
        "/in": ["NEW"],
        "/b": [],
    }
    named = [{"Name": "ip-permission.group-id", "Values": ["sg-0123456789abcdef0"]}]
    assert len(aws("ec2").describe_security_groups(Filters=named)["SecurityGroups"]) == 1

    up(cloud, changed(storage, "fsx", DataRepositoryAssociations=links[1:]))
    assert kinds(cloud)["data-repository-association"] == 1
    # Storage that leaves the file stays until `down`, and there its last policy counts.
    up(cloud, [])
    assert destroyed(cloud) == [] and aws("ec2").describe_security_groups(Filters=named)["SecurityGroups"] == []
    assert sorted(each["kind"] for each in down(cloud)["kept"]) == ["efs", "storage-security-group"]
    assert [each["code"] for each in cloud.operator.ask("list", "--region", REGION)["findings"]] == ["kept_data"]

    # By its id too, the cluster reaches what it kept.
    up(cloud, [store("again", "Efs", FileSystemId=efs["FileSystemId"])])
    assert "storage-rules" in [each["kind"] for each in down(cloud, "--delete-data")["deleted"]]
    assert cloud.resources() == []


def test_storage_is_checked_first_and_the_users_own_is_never_deleted(paper_cloud):
    cloud = paper_cloud
    cloud.prepare(aws_file(SharedStorage=EXISTING))
    for item, code, cause in [
        (store("a", "Efs", FileSystemId="fs-00000000"), "not_found", "fs-00000000"),
        (store("a", "FsxLustre", FileSystemId=EFS), "not_found", EFS),
        (store("a", "Ebs", VolumeType="gp2", Iops=100), "aws_limit", "Iops"),
        (store("a", "FsxLustre", StorageCapacity=1200, ImportPath="bucket"), "aws_limit", "no s3://"),
        (store("a", "FsxLustre", StorageCapacity=1200, ImportPath="s3://absent"), "not_found", "no bucket absent"),
        (store("a", "FsxLustre", **PERSISTENT | {"PerUnitStorageThroughput": 200}), "aws_limit", "is 200"),
        (store("a", "Efs", ThroughputMode="provisioned"), "aws_limit", "ProvisionedThroughput"),
        (store("a", "FsxLustre", StorageCapacity=3600), "aws_limit", "3600"),
        (store("a", "FsxOntap", VolumeId="fsvol-0123456789abcdef0"), "bad_storage", "OPENZFS"),
        (changed(EXISTING, "old-efs", AccessPointId="fsap-00000000000000000")[1], "bad_storage", "access point"),
    ]:
        path = cloud.operator.write("test.yaml", aws_file(SharedStorage=[item]))
        for command in (("up", path), ("check", path, "--online")):
            findings = cloud.operator.ask(*command, status=1)["findings"]
            finding = next(each for each in findings if each["severity"] == "error")
            assert finding["code"] == code and cause in finding["message"] and finding["fix"] and finding["line"]
    cloud.prepare(aws_file(HeadNode={"Networking": {"SubnetId": SUBNETS[1]}}))
    for item, cause in [(EXISTING[0], "while the head node is in"), (EXISTING[1], "has no mount target")]:
        file = aws_file(SharedStorage=[item], HeadNode={"Networking": {"SubnetId": SUBNETS[1]}})
        failed = cloud.operator.ask("up", cloud.operator.write("test.yaml", file), status=1)
        assert cause in failed["findings"][-1]["message"]
    assert cloud.calls(mutates=True) == []

    up(cloud, changed(EXISTING, "old-ebs", DeletionPolicy="Delete"))
    down(cloud, "--delete-data")
    assert destroyed(cloud) == ["DeleteVolume"]  # the head's
    up(cloud, EXISTING)


def test_the_head_gets_its_volumes_back_and_keeps_the_users_own(paper_cloud, aws):
    cloud, ec2 = paper_cloud, aws("ec2")
    up(cloud, EXISTING[:1])
    head = cloud.instances("head")[0]["id"]
    own = ec2.create_volume(AvailabilityZone=f"{REGION}a", Size=1)["VolumeId"]
    ec2.attach_volume(VolumeId=own, InstanceId=head, Device="/dev/sdf")
    ec2.detach_volume(VolumeId=VOLUME)

    def states():
        return [ec2.describe_volumes(VolumeIds=[each])["Volumes"][0]["State"] for each in (VOLUME, own)]

    assert [step["kind"] for step in up(cloud, EXISTING[:1])["steps"]] == ["volume-attachments"]
    assert states() == ["in-use", "in-use"]
    up(cloud, [])
    assert states() == ["available", "in-use"]


def test_a_failed_up_deletes_nothing_and_a_lost_reply_makes_nothing_twice(paper_cloud):
    cloud, storage = paper_cloud, [*made("Delete"), store("snap", "Ebs", DeletionPolicy="Snapshot")]
    cloud.configure(visibility_lag=0.3, transitions={"creating": 0.3, "deleting": 0.3})
    for action in ("*FileSystem", "*MountTarget", "*Association", "CreateVolume", "AttachVolume", "CreateSnapshot"):
        cloud.fault("lost_reply", action=action, count=2)
    cloud.fault("error", action="RunInstances", code="Refused", count=1)
    assert up(cloud, storage, status=1)["findings"][-1]["code"] == "Refused"
    stores = {each for each in cloud.resources() if each[0] in DATA}
    assert collections.Counter(kind for kind, _ in stores) == {"volume": 3, "efs-file-system": 1, "fsx-file-system": 1}
    cloud.configure(visibility_lag=0)
    up(cloud, storage)
    assert destroyed(cloud) == [] and stores < set(cloud.resources())
    assert kinds(cloud)["data-repository-association"] == kinds(cloud)["mount-target"] == 1
    down(cloud)
    assert kinds(cloud) == {"snapshot": 1}


def test_a_snapshot_from_an_interrupted_down_is_not_taken_for_the_last(paper_cloud, aws):
    cloud, storage = paper_cloud, [store("ebs", "Ebs", DeletionPolicy="Snapshot")]
    up(cloud, storage)
    cloud.fault("error", action="DeleteVolume", code="Refused")
    cloud.operator.ask("down", "test", status=1)
    cloud.control("DELETE", "faults")
    [(_, first)] = [each for each in cloud.resources() if each[0] == "snapshot"]
    up(cloud, storage)
    [last] = {each["id"] for each in down(cloud)["kept"]} - {first}
    up(cloud, storage)
    assert [each["SnapshotId"] for each in aws("ec2").describe_volumes()["Volumes"] if each["SnapshotId"]] == [last]


@pytest.mark.parametrize("verb", ["up", "down"])
def test_killed_after_each_call_that_changes_storage(paper_cloud, verb):
    """One run goes on where the last was killed, until there is nothing left to do."""
    cloud, storage = paper_cloud, [*made("Delete"), store("snap", "Ebs", DeletionPolicy="Snapshot")]
    up(cloud, [] if verb == "up" else storage)
    path = cloud.prepare(aws_file(SharedStorage=storage))
    command = ("up", path, "--no-wait") if verb == "up" else ("down", "test", "--region", REGION)
    nth, last = 2, None
    while cloud.killed_after(nth, *command):
        # Calls that every run repeats would else be all that it gets to.
        now = cloud.resources()
        nth, last = (nth + 1 if now == last else 2), now
    if verb == "up":
        assert cloud.operator.ask("plan", path)["steps"] == [] and destroyed(cloud) == []
        assert [kinds(cloud)[kind] for kind in (*sorted(DATA), "data-repository-association")] == [1, 1, 4, 1]
        down(cloud)
    assert kinds(cloud) == {"snapshot": 1}
