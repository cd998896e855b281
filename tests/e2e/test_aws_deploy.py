"""`plan`, `up` and `down` on AWS, with instances that do not boot."""

import collections
import shutil

import pytest
from cloud_rig import REGION, SUBNETS, aws_file
from rig import resources

POOL = {"Name": "login", "Count": 1, "InstanceType": "t3.small", "Networking": {"SubnetIds": SUBNETS[:1]}}
POLICY = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"
# One resource of every kind, and one of each call that makes them.
WHOLE = aws_file(
    {"Iam": {"AdditionalIamPolicies": [{"Policy": POLICY}]}},
    HeadNode={"Networking": {"SubnetId": SUBNETS[0], "ElasticIp": True}},
    Tags=[{"Key": "team", "Value": "a b+c/é"}],
)


def kinds(cloud):
    return collections.Counter(kind for kind, _ in cloud.resources())


def up(cloud, file="test.yaml", status=0):
    return cloud.operator.ask("up", file, "--no-wait", status=status)


def down(cloud, name="test"):
    receipt = cloud.operator.ask("down", name, "--region", REGION)
    assert (receipt["ok"], receipt["remaining"]) == (True, [])
    return receipt


def test_plan_shows_what_up_makes_and_down_removes(paper_cloud):
    cloud = paper_cloud
    plan = cloud.operator.ask("plan", cloud.prepare(WHOLE))
    assert cloud.calls(mutates=True) == [] and [each.name for each in cloud.operator.home.iterdir()] == ["prices"]
    assert up(cloud)["steps"] == plan["steps"]
    made = [step for step in plan["steps"] if step["kind"] != "configuration"]

    cloud.control("DELETE", "calls")
    assert up(cloud)["steps"] == [] and cloud.calls(mutates=True) == []
    assert [(each["name"], each["provider"]) for each in cloud.operator.ask("list")["clusters"]] == [("test", "aws")]

    shutil.rmtree(cloud.operator.home)
    assert cloud.operator.ask("status", "test", status=1)["findings"][0]["code"] == "no_such_cluster"
    assert cloud.operator.ask("status", "test", "--region", REGION)["state"] == "creating"
    assert [each["name"] for each in cloud.operator.ask("list", "--region", REGION)["clusters"]] == ["test"]
    assert sorted(each["kind"] for each in down(cloud)["deleted"]) == sorted(step["kind"] for step in made)
    assert cloud.resources() == []
    assert cloud.calls(mutates=True, service="ec2")[0]["action"] == "TerminateInstances"


def test_a_cluster_is_never_lost_from_sight(paper_cloud):
    cloud = paper_cloud
    up(cloud, cloud.prepare(aws_file()))
    assert up(cloud, cloud.prepare(aws_file(Region="us-east-1")), status=1)["findings"][0]["code"] == "name_taken"
    elsewhere = cloud.operator.run("down", "test", "--yes", "--region", "us-east-1")
    assert elsewhere.stdout == "" and "no cluster named test in us-east-1" in elsewhere.stderr
    assert [each["region"] for each in cloud.operator.ask("list")["clusters"]] == [REGION]


SHARES = 4


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("verb", ["up", "down"])
def test_killed_after_each_mutating_call_and_finished_by_either_verb(paper_cloud, aws, verb, share):
    cloud, ec2, iam = paper_cloud, aws("ec2"), aws("iam")
    up(cloud, cloud.prepare(WHOLE, name="test-2"))
    whole, other = kinds(cloud), cloud.resources()
    cloud.prepare(WHOLE)
    command = ("up", "test.yaml", "--no-wait") if verb == "up" else ("down", "test", "--region", REGION)
    nth = share + 1
    while True:
        if verb == "down":
            up(cloud)
        if not cloud.killed_after(nth, *command):
            break
        up(cloud)
        assert kinds(cloud) == whole + whole, nth
        assert up(cloud)["steps"] == [], nth
        assert all("InstanceId" in address for address in ec2.describe_addresses()["Addresses"]), nth
        roles = [role["RoleName"] for role in iam.list_roles(PathPrefix="/neap/")["Roles"]]
        assert all(iam.list_role_policies(RoleName=role)["PolicyNames"] for role in roles), nth
        assert sum(len(iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]) for role in roles) == 2, nth
        if verb == "up":
            down(cloud)
        cloud.killed_after(nth, *command)
        down(cloud)
        assert cloud.resources() == other, nth
        nth += SHARES
    assert nth > 15


