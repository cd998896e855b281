"""fakecloud itself: its command, its signatures, its settings and its faults."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from api_rig import ACCOUNT, CLUSTER, REGION, A, B, Rig, allow, document, refused, tagged, tags, tampering, until
from aws_models import violations
from botocore.exceptions import ConnectionClosedError
from rig import ROOT


def test_command_starts_and_ends_cleanly(tmp_path):
    (tmp_path / "cluster.yaml").write_text(CLUSTER.replace(f"Region: {REGION}", ""))
    command = [sys.executable, "-m", "fakecloud", "--port", "0", "--no-boot", "--assume", tmp_path / "cluster.yaml"]
    with subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True) as server:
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
