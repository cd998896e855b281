"""neap against an AWS that shares no code and no author with fakecloud, inspected with the aws CLI."""

import json
import socket
import subprocess
import sys

import pytest
from cloud_rig import REGION, aws_environment, aws_file, leave_the_network
from rig import eventually


@pytest.fixture
def aws_cli(operator):
    pytest.importorskip("moto")
    leave_the_network()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    operator.environment |= aws_environment(port) | {"AWS_REGION": REGION, "HOME": str(operator.folder)}

    def aws(command):
        argv = ["aws", "--endpoint-url", f"http://127.0.0.1:{port}", "--output", "json", *command.split()]
        return json.loads(subprocess.run(argv, env=operator.environment, check=True, stdout=subprocess.PIPE).stdout)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    argv = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with (
        (operator.folder / "moto.log").open("w") as log,
        subprocess.Popen(argv, env=operator.environment, stderr=log) as moto,
    ):
        try:
            eventually("moto listens", listens)
            yield aws
        finally:
            moto.terminate()


def test_up_and_down(operator, aws_cli):
    subnet = aws_cli("ec2 describe-subnets --query Subnets[0].SubnetId")
    image = aws_cli("ec2 describe-images --owners amazon --query Images[?Architecture=='x86_64']|[0].ImageId")
    head = {"Networking": {"SubnetId": subnet, "ElasticIp": True}}
    file = aws_file(
        {"Networking": {"SubnetIds": [subnet]}}, HeadNode=head, Image={"Os": "alinux2023", "CustomAmi": image}
    )
    ours = "--filters Name=tag:neap:cluster,Values=test"

    def counts():
        return [
            aws_cli(
                f"ec2 describe-instances {ours} Name=instance-state-name,Values=running --query length(Reservations)"
            ),
            aws_cli(f"ec2 describe-security-groups {ours} --query length(SecurityGroups)"),
            aws_cli("ec2 describe-launch-templates --query length(LaunchTemplates)"),
            aws_cli(f"ec2 describe-network-interfaces {ours} --query length(NetworkInterfaces)"),
            aws_cli(
                f"ec2 describe-volumes {ours} Name=tag:neap:name,Values=head --query length(Volumes[].Attachments)"
            ),
            aws_cli("ec2 describe-addresses --query length(Addresses[].AssociationId)"),
            aws_cli("iam list-instance-profiles --query length(InstanceProfiles[].Roles[])"),
            aws_cli("iam list-roles --query length(Roles)"),
            aws_cli("s3api list-buckets --query length(Buckets)"),
        ]

    refusal = operator.ask("up", operator.write("test.yaml", file), "--no-wait", status=1)
    assert "no_endpoint" in [each["code"] for each in refusal["findings"] if each["severity"] == "error"]
    gateway = aws_cli("ec2 create-internet-gateway --query InternetGateway.InternetGatewayId")
    table = aws_cli("ec2 describe-route-tables --query RouteTables[0].RouteTableId")
    aws_cli(f"ec2 create-route --route-table-id {table} --destination-cidr-block 0.0.0.0/0 --gateway-id {gateway}")
    operator.ask("up", "test.yaml", "--no-wait")
    assert counts() == [1, 2, 1, 1, 1, 1, 2, 2, 1]
    assert operator.ask("up", "test.yaml", "--no-wait")["steps"] == []
    assert operator.ask("down", "test")["remaining"] == []
    assert counts() == [0] * 9
