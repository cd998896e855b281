"""Makes exist what a ParallelCluster file names."""

import json
import re
from collections.abc import Iterator
from ipaddress import IPv4Address
from typing import Any

from ..backend import PRIVATE_NETWORK
from ..core import ASSUMED
from .ec2.instance_types import INSTANCE_TYPES
from .image_builder import BuiltImage, Component
from .managed import NOTHING, SSM_AGENT_ACTIONS
from .policy import allowing
from .records import (
    Address,
    Bucket,
    Group,
    Image,
    KeyPair,
    PlacementGroup,
    Profile,
    Role,
    Rule,
    Snapshot,
    Subnet,
    Volume,
)
from .s3.objects import stored
from .secrets import assume_secret
from .services.assume import assume_services
from .storage.assume import assume_storage
from .world import Region, World, new_iam_id, new_id

Setting = tuple[tuple[str, ...], str]  # the keys that lead to a value, and the value
EMPTY_SCRIPT = b"#!/bin/sh\nexit 0\n"
DEFAULT_SUBNET = "subnet-0defa017defa017de"
SUBNET_BLOCKS = list(PRIVATE_NETWORK.subnets(new_prefix=20))
HEADS_OTHER_RIGHTS = ("elasticloadbalancing:*", "logs:*", "resource-groups:ListGroupResources", "route53:*")
EC2_TRUST = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}],
}


def assume(world: World, document: Any, region: str | None = None) -> None:
    """In `region`, else in the file's own, else in every region. What exists already is left alone."""
    settings = sorted(_walk(document, ()), key=lambda setting: setting[0][:1] != ("HeadNode",))
    region = region or _first(settings, "Region")
    if needs_default_vpc := bool(
        _first(settings, "Build", "ParentImage") and not _first(settings, "Build", "SubnetId")
    ):
        settings.append((("Build", "SubnetId"), DEFAULT_SUBNET))

    def furnish(place: Region) -> None:
        _assume_regional(world, place, settings)
        if needs_default_vpc:
            place.vpc.default_subnet = DEFAULT_SUBNET
        assume_storage(world, place, document)
        assume_services(world, place, document)

    if region:
        furnish(world.region(region))
    else:
        for existing in [*world.regions.values()] or [world.region("us-east-1")]:
            furnish(existing)
        world.in_every_region.append(furnish)
    _assume_buckets(world, region, settings)
    _assume_identities(world, settings)
    for path, value in settings:
        if path[-1].endswith("SecretArn"):
            assume_secret(world, path[-1], value)


def _walk(node: Any, path: tuple[str, ...]) -> Iterator[Setting]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _walk(value, (*path, key))
    elif isinstance(node, list):
        for value in node:
            yield from _walk(value, path)
    elif path and node not in ("", "~", "null"):
        yield path, node


def _first(settings: list[Setting], *path: str) -> str | None:
    return next((value for keys, value in settings if keys == path), None)


def _assume_regional(world: World, region: Region, settings: list[Setting]) -> None:
    subnets = region.table(Subnet)
    for path, value in settings:
        match path:
            case (*_, "SubnetId" | "SubnetIds") if value not in subnets:
                if (count := len(subnets)) == len(SUBNET_BLOCKS):
                    raise ValueError(f"{region.name} has room for only {count} subnets")
                region.add(Subnet(id=value, zone=region.zones[count % len(region.zones)], network=SUBNET_BLOCKS[count]))
            case (*_, "SecurityGroups" | "AdditionalSecurityGroups" | "SecurityGroupIds" as key):
                group = region.table(Group).get(value) or region.add(Group(id=value, name=value, description="assumed"))
                # Additional groups admit nothing, so that they cannot hide a rule missing from the cluster's own.
                if key == "SecurityGroups":
                    group.rules[Rule("-1", None, None, str(PRIVATE_NETWORK))] = None
                    group.rules[Rule("tcp", 22, 22, "0.0.0.0/0")] = None
            case (*_, "Ssh", "KeyName") if value not in region.table(KeyPair):
                region.add(KeyPair(id=value, pair_id=new_id("key")))
            case ("Build", "ParentImage") if value.startswith("arn:"):
                region.add(BuiltImage(id=value, ami=region.add(_image(new_id("ami"), settings)).id))
            case ("Build", "Components", "Value") if value.startswith("arn:") and value not in region.table(Component):
                region.add(Component(id=value))
            case (*_, "CustomAmi" | "ParentImage") if value not in region.table(Image):
                region.add(_image(value, settings))
            case (*_, "ElasticIp") if re.fullmatch(r"eipalloc-\w+|[0-9.]+", value):
                _assume_address(world, region, value)
            case (*_, "PlacementGroup", "Id" | "Name"):
                if all(value not in (known.id, known.name) for known in region.table(PlacementGroup).values()):
                    is_id = re.fullmatch("pg-[0-9a-f]{17}", value)
                    region.add(
                        PlacementGroup(id=value, name=f"of-{value}")
                        if is_id
                        else PlacementGroup(id=new_id("pg"), name=value)
                    )
            case (*_, "EbsSettings", "SnapshotId") if value not in region.table(Snapshot):
                region.add(Snapshot(id=value))
            case (*_, "EbsSettings", "VolumeId") if value not in region.table(Volume):
                head = subnets.get(_first(settings, "HeadNode", "Networking", "SubnetId") or "")
                zone = head.zone if head else region.zones[0]
                region.add(Volume(id=value, zone=zone, options={"Size": 35, "VolumeType": "gp3"}))


