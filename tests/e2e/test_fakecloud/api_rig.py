"""fakecloud's AWS API, driven by boto3. Every client has dummy keys and talks to loopback only."""

import http.client
import json
import queue
import socket
import threading
import time
from contextlib import closing, contextmanager

import pytest

pytest.importorskip("boto3", reason="boto3 and botocore are not installed, so there is no independent client")

import boto3
from aws_models import violations
from botocore.config import Config
from botocore.exceptions import ClientError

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


@contextmanager
def serving(cloud):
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


def until(holds):
    deadline = time.monotonic() + 5
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)