def test_unmarked_look_alikes_survive(paper_cloud, aws):
    cloud = paper_cloud
    cloud.prepare(WHOLE)
    ec2, iam = aws("ec2"), aws("iam")
    vpc = ec2.describe_subnets(SubnetIds=SUBNETS[:1])["Subnets"][0]["VpcId"]
    tags = [{"Key": "Name", "Value": "test head"}, {"Key": "neap:cluster", "Value": "test"}]
    tagged = lambda kind: [{"ResourceType": kind, "Tags": tags}]  # noqa: E731
    ec2.create_security_group(
        GroupName="neap-test-cluster", Description="a", VpcId=vpc, TagSpecifications=tagged("security-group")
    )
    ec2.create_volume(AvailabilityZone=f"{REGION}a", Size=1, TagSpecifications=tagged("volume"))
    ec2.allocate_address(Domain="vpc", TagSpecifications=tagged("elastic-ip"))
    trust = '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}'  # noqa: E501
    iam.create_role(RoleName="neap-test-head", Path=f"/neap/{REGION}/test/", AssumeRolePolicyDocument=trust)
    aws("s3").create_bucket(Bucket="neap-test", CreateBucketConfiguration={"LocationConstraint": REGION})
    theirs = cloud.resources()
    up(cloud)
    down(cloud)
    assert cloud.resources() == theirs and len(theirs) == 5


@pytest.mark.parametrize("trouble", ["lost_reply", "throttle", "lag"])
def test_a_troubled_cloud_gets_each_resource_once(paper_cloud, trouble):
    cloud = paper_cloud
    up(cloud, cloud.prepare(WHOLE))
    whole = kinds(cloud)
    down(cloud)
    if trouble == "lag":
        passing = dict.fromkeys(["pending", "shutting-down", "creating", "attaching", "detaching"], 1)
        cloud.configure(visibility_lag=1, iam_lag=2, transitions=passing, page_size=1, clock_offset=-1000)
    else:
        for action in {call["action"] for call in cloud.calls()}:
            cloud.fault(trouble, action=action, count=1)
    up(cloud)
    assert kinds(cloud) == whole
    down(cloud)
    assert cloud.resources() == []


def test_a_listing_that_fails_is_not_taken_for_empty(paper_cloud):
    cloud = paper_cloud
    up(cloud, cloud.prepare(WHOLE))
    before = cloud.resources()
    cloud.expected_denials.add("DescribeVolumes")
    cloud.fault("error", action="DescribeVolumes", code="UnauthorizedOperation", status=403)
    assert "DescribeVolumes" in up(cloud, status=1)["findings"][-1]["message"]
    assert cloud.operator.ask("down", "test", status=1)["ok"] is False
    assert cloud.resources() == before