def _image(image_id: str, settings: list[Setting]) -> Image:
    system = _first(settings, "Image", "Os") or "linux"
    head = INSTANCE_TYPES.get(
        _first(settings, "HeadNode", "InstanceType") or _first(settings, "Build", "InstanceType") or ""
    )
    return Image(
        id=image_id,
        name=f"custom-{system}-{image_id}",
        architecture=head.architecture if head else "x86_64",
        root_device="/dev/xvda" if system.startswith("alinux") else "/dev/sda1",
        size=35,
    )


def _assume_address(world: World, region: Region, value: str) -> None:
    if any(value in (known.id, known.address) for known in region.table(Address).values()):
        return
    if value.startswith("eipalloc-"):
        region.add(Address(id=value, address=world.take_public_address(None)))
    else:
        region.add(Address(id=new_id("eipalloc"), address=str(IPv4Address(value))))
        world.addresses.setdefault(value, None)


def _assume_buckets(world: World, region: str | None, settings: list[Setting]) -> None:
    for path, value in settings:
        is_url = value.startswith("s3://")
        name, _, key = value.removeprefix("s3://").partition("/")
        if (is_url or path[-1] in ("BucketName", "CustomS3Bucket")) and "*" not in name:
            bucket = world.buckets.setdefault(name, Bucket(id=name, region=region))
            if key and (path[-1] == "Script" or path[:2] == ("Build", "Components")):
                bucket.objects.setdefault(key, stored(EMPTY_SCRIPT, ASSUMED.date, {}))


def _assume_identities(world: World, settings: list[Setting]) -> None:
    scripts = [value[5:] for path, value in settings if path[-1] == "Script" and value.startswith("s3://")]
    for path, arn in settings:
        if not (parts := re.fullmatch(r"(arn:[\w-]+:iam::\w*:)[\w-]+(/|/.+/)([^/]+)", arn)):
            continue
        prefix, folder, name = parts.groups()
        if path[-1] == "Policy" and world.policy(arn) is None:
            world.policies[arn] = NOTHING
        elif path[-1] == "PermissionsBoundary":
            world.policies[arn] = allowing("*")
        elif path[-1] in ("InstanceRole", "InstanceProfile"):
            role = Role(
                id=name,
                arn=f"{prefix}role{folder}{name}",
                unique_id=new_iam_id("AROA"),
                path=folder,
                trust=json.dumps(EC2_TRUST),
            )
            role = world.roles.setdefault(name.lower(), role)
            # What its owner would have granted: nothing on a bucket that the file does not name.
            role.inline["agent"] = json.dumps(allowing(*SSM_AGENT_ACTIONS))
            if path[0] == "HeadNode":
                role.inline["head"] = json.dumps(allowing("ec2:*", "iam:PassRole", *HEADS_OTHER_RIGHTS))
                role.inline["secrets"] = json.dumps(allowing("secretsmanager:GetSecretValue", "ssm:GetParameter"))
            for script in scripts:
                granted = allowing("s3:GetObject", resource=f"arn:{arn.split(':')[1]}:s3:::{script}")
                role.inline[f"script-{len(role.inline)}"] = json.dumps(granted)
            if path[-1] == "InstanceProfile":
                profile = Profile(id=name, arn=arn, unique_id=new_iam_id("AIPA"), path=folder, role=role)
                world.profiles.setdefault(name.lower(), profile)
