"""`check --online` on AWS: what would stop a cluster is named before anything is made."""

import copy

import pytest
from cloud_rig import OPERATOR_POLICY, REGION, SUBNETS, aws_file
from rig import login_pool, resources

FILE_SYSTEM, GROUP = "fs-0123456789abcdef0", "sg-0123456789abcdef0"


def check(cloud, file=None):
    """Its findings by code."""
    result = cloud.operator.ask("check", cloud.prepare(file) if file else "test.yaml", "--online", status=None)
    assert result["ok"] == all(each["severity"] != "error" for each in result["findings"])
    assert all(each["fix"] for each in result["findings"])
    return {each["code"]: each for each in result["findings"]}


def refuses_up(cloud, code):
    findings = cloud.operator.ask("up", "test.yaml", "--no-wait", status=1)["findings"]
    assert code in [each["code"] for each in findings] and cloud.calls(mutates=True, caller="operator") == []


def policy_without(*actions):
    policy = copy.deepcopy(OPERATOR_POLICY)
    for statement in policy["Statement"]:
        statement["Action"] = [each for each in statement["Action"] if each not in actions]
    policy["Statement"] = [each for each in policy["Statement"] if each["Action"]]
    return policy


def test_only_the_rights_that_the_file_needs_are_asked_for(paper_cloud):
    cloud = paper_cloud
    assert check(cloud, aws_file()) == {}
    cloud.configure(operator_policy=policy_without("ec2:CreatePlacementGroup", "iam:DeleteRole"))
    denied = check(cloud)["denied"]
    assert "may not call iam:DeleteRole, which" in denied["message"] and "ClusterRoles" in denied["fix"]
    refuses_up(cloud, "denied")
    placed = {"Networking": {"SubnetIds": SUBNETS[:1], "PlacementGroup": {"Enabled": True}}}
    assert "ec2:CreatePlacementGroup, iam:DeleteRole" in check(cloud, aws_file(placed))["denied"]["message"]


def test_a_check_that_cannot_be_made_is_a_note_and_up_goes_on(paper_cloud):
    cloud = paper_cloud
    (checks,) = (each["Action"] for each in OPERATOR_POLICY["Statement"] if each["Sid"] == "Checks")
    barred = [action for action in checks if action != "iam:GetRole"]
    cloud.configure(operator_policy=policy_without(*barred))
    cloud.expected_denials |= {action.partition(":")[2] for action in barred}
    notes = cloud.operator.ask("up", cloud.prepare(aws_file()), "--no-wait")["findings"]
    notes = [each for each in notes if each["code"] == "unchecked"]
    assert {each["severity"] for each in notes} == {"note"}
    subjects = ("your permissions", "which zones offer", "the vCPU quotas", "the subnets' routes")
    assert [subject for subject in subjects if not any(subject in each["message"] for each in notes)] == []


def test_a_low_quota_is_a_warning(paper_cloud):
    paper_cloud.configure(quotas={"L-1216C47A": 10, "L-34B43A08": 7})
    assert check(paper_cloud, aws_file()) == {}
    quota = check(paper_cloud, aws_file({"CapacityType": "SPOT"}))["quota"]
    assert quota["severity"] == "warning" and "L-34B43A08" in quota["fix"]
    assert "may run 7 vCPUs of Spot standard instances" in quota["message"] and "need 8" in quota["message"]
    assert paper_cloud.operator.ask("up", "test.yaml", "--no-wait")["ok"]


def test_a_type_that_the_zone_lacks(paper_cloud):
    cloud = paper_cloud
    cloud.configure(zone_lacks={f"{REGION}a": ["c5.*"]})
    finding = check(cloud, aws_file())["not_offered"]
    assert f"c5.large is not offered in {REGION}a" in finding["message"] and f"{REGION}b" in finding["fix"]
    refuses_up(cloud, "not_offered")
    assert "not_offered" not in check(cloud, aws_file({"Networking": {"SubnetIds": SUBNETS}}))

    # The finding is at the part that it is about, wherever else the file has that type.
    cloud.configure(zone_lacks={"*": ["t3.*"]})
    pools = {
        "Pools": [login_pool(1)["Pools"][0] | {"InstanceType": "t3.medium", "Networking": {"SubnetIds": SUBNETS[:1]}}]
    }
    path = cloud.prepare(aws_file(LoginNodes=pools))
    head, pool = cloud.operator.ask("check", path, "--online", status=1)["findings"]
    lines = (cloud.operator.folder / path).read_text().splitlines()
    assert head["line"] < lines.index(' "LoginNodes": {') < pool["line"] and "or region" in pool["fix"]