def test_settings_reach_the_cloud(paper_cloud, aws):
    cloud = paper_cloud
    role, boundary = "arn:aws:iam::123456789012:role/mine", "arn:aws:iam::123456789012:policy/limits"
    head = {
        "Ssh": {"KeyName": "mine", "AllowedIps": "192.0.2.0/24"},
        "Networking": {"SubnetId": SUBNETS[0], "AdditionalSecurityGroups": ["sg-0123456789abcdef0"]},
        "LocalStorage": {"RootVolume": {"Size": 100, "DeleteOnTermination": False}},
        "Iam": {"S3Access": [{"BucketName": "data", "KeyName": "in/*"}]},
    }
    queue = {
        **resources(0, 2, Tags=[{"Key": "team", "Value": "own"}]),
        "Networking": {"SubnetIds": SUBNETS[1:], "SecurityGroups": ["sg-0123456789abcdef1"], "AssignPublicIp": False},
        "ComputeSettings": {"LocalStorage": {"RootVolume": {"Size": 77}}},
        "Image": {"CustomAmi": "ami-0123456789abcdef0"},
        "Iam": {"InstanceRole": role},
    }
    tags = [{"Key": "team", "Value": "all"}]
    file = aws_file(
        queue, HeadNode=head, LoginNodes={"Pools": [POOL]}, Tags=tags, Iam={"PermissionsBoundary": boundary}
    )
    up(cloud, cloud.prepare(file))
    ec2, iam = aws("ec2"), aws("iam")

    instance = ec2.describe_instances()["Reservations"][0]["Instances"][0]
    assert (instance["KeyName"], instance["MetadataOptions"]["HttpTokens"]) == ("mine", "required")
    image = ec2.describe_images(ImageIds=[instance["ImageId"]])["Images"][0]
    official = ec2.describe_images(Owners=["amazon"], Filters=[{"Name": "name", "Values": ["*-ubuntu-2204-*-x86_64*"]}])
    assert image in official["Images"]
    groups = ec2.describe_security_groups(GroupIds=[group["GroupId"] for group in instance["SecurityGroups"]])
    rules = [rule for group in groups["SecurityGroups"] for rule in group["IpPermissions"] if rule["IpRanges"]]
    assert [(rule["FromPort"], rule["IpRanges"][0]["CidrIp"]) for rule in rules] == [(22, "192.0.2.0/24")]
    assert len(groups["SecurityGroups"]) == 3
    assert [volume["Size"] for volume in ec2.describe_volumes()["Volumes"]] == [100, 100]

    of_the_queue = [{"Name": "tag:neap:name", "Values": ["q/c@*"]}]
    (template,) = ec2.describe_launch_templates(Filters=of_the_queue)["LaunchTemplates"]
    versions = ec2.describe_launch_template_versions(LaunchTemplateId=template["LaunchTemplateId"])
    data = versions["LaunchTemplateVersions"][0]["LaunchTemplateData"]
    assert (data["ImageId"], data["BlockDeviceMappings"][0]["Ebs"]["VolumeSize"]) == ("ami-0123456789abcdef0", 77)
    assert data["NetworkInterfaces"][0]["Groups"] == ["sg-0123456789abcdef1"]
    assert data["NetworkInterfaces"][0]["AssociatePublicIpAddress"] is False
    profile = iam.get_instance_profile(InstanceProfileName=data["IamInstanceProfile"]["Arn"].split("/")[-1])
    assert profile["InstanceProfile"]["Roles"][0]["Arn"] == role

    roles = [iam.get_role(RoleName=each["RoleName"])["Role"] for each in iam.list_roles(PathPrefix="/neap/")["Roles"]]
    assert [each["PermissionsBoundary"]["PermissionsBoundaryArn"] for each in roles] == [boundary] * 2
    bucket = next(name for kind, name in cloud.resources() if "bucket" in kind)
    tagged = [*roles, profile["InstanceProfile"], template, instance, *ec2.describe_volumes()["Volumes"]]
    tagged += [group for group in groups["SecurityGroups"] if group["GroupName"].startswith("neap-")]
    lists = [each["Tags"] for each in tagged] + [aws("s3").get_bucket_tagging(Bucket=bucket)["TagSet"]]
    interfaces = ec2.describe_network_interfaces()["NetworkInterfaces"]
    lists += [each["TagSet"] for each in interfaces if not each["Description"].startswith("ELB ")]
    assert all(tags[0] in each for each in lists)

    assert [each["kind"] for each in down(cloud)["kept"]] == ["volume"]
    assert iam.get_role(RoleName="mine")
    cloud.operator.ask("down", "test", "--region", REGION, "--delete-data")
    assert cloud.resources() == []


