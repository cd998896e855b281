"""fakecloud's EC2."""

import base64
import json

from api_rig import (
    REGION,
    A,
    B,
    allow,
    document,
    refused,
    tagged,
    tags,
    until,
)
from botocore.exceptions import ClientError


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
