"""fakecloud's AWS API, driven by boto3. Every client has dummy keys and talks to loopback only."""

import base64
import copy
import http.client
import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

pytest.importorskip("boto3", reason="boto3 and botocore are not installed, so there is no independent client")

import boto3
from aws_models import violations
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectionClosedError

TESTS = Path(__file__).parents[1]
sys.path.insert(0, str(TESTS))

from fakecloud.app import FakeCloud  # noqa: E402

REGION, ACCOUNT = "eu-west-1", "123456789012"
A, B, IMAGE = "subnet-0000000a", "subnet-0000000b", "ami-0000000a"
MANAGED = "arn:aws:iam::aws:policy/"
CLUSTER = f"""
Region: {REGION}
Image: {{Os: alinux2023, CustomAmi: {IMAGE}}}
Iam: {{PermissionsBoundary: "arn:aws:iam::{ACCOUNT}:policy/boundary"}}
HeadNode:
  InstanceType: t3.small
  Networking: {{SubnetId: {A}, ElasticIp: eipalloc-0000000a, AdditionalSecurityGroups: [sg-0000000a]}}
  Ssh: {{KeyName: key}}
  Iam: {{InstanceProfile: "arn:aws:iam::{ACCOUNT}:instance-profile/own"}}
  CustomActions: {{OnNodeStart: {{Script: "s3://scripts/a b.sh"}}}}
Scheduling:
  SlurmQueues:
    - Networking: {{SubnetIds: [{B}]}}
"""
SESSION = boto3.Session()