def test_a_changed_file_converges_and_keeps_the_volume(paper_cloud, aws):
    cloud = paper_cloud
    changed = aws_file(HeadNode={"Ssh": {"AllowedIps": "192.0.2.0/24"}}, Tags=[{"Key": "team", "Value": "new"}])
    up(cloud, cloud.prepare(changed))
    fresh = kinds(cloud)
    down(cloud)
    up(cloud, cloud.prepare(WHOLE))
    volume = [{"Name": "tag:neap:name", "Values": ["head"]}]
    before = aws("ec2").describe_volumes(Filters=volume)["Volumes"][0]["VolumeId"]
    up(cloud, cloud.prepare(changed))
    assert kinds(cloud) == fresh and up(cloud)["steps"] == []
    assert aws("ec2").describe_volumes(Filters=volume)["Volumes"][0]["VolumeId"] == before
    rules = [
        rule for group in aws("ec2").describe_security_groups()["SecurityGroups"] for rule in group["IpPermissions"]
    ]
    assert [each["CidrIp"] for rule in rules for each in rule["IpRanges"]] == ["192.0.2.0/24"]

    moved = aws_file(HeadNode={"Networking": {"SubnetId": SUBNETS[1]}})
    assert up(cloud, cloud.prepare(moved), status=1)["findings"][0]["code"] == "cannot_change"


def tags_by_resource(cloud, aws):
    """The user's tags on all that the cluster has."""
    ec2, iam = aws("ec2"), aws("iam")
    ours = {"Filters": [{"Name": "tag:neap:cluster", "Values": ["test"]}]}
    found = [one for each in ec2.describe_instances(**ours)["Reservations"] for one in each["Instances"]]
    found += ec2.describe_volumes(**ours)["Volumes"] + ec2.describe_addresses(**ours)["Addresses"]
    found += ec2.describe_security_groups(**ours)["SecurityGroups"]
    found += ec2.describe_launch_templates(**ours)["LaunchTemplates"]
    lists = [each["Tags"] for each in found]
    lists += [each["TagSet"] for each in ec2.describe_network_interfaces(**ours)["NetworkInterfaces"]]
    for kind, name in cloud.resources():
        if "bucket" in kind:
            lists.append(aws("s3").get_bucket_tagging(Bucket=name)["TagSet"])
        elif "profile" in kind:
            lists.append(iam.list_instance_profile_tags(InstanceProfileName=name)["Tags"])
        elif "role" in kind:
            lists.append(iam.list_role_tags(RoleName=name)["Tags"])
        elif kind == "hosted-zone":
            tagged = aws("route53").list_tags_for_resource(ResourceType="hostedzone", ResourceId=name)
            lists.append(tagged["ResourceTagSet"]["Tags"])
        elif kind == "log-group":
            tags = aws("logs").list_tags_for_resource(resourceArn=f"arn:aws:logs:{REGION}:123456789012:{kind}:{name}")
            lists.append([{"Key": key, "Value": value} for key, value in tags["tags"].items()])
        elif kind in ("alarm", "dashboard"):
            arn = f"{REGION}:123456789012:alarm:{name}" if kind == "alarm" else f":123456789012:dashboard/{name}"
            lists.append(aws("cloudwatch").list_tags_for_resource(ResourceARN=f"arn:aws:cloudwatch:{arn}")["Tags"])
    assert len(lists) == len(cloud.resources())
    mine = lambda tag: not tag["Key"].startswith(("neap:", "aws:")) and not tag["Value"].startswith("test ")  # noqa: E731
    assert all("Name" in [tag["Key"] for tag in each] for each in lists)
    return collections.Counter(" ".join(sorted(f"{t['Key']}={t['Value']}" for t in each if mine(t))) for each in lists)