def test_too_few_addresses_refuse_only_nodes_that_are_always_up(paper_cloud):
    assert check(paper_cloud, aws_file(resources(0, 5000)))["no_addresses"]["severity"] == "warning"
    finding = check(paper_cloud, aws_file(resources(5000, 5000)))["no_addresses"]
    assert finding["severity"] == "error" and "always up need 5001" in finding["message"]


def test_an_image_of_the_other_architecture(paper_cloud):
    own_image = {"Os": "ubuntu2204", "CustomAmi": "ami-0123456789abcdef0"}
    findings = check(paper_cloud, aws_file(resources(0, 1, InstanceType="c6g.large")) | {"Image": own_image})
    (error,) = (each for each in findings.values() if each["severity"] == "error")
    assert [
        word for word in ("ami-0123456789abcdef0", "x86_64", "c6g.large", "arm64") if word not in error["message"]
    ] == []
    refuses_up(paper_cloud, error["code"])


@pytest.mark.parametrize(("present", "absent"), [("s3", "ec2"), ("ec2", "s3")])
def test_an_isolated_subnet_without_an_endpoint(paper_cloud, present, absent):
    cloud = paper_cloud
    cloud.configure(instance_services=[present])
    findings = cloud.operator.ask("check", cloud.prepare(aws_file()), "--online", status=1)["findings"]
    (error,) = (each for each in findings if each["severity"] == "error")
    assert f"{SUBNETS[0]} has no route to the internet" in error["message"]
    assert f"com.amazonaws.{REGION}.{absent}" in error["fix"]
    refuses_up(cloud, "no_endpoint")
    cloud.configure(instance_services=[present, absent])
    assert cloud.operator.ask("check", "test.yaml", "--online")["ok"]


def admit(ec2, group, *ports):
    (found,) = ec2.describe_security_groups(Filters=[group])["SecurityGroups"]
    ec2.revoke_security_group_ingress(GroupId=found["GroupId"], IpPermissions=found["IpPermissions"])
    vpc = [{"CidrIp": "10.77.0.0/16"}]
    rules = [{"IpProtocol": "tcp", "FromPort": first, "ToPort": last, "IpRanges": vpc} for first, last in ports]
    ec2.authorize_security_group_ingress(GroupId=found["GroupId"], IpPermissions=rules)


@pytest.mark.parametrize(
    ("kind", "open_ports", "closed"),
    [
        ("Efs", [(22, 22)], "2049"),
        ("FsxLustre", [(1018, 1023)], "988"),
        ("FsxLustre", [(988, 988), (1021, 1023)], "1018-1023"),
    ],
)
def test_a_file_systems_group_that_does_not_pass_its_ports(paper_cloud, aws, kind, open_ports, closed):
    cloud = paper_cloud
    item = {"Name": "old", "MountDir": "/old", "StorageType": kind, f"{kind}Settings": {"FileSystemId": FILE_SYSTEM}}
    assert check(cloud, aws_file(SharedStorage=[item])) == {}
    admit(aws("ec2"), {"Name": "group-name", "Values": [FILE_SYSTEM]}, *open_ports)
    finding = check(cloud)["port_blocked"]
    assert f"{FILE_SYSTEM} cannot be mounted at /old" in finding["message"]
    assert finding["message"].endswith(f"on TCP {closed}") and f"allow TCP {closed} from 10.77." in finding["fix"]
    refuses_up(cloud, "port_blocked")
    assert cloud.operator.ask("up", "test.yaml", "--no-wait", "--skip-checks")["ok"]


def test_a_heads_own_group_that_shuts_its_nodes_out(paper_cloud, aws):
    head = {"Networking": {"SubnetId": SUBNETS[0], "SecurityGroups": [GROUP]}}
    assert "port_blocked" not in check(paper_cloud, aws_file(HeadNode=head))
    admit(aws("ec2"), {"Name": "group-id", "Values": [GROUP]}, (22, 22))
    assert "do not admit the compute resource q/c on TCP 2049, " in check(paper_cloud)["port_blocked"]["message"]


def test_more_security_groups_than_an_interface_may_have(paper_cloud):
    def with_groups(count):
        groups = [f"sg-0123456789abcdef{number}" for number in range(count)]
        return aws_file(HeadNode={"Networking": {"SubnetId": SUBNETS[0], "AdditionalSecurityGroups": groups}})

    assert check(paper_cloud, with_groups(3)) == {}
    assert "6 security groups, 2 of them neap's" in check(paper_cloud, with_groups(4))["too_many_groups"]["message"]
    refuses_up(paper_cloud, "too_many_groups")