class Rig:
    def __init__(self, port):
        self.port = port
        self.ec2, self.iam, self.s3, self.sts, self.ssm = map(self.client, ("ec2", "iam", "s3", "sts", "ssm"))

    def client(self, service, keys=("testing", "testing", None), region=REGION):
        return SESSION.client(
            service,
            region_name="us-east-1" if service == "iam" else region,
            endpoint_url=f"http://127.0.0.1:{self.port}",
            **dict(zip(("aws_access_key_id", "aws_secret_access_key", "aws_session_token"), keys, strict=True)),
            config=Config(retries={"total_max_attempts": 1}, proxies={}, s3={"addressing_style": "path"}),
        )

    def http(self, method, path, body=None, headers=None, source="127.0.0.1"):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, 10, (source, 0))) as connection:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def control(self, method, route, body=None):
        status, text = self.http(method, f"/_fake/{route}", body if isinstance(body, str | None) else json.dumps(body))
        assert status == 200, text
        return json.loads(text)

    def set(self, **settings):
        self.control("POST", "settings", settings)

    def fault(self, kind, **details):
        self.control("POST", "faults", {"kind": kind, **details})

    def kinds(self):
        return [resource["kind"] for resource in self.control("GET", "resources")]

    def instance(self, instance_id):
        return next(one for one in self.control("GET", "instances") if one["id"] == instance_id)

    def run(self, ec2=None, **changes):
        usual = {"ImageId": IMAGE, "InstanceType": "t3.small", "SubnetId": A, "MinCount": 1, "MaxCount": 1}
        request = {name: value for name, value in (usual | changes).items() if value is not None}
        return (ec2 or self.ec2).run_instances(**request)["Instances"][0]["InstanceId"]

    def group(self, name):
        vpc = self.ec2.describe_vpcs()["Vpcs"][0]["VpcId"]
        return self.ec2.create_security_group(GroupName=name, Description=name, VpcId=vpc)["GroupId"]

    def template(self, name="nodes", **data):
        made = self.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData={"ImageId": IMAGE, **data})
        return made["LaunchTemplate"]["LaunchTemplateId"]

    def fleet(self, template, count, pools, market="on-demand", ec2=None, **more):
        """Gives what was launched, by type and subnet, and the codes of the pools that failed."""
        overrides = [{"InstanceType": pool[0], "SubnetId": pool[1], **dict(pool[2:])} for pool in pools]
        specification = {"LaunchTemplateId": template, "Version": "1"}
        reply = (ec2 or self.ec2).create_fleet(
            Type="instant",
            LaunchTemplateConfigs=[{"LaunchTemplateSpecification": specification, "Overrides": overrides}],
            TargetCapacitySpecification={"TotalTargetCapacity": count, "DefaultTargetCapacityType": market},
            **more,
        )
        launched = {
            (one["InstanceType"], one["LaunchTemplateAndOverrides"]["Overrides"]["SubnetId"]): len(one["InstanceIds"])
            for one in reply["Instances"]
        }
        return launched, [error["ErrorCode"] for error in reply["Errors"]]

    def role(self, name, *statements):
        """With a profile of the same name. Both EC2 and the operator may assume it."""
        trusted = {"Service": "ec2.amazonaws.com", "AWS": f"arn:aws:iam::{ACCOUNT}:root"}
        trust = document({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": trusted})
        arn = self.iam.create_role(RoleName=name, Path="/neap/", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        self.iam.create_instance_profile(InstanceProfileName=name, Path="/neap/")
        self.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
        if statements:
            self.grant(name, *statements)
        return arn

    def grant(self, role, *statements):
        self.iam.put_role_policy(RoleName=role, PolicyName="main", PolicyDocument=document(*statements))

    def acting_as(self, arn, service):
        keys = self.sts.assume_role(RoleArn=arn, RoleSessionName="test")["Credentials"]
        return self.client(service, (keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"]))

    def bucket(self, name="store"):
        self.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION})
        return name


def document(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def allow(action, resource="*", **more):
    return {"Effect": "Allow", "Action": action, "Resource": resource, **more}


def tags(**pairs):
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


def tagged(kind, **pairs):
    return [{"ResourceType": kind, "Tags": tags(**pairs)}]


@contextmanager
def refused(code, text=""):
    with pytest.raises(ClientError) as caught:
        yield
    assert caught.value.response["Error"]["Code"] == code, caught.value
    assert text in caught.value.response["Error"]["Message"]


@contextmanager
def tampering(client, event, change):
    """Alter requests after boto3 has checked them: at before-sign or before-send."""
    client.meta.events.register(event, handler := lambda request, **_: change(request) and None)
    yield
    client.meta.events.unregister(event, handler)


@pytest.fixture(autouse=True)
def no_real_aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


@pytest.fixture
def cloud():
    return FakeCloud()


@pytest.fixture
def aws(cloud):
    """Whatever a test leaves in the log has to fit the models."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        cloud.serve(listener)
        rig = Rig(listener.getsockname()[1])
        rig.control("POST", "assume", CLUSTER)
        yield rig
        assert violations(rig.control("GET", "calls?wire=1")) == []
        listener.shutdown(socket.SHUT_RDWR)


class Recorder:
    """A backend whose machines only echo."""

    def __init__(self, cloud):
        self.cloud, self.calls, self.broken = cloud, queue.Queue(), False

    def __getattr__(self, name):
        def record(*arguments):
            # Would never end if the caller held the lock.
            probe = threading.Thread(target=self.cloud.allows, args=("10.77.0.1", "i-0", 22))
            probe.start()
            probe.join()
            self.calls.put((name, *arguments))
            if self.broken and name == "boot":
                raise OSError("no such root")
            return "login:"

        return record

    def connect(self, instance_id, port):
        near, far = socket.socketpair()

        def echo():
            with far, far.makefile("rb") as reader:
                far.sendall(b"%d:" % port + reader.read())

        threading.Thread(target=echo, daemon=True).start()
        return near

    def next(self):
        return self.calls.get(timeout=5)


@pytest.fixture
def machines(cloud):
    cloud.boot_with(Recorder)
    return cloud.world.backend


def until(holds):
    deadline = time.monotonic() + 5
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_command_starts_and_ends_cleanly(tmp_path):
    (tmp_path / "cluster.yaml").write_text(CLUSTER.replace(f"Region: {REGION}", ""))
    command = [sys.executable, "-m", "fakecloud", "--port", "0", "--no-boot", "--assume", tmp_path / "cluster.yaml"]
    with subprocess.Popen(command, cwd=TESTS, stdout=subprocess.PIPE, text=True) as server:
        try:
            rig = Rig(int(server.stdout.readline().removeprefix("listening on 127.0.0.1:")))
            assert len(rig.ec2.describe_subnets()["Subnets"]) == 2
            for route, body in (("settings", '{"lag": 1}'), ("settings", '{"iam_lag": "1"}'), ("faults", "{}")):
                assert rig.http("POST", f"/_fake/{route}", body)[0] == 400
        finally:
            server.terminate()
    assert server.returncode == 0


def test_assumed_things_exist_but_are_not_resources(aws):
    subnets = aws.ec2.describe_subnets(SubnetIds=[A, B])["Subnets"]
    assert [(one["AvailabilityZone"][-1], one["CidrBlock"]) for one in subnets] == [
        ("a", "10.77.0.0/20"),
        ("b", "10.77.16.0/20"),
    ]
    aws.ec2.describe_key_pairs(KeyNames=["key"], IncludePublicKey=True)
    aws.ec2.describe_security_groups(GroupIds=["sg-0000000a"])
    aws.ec2.describe_addresses(AllocationIds=["eipalloc-0000000a"])
    assert aws.iam.get_instance_profile(InstanceProfileName="own")["InstanceProfile"]["Roles"]
    assert aws.s3.get_object(Bucket="scripts", Key="a b.sh")["Body"].read().startswith(b"#!")
    assert aws.kinds() == []
    with refused("InvalidSubnetID.NotFound"):
        aws.client("ec2", region="us-west-2").describe_subnets(SubnetIds=[A])


def test_catalogue(aws):
    named = {"Filters": [{"Name": "name", "Values": ["aws-parallelcluster-*-amzn2023-hvm-arm64*"]}]}
    current, every, anyone = (
        len(aws.ec2.describe_images(**named, **more)["Images"])
        for more in ({"Owners": ["amazon"]}, {"Owners": ["amazon"], "IncludeDeprecated": True}, {})
    )
    assert 1 < current < every and anyone == current + 1
    pages = aws.ec2.get_paginator("describe_instance_types").paginate()
    shapes = {one["InstanceType"]: one for page in pages for one in page["InstanceTypes"]}
    for name, expected in {
        "t2.micro": (1, 1, 1024, 0),
        "t3.2xlarge": (8, 4, 32768, 0),
        "c5n.large": (2, 1, 5376, 0),
        "c5n.18xlarge": (72, 36, 196608, 0),
        "c6g.xlarge": (4, 4, 8192, 0),
        "g5.12xlarge": (48, 24, 196608, 4),
    }.items():
        shape = shapes[name]
        gpus = shape["GpuInfo"]["Gpus"][0]["Count"] if "GpuInfo" in shape else 0
        cpus = shape["VCpuInfo"]
        assert (cpus["DefaultVCpus"], cpus["DefaultCores"], shape["MemoryInfo"]["SizeInMiB"], gpus) == expected
    with refused("InvalidInstanceType"):
        aws.ec2.describe_instance_types(InstanceTypes=["a1.large"])


def test_signatures_and_parameters(aws):
    assert aws.sts.get_caller_identity()["Account"] == ACCOUNT
    with refused("SignatureDoesNotMatch"):
        aws.client("sts", ("testing", "wrong", None)).get_caller_identity()
    with refused("InvalidAccessKeyId"):
        aws.client("s3", ("other", "testing", None)).list_buckets()
    with tampering(aws.ec2, "before-send", lambda request: setattr(request, "body", request.body[::-1])):
        with refused("AuthFailure"):
            aws.ec2.describe_vpcs()
    aws.set(clock_offset=400)
    with refused("RequestExpired"):
        aws.ec2.describe_vpcs()
    with refused("RequestTimeTooSkewed"):
        aws.s3.list_buckets()
    aws.set(clock_offset=200)
    for code, change in (
        ("UnknownParameter", lambda request: request.data.update({"Filters.1.Name": "x"})),
        ("InvalidParameterValue", lambda request: request.data.update({"DryRun": "yes"})),
        ("MissingParameter", lambda request: request.data.pop("InstanceId.1")),
        ("InvalidAction", lambda request: request.data.update({"Action": "Explode"})),
    ):
        with tampering(aws.ec2, "before-sign", change), refused(code):
            aws.ec2.terminate_instances(InstanceIds=["i-0"])
    with refused("InvalidParameterValue", "filter"):
        aws.ec2.describe_instances(Filters=[{"Name": "state", "Values": ["running"]}])
    with refused("DryRunOperation"):
        aws.run(DryRun=True)
    assert aws.kinds() == []
    aws.control("DELETE", "calls")


def test_buckets(aws):
    s3 = aws.s3
    with refused("IllegalLocationConstraintException"):
        s3.create_bucket(Bucket="store")
    bucket = aws.bucket()
    with refused("BucketAlreadyOwnedByYou"):
        aws.bucket()
    for _ in range(2):
        aws.client("s3", region="us-east-1").create_bucket(Bucket="store-east")
    assert s3.head_bucket(Bucket="store-east")["BucketRegion"] == "us-east-1"  # after a redirect
    with refused("403"):
        s3.head_bucket(Bucket=bucket, ExpectedBucketOwner="999999999999")
    pages = s3.get_paginator("list_buckets").paginate(Prefix="store", PaginationConfig={"PageSize": 1})
    assert [len(page["Buckets"]) for page in pages] == [1, 1]
    assert [one["Name"] for one in s3.list_buckets(Prefix="store", BucketRegion=REGION)["Buckets"]] == [bucket]
    with refused("NoSuchTagSet"):
        s3.get_bucket_tagging(Bucket=bucket)
    s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": tags(a="1")})
    assert s3.get_bucket_tagging(Bucket=bucket)["TagSet"] == tags(a="1")
    s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration={"BlockPublicPolicy": True})
    with refused("AccessDenied", "Public"):
        s3.put_bucket_policy(Bucket=bucket, Policy=document(allow("s3:*", "arn:aws:s3:::store/*", Principal="*")))
    s3.put_object(Bucket=bucket, Key="k", Body=b"")
    with refused("BucketNotEmpty"):
        s3.delete_bucket(Bucket=bucket)

    def strip(request):
        del request.headers["x-amz-checksum-crc32"], request.headers["x-amz-sdk-checksum-algorithm"]

    s3.delete_object(Bucket=bucket, Key="k")
    assert violations(aws.control("GET", "calls?wire=1")) == []
    with tampering(s3, "before-sign", strip), refused("InvalidRequest"):
        s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": "k"}]})
    assert "checksum" in violations(aws.control("GET", "calls?wire=1"))[0]
    aws.control("DELETE", "calls")
    s3.delete_bucket(Bucket=bucket)
    assert aws.control("GET", "resources") == [{"kind": "bucket", "id": "store-east"}]


def test_objects(aws):
    s3, bucket = aws.s3, aws.bucket()
    lease = {"Bucket": bucket, "Key": "a/lease +é&"}
    with refused("NoSuchKey"):
        s3.put_object(**lease, Body=b"0", IfMatch='"0"')
    first = s3.put_object(**lease, Body=b"one", IfNoneMatch="*")["ETag"]
    with refused("PreconditionFailed"):
        s3.put_object(**lease, Body=b"two", IfNoneMatch="*")
    second = s3.put_object(**lease, Body=b"two", IfMatch=first, Metadata={"by": "me"})["ETag"]
    for stale in (s3.put_object, s3.get_object, s3.delete_object):
        with refused("PreconditionFailed"):
            stale(**lease, IfMatch=first)
    with refused("304"):
        s3.get_object(**lease, IfNoneMatch=second)
    with refused("BadDigest"):
        s3.put_object(**lease, Body=b"three", ChecksumCRC32="AAAAAA==")
    assert s3.get_object(**lease, Range="bytes=1-")["Body"].read() == b"wo"
    assert s3.head_object(**lease)["ContentLength"] == 3
    s3.put_object(Bucket=bucket, Key="b", Body=bytes(range(256)) * 4096)
    aws.set(page_size=1)
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
    keys = [one["Key"] for page in pages for one in page["Contents"]]
    assert keys == [lease["Key"], "b"]
    assert s3.list_objects_v2(Bucket=bucket, Delimiter="/")["CommonPrefixes"] == [{"Prefix": "a/"}]
    assert len(s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": key} for key in keys]})["Deleted"]) == 2
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_bucket_policies_and_boundaries(aws):
    bucket, arn = aws.bucket(), aws.role("head")
    s3, who, objects = aws.acting_as(arn, "s3"), {"AWS": arn}, "arn:aws:s3:::store/"
    grants = [
        allow("s3:GetObject", objects + "*", Principal=who),
        allow("s3:PutObject", objects + "s/*", Principal=who),
    ]

    def put_policy(*more):
        aws.s3.put_bucket_policy(Bucket=bucket, Policy=document(*grants, *more))

    with refused("MalformedPolicy", "principal"):
        put_policy(allow("s3:*", objects + "*", Principal={"AWS": arn + "x"}))
    put_policy(
        {
            **allow("s3:*", objects + "*", Principal="*"),
            "Effect": "Deny",
            "Condition": {"Bool": {"aws:SecureTransport": False}},
        }
    )
    s3.put_object(Bucket=bucket, Key="s/status")
    with refused("AccessDenied", "s3:PutObject"):
        s3.put_object(Bucket=bucket, Key="desired")
    with refused("AccessDenied", "s3:ListBucket"):
        s3.get_object(Bucket=bucket, Key="missing")
    put_policy(allow("s3:ListBucket", objects[:-1], Principal=who, Condition={"StringLike": {"s3:prefix": "s/*"}}))
    assert s3.list_objects_v2(Bucket=bucket, Prefix="s/")["KeyCount"] == 1
    with refused("AccessDenied"):
        s3.list_objects_v2(Bucket=bucket)
    aws.iam.attach_role_policy(RoleName="head", PolicyArn=MANAGED + "AmazonS3FullAccess")
    with refused("NoSuchKey"):
        s3.get_object(Bucket=bucket, Key="missing")
    others = {"ArnNotEquals": {"aws:PrincipalArn": f"arn:aws:iam::{ACCOUNT}:user/operator"}}
    put_policy({**allow("s3:PutObject", objects + "desired", Principal="*", Condition=others), "Effect": "Deny"})
    aws.s3.put_object(Bucket=bucket, Key="desired")
    with refused("AccessDenied"):
        s3.put_object(Bucket=bucket, Key="desired")
    aws.iam.put_role_permissions_boundary(RoleName="head", PermissionsBoundary=MANAGED + "AmazonS3ReadOnlyAccess")
    s3.get_object(Bucket=bucket, Key="desired")
    with refused("AccessDenied"):
        s3.put_object(Bucket=bucket, Key="s/status")
    aws.iam.delete_role_permissions_boundary(RoleName="head")
    aws.iam.detach_role_policy(RoleName="head", PolicyArn=MANAGED + "AmazonS3FullAccess")
    aws.iam.remove_role_from_instance_profile(InstanceProfileName="head", RoleName="head")
    aws.iam.delete_role(RoleName="head")
    assert arn not in aws.s3.get_bucket_policy(Bucket=bucket)["Policy"]
    with refused("InvalidAccessKeyId"):
        s3.get_object(Bucket=bucket, Key="desired")


def test_roles_and_profiles(aws):
    iam, role, profile = aws.iam, {"RoleName": "head"}, {"InstanceProfileName": "head"}
    aws.role("head", allow("ec2:Describe*"))
    with refused("EntityAlreadyExists"):
        aws.role("HEAD")
    with refused("MalformedPolicyDocument"):
        aws.grant("head", allow("ec2:*", []))
    with refused("LimitExceeded"):
        iam.add_role_to_instance_profile(**profile, **role)
    with refused("NoSuchEntity"):
        iam.attach_role_policy(**role, PolicyArn=MANAGED + "Imaginary")
    iam.attach_role_policy(**role, PolicyArn=MANAGED + "AmazonS3ReadOnlyAccess")
    iam.put_role_permissions_boundary(**role, PermissionsBoundary=f"arn:aws:iam::{ACCOUNT}:policy/boundary")
    iam.tag_role(**role, Tags=tags(a="1", b="2"))
    iam.untag_role(**role, TagKeys=["a"])
    iam.tag_instance_profile(**profile, Tags=tags(a="1", b="2"))
    iam.untag_instance_profile(**profile, TagKeys=["a"])
    assert iam.list_role_tags(**role)["Tags"] == iam.list_instance_profile_tags(**profile)["Tags"] == tags(b="2")
    assert iam.get_role(**role)["Role"]["Tags"] == tags(b="2")
    assert ["Tags" in one for one in iam.list_roles(PathPrefix="/neap/")["Roles"]] == [False]
    assert len(iam.list_instance_profiles_for_role(**role)["InstanceProfiles"]) == 1
    assert iam.list_role_policies(**role)["PolicyNames"] == ["main"]
    assert iam.get_role_policy(**role, PolicyName="main")["PolicyDocument"]["Statement"] == [allow("ec2:Describe*")]
    aws.set(page_size=1)
    assert len(list(iam.get_paginator("list_instance_profiles").paginate())) == 2
    with refused("DeleteConflict"):
        iam.delete_instance_profile(**profile)
    (attached,) = iam.list_attached_role_policies(**role)["AttachedPolicies"]
    for step in (
        lambda: iam.remove_role_from_instance_profile(**profile, **role),
        lambda: iam.detach_role_policy(**role, PolicyArn=attached["PolicyArn"]),
        lambda: iam.delete_role_policy(**role, PolicyName="main"),
    ):
        with refused("DeleteConflict"):
            iam.delete_role(**role)
        step()
    iam.delete_role(**role)
    iam.delete_instance_profile(**profile)
    assert aws.kinds() == []


def test_a_head_node_and_its_dependencies(aws, cloud):
    ec2, head, nodes = aws.ec2, aws.group("head"), aws.group("nodes")
    with refused("InvalidGroup.Duplicate"):
        aws.group("head")
    rules = [
        {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": nodes}]},
        {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": "127.0.0.0/8"}]},
    ]
    ec2.authorize_security_group_ingress(GroupId=head, IpPermissions=rules)
    with refused("InvalidPermission.Duplicate"):
        ec2.authorize_security_group_ingress(GroupId=head, IpPermissions=rules[1:])
    assert len(ec2.describe_security_groups(GroupIds=[head])["SecurityGroups"][0]["IpPermissions"]) == 2
    interface = ec2.create_network_interface(SubnetId=A)["NetworkInterface"]["NetworkInterfaceId"]
    ec2.modify_network_interface_attribute(NetworkInterfaceId=interface, Groups=[head])
    address = ec2.allocate_address(Domain="vpc", TagSpecifications=tagged("elastic-ip", a="1"))
    allocation = {"AllocationId": address["AllocationId"]}
    association = ec2.associate_address(**allocation, NetworkInterfaceId=interface)["AssociationId"]
    plugged = {"SubnetId": None, "NetworkInterfaces": [{"DeviceIndex": 0, "NetworkInterfaceId": interface}]}
    instance, node = aws.run(**plugged), aws.run(SubnetId=B, SecurityGroupIds=[nodes])
    assert (aws.instance(instance)["private_address"], aws.instance(instance)["public_address"]) == (
        "10.77.0.4",
        address["PublicIp"],
    )
    assert ec2.describe_addresses(PublicIps=[address["PublicIp"]])["Addresses"][0]["InstanceId"] == instance
    assert (
        ec2.describe_network_interfaces(NetworkInterfaceIds=[interface])["NetworkInterfaces"][0]["Status"] == "in-use"
    )
    sources = (("10.77.16.4", 6817), ("10.77.16.5", 6817), ("127.0.0.1", 22), ("127.0.0.1", 23))
    assert [cloud.allows(source, instance, port) for source, port in sources] == [True, False, True, False]

    volume = {"VolumeId": ec2.create_volume(AvailabilityZone=REGION + "a", Size=8, VolumeType="gp3")["VolumeId"]}
    with refused("InvalidVolume.ZoneMismatch"):
        ec2.attach_volume(**volume, InstanceId=node, Device="/dev/sdn")
    ec2.attach_volume(**volume, InstanceId=instance, Device="/dev/sdn")
    assert ec2.describe_volumes(VolumeIds=[*volume.values()])["Volumes"][0]["Attachments"][0]["State"] == "attached"
    for code, attempt in (
        ("InvalidNetworkInterface.InUse", lambda: aws.run(**plugged)),
        ("InvalidNetworkInterface.InUse", lambda: ec2.delete_network_interface(NetworkInterfaceId=interface)),
        ("VolumeInUse", lambda: ec2.delete_volume(**volume)),
        ("InvalidIPAddress.InUse", lambda: ec2.release_address(**allocation)),
        ("InvalidInstanceID.NotFound", lambda: ec2.terminate_instances(InstanceIds=[instance, "i-00000000"])),
    ):
        with refused(code):
            attempt()
    ec2.detach_volume(**volume)
    ec2.delete_volume(**volume)
    aws.set(transitions={"shutting-down": 0.2})
    ec2.terminate_instances(InstanceIds=[instance, node])
    until(lambda: aws.instance(node)["state"] == "terminated")
    for group in (head, nodes):
        with refused("DependencyViolation"):
            ec2.delete_security_group(GroupId=group)
    ec2.revoke_security_group_ingress(GroupId=head, IpPermissions=rules[:1])
    ec2.disassociate_address(AssociationId=association)
    ec2.release_address(**allocation)
    ec2.delete_network_interface(NetworkInterfaceId=interface)
    for group in (nodes, head):
        ec2.delete_security_group(GroupId=group)
    assert aws.kinds() == []
    assert len(ec2.describe_instances()["Reservations"]) == 2
    assert aws.instance(aws.run())["private_address"] == "10.77.0.4"


def test_launch_limits_tokens_and_tags(aws):
    for code, changes in (
        ("InvalidParameterValue", {"InstanceType": "c6g.large"}),
        ("InvalidParameterValue", {"Placement": {"AvailabilityZone": REGION + "b"}}),
        ("InvalidParameterValue", {"TagSpecifications": tagged("instance", a="x" * 257)}),
        ("TagLimitExceeded", {"TagSpecifications": tagged("instance", **{f"k{n}": "" for n in range(51)})}),
        ("InvalidUserData.Malformed", {"UserData": "x" * 16385}),
        ("InvalidKeyPair.NotFound", {"KeyName": "other"}),
        ("InvalidBlockDeviceMapping", {"BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 8}}]}),
        ("InvalidParameterCombination", {"NetworkInterfaces": [{"DeviceIndex": 0}]}),
    ):
        with refused(code):
            aws.run(**changes)
    assert aws.kinds() == []
    first = aws.run(ClientToken="t")
    assert aws.run(ClientToken="t") == first != aws.run(ClientToken="t", SubnetId=B)
    with refused("IdempotentParameterMismatch"):
        aws.run(ClientToken="t", InstanceType="t3.large")
    aws.ec2.create_tags(Resources=[first], Tags=tags(name="q-1", other="<&>"))
    aws.ec2.delete_tags(Resources=[first], Tags=[{"Key": "other"}, {"Key": "name", "Value": "no"}])
    assert aws.instance(first)["tags"] == {"name": "q-1"}
    for name, value, count in (("tag:name", "q-?", 1), ("tag-key", "other", 0), ("client-token", "t", 2)):
        assert len(aws.ec2.describe_instances(Filters=[{"Name": name, "Values": [value]}])["Reservations"]) == count


def test_templates(aws):
    ec2, data = aws.ec2, base64.b64encode(b"#!/bin/sh").decode()
    template = aws.template(
        InstanceType="t3.small",
        UserData=data,
        NetworkInterfaces=[{"DeviceIndex": 0, "SubnetId": A, "Groups": ["sg-0000000a"]}],
        BlockDeviceMappings=[{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 50, "Encrypted": True}}],
        TagSpecifications=tagged("instance", a="1"),
        MetadataOptions={"HttpTokens": "required"},
    )
    named = {"LaunchTemplateId": template}
    with refused("InvalidLaunchTemplateName.AlreadyExistsException"):
        aws.template()
    for _ in range(2):
        change = {"LaunchTemplateData": {"InstanceType": "c5.large"}, "ClientToken": "t"}
        ec2.create_launch_template_version(**named, SourceVersion="1", **change)
    assert (
        ec2.describe_launch_templates(LaunchTemplateNames=["nodes"])["LaunchTemplates"][0]["LatestVersionNumber"] == 2
    )
    new, old = (
        v["LaunchTemplateData"] for v in ec2.describe_launch_template_versions(**named)["LaunchTemplateVersions"]
    )
    assert new == old | {"InstanceType": "c5.large"} and new["NetworkInterfaces"][0]["Groups"] == ["sg-0000000a"]
    latest = {"LaunchTemplate": {**named, "Version": "$Latest"}, "TagSpecifications": tagged("instance", b="2")}
    shown = aws.instance(aws.run(ImageId=None, InstanceType=None, SubnetId=None, **latest))
    assert (shown["type"], shown["user_data"], shown["groups"]) == ("c5.large", "#!/bin/sh", ["sg-0000000a"])
    assert {"a", "b"} < shown["tags"].keys()
    ec2.delete_launch_template(**named)
    assert aws.kinds() == ["instance", "network-interface", "volume"]


def test_fleets_and_shortages(aws):
    template, short = aws.template(), "InsufficientInstanceCapacity"
    small, large = ("c5.large", A), ("c5.xlarge", B)
    ranked = [(*small, ("Priority", 2)), (*large, ("Priority", 1))]
    assert aws.fleet(template, 2, ranked, OnDemandOptions={"AllocationStrategy": "prioritized"}) == ({large: 2}, [])
    assert aws.fleet(template, 1, [(*small, ("MaxPrice", "0.002")), large], "spot") == (
        {large: 1},
        ["SpotMaxPriceTooLow"],
    )
    aws.fault("shortage", type="c5.large", market="on-demand", capacity=2)
    whole = {"SingleInstanceType": True, "MinTargetCapacity": 3}
    assert aws.fleet(template, 3, [small, ("c5.large", B)], OnDemandOptions=whole) == ({}, [short, short])
    assert aws.fleet(template, 3, [small, large], OnDemandOptions=whole) == ({large: 3}, [short])
    for _ in range(2):
        assert aws.fleet(template, 3, [small, large], ClientToken="t") == ({small: 2, large: 1}, [short])
    assert aws.kinds().count("instance") == 9
    assert aws.fleet(template, 1, [small], "spot") == ({small: 1}, [])
    aws.fault("shortage", subnet=A, code="VcpuLimitExceeded", count=1)
    with refused("VcpuLimitExceeded"):
        aws.run()
    aws.run()
    with refused("InvalidFleetConfig"):
        aws.fleet(template, 3, [small], OnDemandOptions={"MinTargetCapacity": 3})


def test_a_fleet_needs_each_permission(aws):
    node = aws.role("node")
    template = aws.template(IamInstanceProfile={"Name": "node"}, TagSpecifications=tagged("instance", cluster="c"))
    arn, launch = f"arn:aws:ec2:{REGION}:*:", ["ec2:RunInstances", "ec2:CreateFleet"]
    ours = {"ArnEquals": {"ec2:LaunchTemplate": f"{arn}launch-template/{template}"}}
    needed = [
        allow("ec2:CreateFleet", arn + "fleet/*"),
        *(allow(action, f"{arn}{kind}/*", Condition=ours) for action in launch for kind in ("subnet", "image")),
        allow(launch, [f"{arn}{kind}/*" for kind in ("volume", "network-interface", "security-group", "launch-*")]),
        allow(launch, arn + "instance/*", Condition={"StringEquals": {"aws:RequestTag/cluster": "c"}}),
        allow("ec2:CreateTags", Condition={"StringEquals": {"ec2:CreateAction": ["RunInstances", "CreateFleet"]}}),
        allow("iam:PassRole", node, Condition={"StringEquals": {"iam:PassedToService": "ec2.amazonaws.com"}}),
    ]
    ec2 = aws.acting_as(aws.role("head"), "ec2")

    def failures(template):
        try:
            return aws.fleet(template, 1, [("c5.large", A)], ec2=ec2)[1]
        except ClientError as error:
            return [error.response["Error"]["Code"]]

    for left_out in needed:
        aws.grant("head", *(one for one in needed if one is not left_out))
        assert failures(template) == ["UnauthorizedOperation"], left_out
    own = allow("ec2:TerminateInstances", Condition={"StringEquals": {"ec2:ResourceTag/cluster": "c"}})
    aws.grant("head", *needed, own)
    assert failures(aws.template("other", TagSpecifications=tagged("instance", cluster="c"))) != []
    assert failures(template) == []
    launched, foreign = aws.control("GET", "instances")[0]["id"], aws.run()
    with refused("UnauthorizedOperation"):
        ec2.create_tags(Resources=[foreign], Tags=tags(cluster="c"))
    with refused("UnauthorizedOperation"):
        ec2.terminate_instances(InstanceIds=[launched, foreign])
    ec2.terminate_instances(InstanceIds=[launched])
    aws.set(operator_policy=json.loads(document(allow("ec2:Describe*"))))
    aws.ec2.describe_instances()
    with refused("UnauthorizedOperation"):
        aws.run()


def test_metadata_and_reach(aws):
    aws.role("node")
    launch = {"IamInstanceProfile": {"Name": "node"}, "MetadataOptions": {"HttpTokens": "required"}}
    instance = aws.run(**launch, UserData="hello", KeyName="key")
    source, ttl = aws.instance(instance)["public_address"], {"X-aws-ec2-metadata-token-ttl-seconds": "60"}
    assert aws.http("PUT", "/latest/api/token", headers=ttl)[0] == 404
    assert aws.http("GET", "/latest/user-data", source=source)[0] == 401
    token = {"X-aws-ec2-metadata-token": aws.http("PUT", "/latest/api/token", None, ttl, source)[1]}

    def get(path):
        return aws.http("GET", f"/latest/{path}", None, token, source)[1]

    assert [get("user-data"), get("meta-data/instance-id"), get("meta-data/placement/region")] == [
        "hello",
        instance,
        REGION,
    ]
    assert json.loads(get("dynamic/instance-identity/document"))["privateIp"] == get("meta-data/local-ipv4")
    assert get("meta-data/public-keys/0/openssh-key").startswith("ssh-ed25519 ")
    keys = json.loads(get("meta-data/iam/security-credentials/" + get("meta-data/iam/security-credentials/")))
    sts = aws.client("sts", (keys["AccessKeyId"], keys["SecretAccessKey"], keys["Token"]))
    assert sts.get_caller_identity()["Arn"].endswith(f"assumed-role/node/{instance}")
    request = aws.control("GET", "calls?wire=1")[-1]["request"]
    again = ("POST", "/", request["body"], request["headers"], source)
    assert aws.http(*again)[0] == 200
    aws.set(instance_services=["s3"])
    with pytest.raises(ConnectionError):
        aws.http(*again)
    aws.set(clock_offset=61, public_ip_mapping={B: False})
    assert aws.http("GET", "/latest/user-data", None, token, source)[0] == 401
    assert aws.instance(aws.run(SubnetId=B))["public_address"] is None


def test_the_backend_follows_the_records(aws, cloud, machines):
    aws.set(image_roots={"custom-*": "/roots/one"}, public_keys={"key": "ssh-ed25519 AAAA"})
    instance = aws.run(UserData="hello", KeyName="key")
    ids, (_, machine), public = {"InstanceIds": [instance]}, machines.next(), aws.instance(instance)["public_address"]
    assert (machine.root, machine.user_data, machine.public_key) == (Path("/roots/one"), b"hello", "ssh-ed25519 AAAA")
    assert machines.next() == ("publish", instance, public)
    volume = aws.ec2.create_volume(AvailabilityZone=REGION + "a", Size=1)["VolumeId"]
    aws.ec2.attach_volume(VolumeId=volume, InstanceId=instance, Device="/dev/sdn")
    aws.ec2.reboot_instances(**ids)
    assert [machines.next(), machines.next()] == [("attach_volume", instance, volume, "/dev/sdn"), ("reboot", instance)]
    assert (aws.ec2.get_console_output(InstanceId=instance)["Output"], machines.next()[0]) == ("login:", "console")
    for stop in (lambda: aws.ec2.stop_instances(**ids), lambda: cloud.powered_off(instance)):
        stop()
        assert [machines.next(), machines.next()] == [("unpublish", instance, public), ("stop", instance)]
        until(lambda: aws.instance(instance)["state"] == "stopped")
        aws.ec2.start_instances(**ids)
        assert [machines.next(), machines.next()[0]] == [("boot", machine), "publish"]
    aws.ec2.terminate_instances(**ids)
    other = aws.run(InstanceInitiatedShutdownBehavior="terminate")
    cloud.powered_off(other)
    until(lambda: aws.kinds() == ["volume"])
    machines.broken = True
    failed = aws.run()
    until(lambda: aws.instance(failed)["state"] == "terminated")
    described = aws.ec2.describe_instances(InstanceIds=[failed])["Reservations"][0]["Instances"][0]
    assert "no such root" in described["StateReason"]["Message"]


def test_ssh_sessions(aws, machines):
    aws.role("head")
    instance = aws.run(IamInstanceProfile={"Name": "head"})
    until(lambda: aws.instance(instance)["state"] == "running")
    request = {"Target": instance, "DocumentName": "AWS-StartSSHSession", "Parameters": {"portNumber": ["22"]}}
    with refused("TargetNotConnected"):
        aws.ssm.start_session(**request)
    aws.iam.attach_role_policy(RoleName="head", PolicyArn=MANAGED + "AmazonSSMManagedInstanceCore")
    session = aws.ssm.start_session(**request)
    arguments = [json.dumps(session), REGION, "StartSession", "", json.dumps(request), f"http://127.0.0.1:{aws.port}"]
    plugin, data = [TESTS / "fakecloud/bin/session-manager-plugin", *arguments], os.urandom(300000)
    assert subprocess.run(plugin, input=data, capture_output=True, timeout=10, check=True).stdout == b"22:" + data
    assert b"403" in subprocess.run(plugin, input=b"", capture_output=True, timeout=10).stderr
    aws.ssm.terminate_session(SessionId=session["SessionId"])


def test_lag(aws):
    aws.set(iam_lag=60, visibility_lag=60, transitions={"pending": 60})
    arn, bucket = aws.role("head"), aws.bucket()
    policy = document(allow("s3:GetObject", "arn:aws:s3:::store/*", Principal={"AWS": arn}))
    with refused("InvalidParameterValue", "Invalid IAM Instance Profile name"):
        aws.run(IamInstanceProfile={"Name": "head"})
    with refused("MalformedPolicy"):
        aws.s3.put_bucket_policy(Bucket=bucket, Policy=policy)
    aws.set(iam_lag=0)
    aws.s3.put_bucket_policy(Bucket=bucket, Policy=policy)
    instance = aws.run(IamInstanceProfile={"Name": "head"})
    assert aws.ec2.describe_instances()["Reservations"] == []
    with refused("InvalidInstanceID.NotFound"):
        aws.ec2.terminate_instances(InstanceIds=[instance])
    aws.set(preset="instant", latency={"ec2:Describe*": 0.1})
    assert aws.ec2.describe_instances()["Reservations"][0]["Instances"][0]["State"]["Name"] == "pending"
    last = aws.control("GET", "calls")[-1]
    assert last["end"] - last["start"] >= 0.1 and (last["caller"], last["mutates"]) == ("operator", False)


def test_faults(aws):
    aws.fault("error", action="ec2:Describe*", code="Unavailable", skip=1, count=1)
    aws.fault("throttle", action="ListRoles", count=1)
    aws.fault("throttle", caller="role/*")
    aws.ec2.describe_vpcs()
    with refused("Unavailable"):
        aws.ec2.describe_vpcs()
    with refused("Throttling"):
        aws.iam.list_roles()
    aws.fault("lost_reply", action="RunInstances", count=1)
    with pytest.raises(ConnectionClosedError):
        aws.run(ClientToken="t", MaxCount=7)
    aws.run(ClientToken="t", MaxCount=7)
    assert aws.kinds().count("instance") == 7
    aws.fault("between_pages", count=1)
    token = aws.ec2.describe_instances(MaxResults=5)["NextToken"]
    with refused("InternalError"):
        aws.ec2.describe_instances(MaxResults=5, NextToken=token)
    assert len(aws.ec2.describe_instances(MaxResults=5, NextToken=token)["Reservations"][0]["Instances"]) == 2
    aws.set(token_buckets=True)
    with refused("RequestLimitExceeded"):
        for _ in range(50):
            aws.run()
    assert aws.kinds().count("instance") >= 12


def test_hold(aws):
    role = aws.acting_as(aws.role("head"), "sts")
    aws.fault("hold", after=2)
    aws.ec2.allocate_address()
    aws.ec2.describe_addresses()
    assert aws.control("GET", "held?timeout=0") == {"held": False, "call": None}
    with ThreadPoolExecutor() as pool:
        try:
            held = pool.submit(aws.bucket)
            assert aws.control("GET", "held")["call"]["action"] == "CreateBucket"
            later = pool.submit(aws.ec2.allocate_address)
            until(lambda: aws.control("GET", "calls")[-1]["fault"] == "withheld")
            role.get_caller_identity()
            assert not held.done() and not later.done()
        finally:
            aws.control("DELETE", "faults")
        assert all(isinstance(call.exception(5), ConnectionClosedError) for call in (held, later))
    assert aws.kinds() == ["bucket", "elastic-ip", "instance-profile", "role"]
    aws.ec2.allocate_address()


def test_violations_catches_planted_faults(aws):
    instance = aws.run(TagSpecifications=tagged("instance", a="1"))
    aws.role("head")
    aws.s3.put_bucket_tagging(Bucket=aws.bucket(), Tagging={"TagSet": tags(a="1")})
    aws.s3.list_objects_v2(Bucket="store", MaxKeys=5)
    with refused("TargetNotConnected"):
        aws.ssm.start_session(Target=instance, DocumentName="AWS-StartSSHSession", Parameters={"portNumber": ["22"]})
    log = {call["action"]: call for call in aws.control("GET", "calls?wire=1")}
    assert "unknown operation" in violations([{**log["RunInstances"], "action": "RunInstance"}])[0]
    for action, side, part, old, new, expected in (
        ("RunInstances", "request", "body", "TagSpecification.", "TagSpecifications.", "not a member"),
        ("RunInstances", "request", "body", "Tag.1.", "Tag.0.", "numbered from 1"),
        ("RunInstances", "request", "body", "&MinCount=1", "", "required"),
        ("RunInstances", "request", "body", "MinCount=1", "MinCount=one", "type integer"),
        ("RunInstances", "request", "body", "=instance", "=machine", "enum"),
        ("RunInstances", "reply", "body", "instanceState>", "state>", "not a member"),
        ("RunInstances", "reply", "body", "<launchTime>", "<launchTime>x", "type timestamp"),
        ("RunInstances", "reply", "body", "item>", "member>", "items are called"),
        ("CreateRole", "request", "body", "RoleName=head", "RoleName=" + "h" * 65, "outside"),
        ("CreateRole", "request", "body", "RoleName=head", "RoleName=a+b", "pattern"),
        ("CreateRole", "reply", "body", "CreateRoleResult", "Result", "holds"),
        ("PutBucketTagging", "request", "body", "TagSet", "Tags", "not a member"),
        ("ListObjectsV2", "request", "target", "max-keys", "maxKeys", "not a member"),
        ("ListObjectsV2", "request", "method", "GET", "POST", "not GET"),
        ("ListObjectsV2", "reply", "body", "false", "no", "type boolean"),
        ("StartSession", "request", "body", '["22"]', '"22"', "type list"),
        ("StartSession", "reply", "body", "__type", "type", "without a code"),
    ):
        call = copy.deepcopy(log[action])
        call[side][part] = call[side][part].replace(old, new)
        assert expected in "".join(violations([call])), (action, new)