def launch_as_the_controller_would(cloud, ec2, **tags):
    marks = {key: value for key, value in cloud.instances("head")[0]["tags"].items() if key != "neap:digest"} | tags
    tagged = [
        {"ResourceType": kind, "Tags": [{"Key": key, "Value": value} for key, value in (marks | name).items()]}
        for kind in ("instance", "volume", "network-interface")
        for name in [{"neap:name": "q/c" if kind == "instance" else "part"}]
    ]
    image = cloud.instances("head")[0]["image"]
    ec2.run_instances(
        ImageId=image, InstanceType="c5.large", SubnetId=SUBNETS[0], MinCount=2, MaxCount=2, TagSpecifications=tagged
    )


def test_tags_change_on_everything_and_replace_nothing(paper_cloud, aws):
    cloud = paper_cloud

    def file(everywhere, on_nodes):
        listed = lambda tags: [{"Key": key, "Value": value} for key, value in tags.items()]  # noqa: E731
        return cloud.prepare(
            aws_file(resources(0, 4, Tags=listed(on_nodes)), HeadNode=WHOLE["HeadNode"], Tags=listed(everywhere))
        )

    up(cloud, file({"team": "a", "old": "1", "Name": "mine"}, {"nodes": "1"}))
    launch_as_the_controller_would(cloud, aws("ec2"), nodes="1")
    before = cloud.resources()
    for everywhere, on_nodes, expected in [
        ({"team": "b", "new": "1"}, {"team": "own"}, {"new=1 team=b": len(before) - 6, "new=1 team=own": 6}),
        ({"new": "1"}, {}, {"new=1": len(before)}),
    ]:
        steps = up(cloud, file(everywhere, on_nodes))["steps"]
        assert {step["action"] for step in steps} == {"update"} and cloud.resources() == before
        assert tags_by_resource(cloud, aws) == expected
        assert cloud.operator.ask("plan", "test.yaml")["steps"] == []


def test_only_a_new_type_or_image_replaces_the_head(paper_cloud):
    cloud = paper_cloud
    up(cloud, cloud.prepare(aws_file()))
    (first,) = cloud.instances("head")
    up(cloud, cloud.prepare(aws_file(resources(0, 9), HeadNode={"Ssh": {"AllowedIps": "192.0.2.0/24"}})))
    assert [each["id"] for each in cloud.instances("head")] == [first["id"]]
    image = "ami-0123456789abcdef0"
    up(cloud, cloud.prepare(aws_file(HeadNode={"InstanceType": "c5.xlarge", "Image": {"CustomAmi": image}})))
    (head,) = cloud.instances("head")
    assert (head["type"], head["image"], head["private_address"]) == ("c5.xlarge", image, first["private_address"])


@pytest.mark.parametrize(
    ("file", "code"),
    [
        (aws_file(HeadNode={"Ssh": {"KeyName": "absent"}}), "not_found"),
        (aws_file({"Networking": {"SubnetIds": ["subnet-0000000000000000a"]}}), "not_found"),
        (aws_file(Tags=[{"Key": "team", "Value": "R&D"}]), "bad_value"),
        (aws_file(HeadNode={"LocalStorage": {"RootVolume": {"Size": 8}}}), "bad_value"),
        (aws_file(Iam={"PermissionsBoundary": "arn:aws:iam:123456789012:policy/site"}), "bad_value"),
        (aws_file(Image={"Os": "rocky9"}), "no_image"),
        (aws_file(HeadNode={"Dcv": {"Enabled": True}}), "unsupported"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_made(paper_cloud, file, code):
    cloud = paper_cloud
    cloud.prepare(aws_file())
    finding = up(cloud, cloud.operator.write("test.yaml", file), status=1)["findings"][-1]
    assert (finding["code"], cloud.calls(mutates=True)) == (code, []) and finding["fix"]


def test_check_calls_nothing_and_missing_credentials_are_explained(paper_cloud):
    cloud = paper_cloud
    assert cloud.operator.ask("check", cloud.prepare(WHOLE))["findings"] == []
    del cloud.operator.environment["AWS_ACCESS_KEY_ID"], cloud.operator.environment["AWS_SECRET_ACCESS_KEY"]
    assert up(cloud, status=1)["findings"][0]["code"] == "no_credentials"
    assert cloud.calls() == []
