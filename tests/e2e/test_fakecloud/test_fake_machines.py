"""What fakecloud's instances see, and what their backend is told."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from api_rig import MANAGED, REGION, B, refused, until
from rig import ROOT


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


def test_a_spot_interruption(aws):
    usual, sudden, warned = aws.run(), *(aws.run(InstanceMarketOptions={"MarketType": "spot"}) for _ in range(2))
    assert aws.http("POST", "/_fake/interrupt", json.dumps({"id": usual, "seconds": 0}))[0] == 400

    def notice():
        return aws.http("GET", "/latest/meta-data/spot/instance-action", source=aws.instance(warned)["public_address"])

    assert notice()[0] == 404
    aws.control("POST", "interrupt", {"id": warned, "seconds": 600})
    assert (json.loads(notice()[1])["action"], aws.instance(warned)["state"]) == ("terminate", "running")
    aws.control("POST", "interrupt", {"id": warned, "seconds": 0.1})
    aws.control("POST", "interrupt", {"id": sudden, "seconds": 0})
    until(lambda: aws.instance(warned)["state"] == "terminated")
    ended = aws.ec2.describe_instances(InstanceIds=[sudden, warned])["Reservations"]
    assert [each["Instances"][0]["StateReason"]["Code"] for each in ended] == ["Server.SpotInstanceTermination"] * 2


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
    plugin, data = [ROOT / "tests/fakecloud/bin/session-manager-plugin", *arguments], os.urandom(300000)
    assert subprocess.run(plugin, input=data, capture_output=True, timeout=10, check=True).stdout == b"22:" + data
    assert b"403" in subprocess.run(plugin, input=b"", capture_output=True, timeout=10).stderr
    aws.ssm.terminate_session(SessionId=session["SessionId"])
