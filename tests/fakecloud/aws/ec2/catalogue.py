"""What a cluster uses but does not make: subnets, images, instance types and key pairs."""

import hashlib

from ..call import Call
from ..errors import ApiError
from ..markup import View
from ..records import ACCOUNT, Image, KeyPair, Subnet
from ..shapes import Params
from .common import FILTERED, PAGED, SERVICE, Filters, find, listing, paged, select, tag_set, visible
from .instance_types import INSTANCE_TYPES, InstanceType


@SERVICE.action("DescribeSubnets", f"SubnetId[] {PAGED}")
def describe_subnets(call: Call, params: Params) -> View:
    filters: Filters[Subnet] = {
        "availability-zone": lambda subnet: subnet.zone,
        "cidr-block": lambda subnet: str(subnet.network),
        "state": lambda _: "available",
        "subnet-id": lambda subnet: subnet.id,
        "vpc-id": lambda subnet: call.region.vpc_of(subnet).id,
    }
    page, token = listing(call, params, Subnet, "SubnetId", filters)
    views = [
        {
            "subnetId": subnet.id,
            "subnetArn": call.arn("ec2", f"subnet/{subnet.id}"),
            "state": "available",
            "ownerId": ACCOUNT,
            "vpcId": call.region.vpc_of(subnet).id,
            "cidrBlock": str(subnet.network),
            "availableIpAddressCount": len(call.world.free_addresses(subnet.network)),
            "availabilityZone": subnet.zone,
            "defaultForAz": False,
            "mapPublicIpOnLaunch": call.world.maps_public_address(subnet),
            "tagSet": tag_set(subnet.tags),
        }
        for subnet in page
    ]
    return {"subnetSet": views, "nextToken": token}


IMAGE_FILTERS: Filters[Image] = {
    "architecture": lambda image: image.architecture,
    "image-id": lambda image: image.id,
    "is-public": lambda image: str(image.owner != ACCOUNT).lower(),
    "name": lambda image: image.name,
    "owner-alias": lambda image: image.alias,
    "owner-id": lambda image: image.owner,
    "state": lambda image: image.state,
}


@SERVICE.action("DescribeImages", f"ImageId[] Owner[] IncludeDeprecated? {PAGED}")
def describe_images(call: Call, params: Params) -> View:
    owners = {ACCOUNT if owner == "self" else owner for owner in params.get("Owner", [])}

    def owned(image: Image) -> bool:
        return not owners or bool(owners & {image.owner, image.alias})

    among = [i for i in visible(call, Image) if owned(i) and (params.get("IncludeDeprecated") or not i.deprecated)]
    page, token = listing(call, params, Image, "ImageId", IMAGE_FILTERS, among)
    return {"imagesSet": [_image_view(image) for image in page if owned(image)], "nextToken": token}


def _image_view(image: Image) -> View:
    disk = {
        "snapshotId": image.snapshot_id,
        "volumeSize": image.size,
        "volumeType": "gp3",
        "encrypted": image.encrypted,
    }
    return {
        "imageId": image.id,
        "imageState": image.state,
        "imageOwnerId": image.owner,
        "imageOwnerAlias": image.alias,
        "creationDate": image.date,
        "deprecationTime": "2025-12-01T00:00:00.000Z" if image.deprecated else None,
        "isPublic": image.owner != ACCOUNT,
        "architecture": image.architecture,
        "imageType": "machine",
        "name": image.name,
        "description": image.description,
        "rootDeviceType": "ebs",
        "rootDeviceName": image.root_device,
        "blockDeviceMapping": [{"deviceName": image.root_device, "ebs": {**disk, "deleteOnTermination": True}}],
        "virtualizationType": "hvm",
        "enaSupport": True,
        "tagSet": tag_set(image.tags),
    }


@SERVICE.action("DescribeInstanceTypes", f"InstanceType[] {PAGED}")
def describe_instance_types(call: Call, params: Params) -> View:
    names = list(dict.fromkeys(params.get("InstanceType", INSTANCE_TYPES)))
    if unknown := [name for name in names if name not in INSTANCE_TYPES]:
        message = f"The following supplied instance types do not exist: [{', '.join(unknown)}]"
        raise ApiError("InvalidInstanceType", message)
    if len(params.get("InstanceType", [])) > 100:
        raise ApiError("InvalidParameterValue", "At most 100 instance types can be named")
    filters: Filters[InstanceType] = {
        "instance-type": lambda shape: shape.name,
        "processor-info.supported-architecture": lambda shape: shape.architecture,
    }
    found = select(call, params, [INSTANCE_TYPES[name] for name in names], filters)
    page, token = paged(call, {"MaxResults": 100, **params}, found, lambda shape: shape.name, most=100)
    return {"instanceTypeSet": [_type_view(shape) for shape in page], "nextToken": token}


def _type_view(shape: InstanceType) -> View:
    gpu = {
        "name": shape.gpu_name,
        "manufacturer": "NVIDIA",
        "count": shape.gpus,
        "memoryInfo": {"sizeInMiB": shape.gpu_memory_mib},
    }
    adjustable = not shape.name.startswith("t2.") and not shape.name.endswith(".metal")
    return {
        "instanceType": shape.name,
        "supportedUsageClasses": ["on-demand"] if shape.name.startswith("hpc") else ["on-demand", "spot"],
        "bareMetal": shape.name.endswith(".metal"),
        "processorInfo": {"supportedArchitectures": _architectures(shape)},
        "vCpuInfo": {
            "defaultVCpus": shape.vcpus,
            "defaultCores": shape.vcpus // shape.threads_per_core,
            "defaultThreadsPerCore": shape.threads_per_core,
            "validThreadsPerCore": list(range(1, shape.threads_per_core + 1)) if adjustable else None,
        },
        "memoryInfo": {"sizeInMiB": shape.memory_mib},
        "networkInfo": {
            "maximumNetworkCards": shape.network_cards,
            "networkCards": [
                {"networkCardIndex": n, "maximumNetworkInterfaces": 2} for n in range(shape.network_cards)
            ],
            "efaSupported": shape.efa,
            "efaInfo": {"maximumEfaInterfaces": shape.network_cards} if shape.efa else None,
        },
        "gpuInfo": {"gpus": [gpu], "totalGpuMemoryInMiB": shape.gpus * shape.gpu_memory_mib} if shape.gpus else None,
    }


def _architectures(shape: InstanceType) -> list[str]:
    # The small t2 sizes list a 32-bit architecture first.
    return ["i386", "x86_64"] if shape.name.startswith("t2.") and shape.memory_mib <= 4096 else [shape.architecture]


@SERVICE.action("DescribeKeyPairs", f"KeyName[] IncludePublicKey? {FILTERED}")
def describe_key_pairs(call: Call, params: Params) -> View:
    filters: Filters[KeyPair] = {"key-name": lambda key: key.id, "key-pair-id": lambda key: key.pair_id}
    named = [find(call, KeyPair, name) for name in params.get("KeyName", [])]
    views = [
        {
            "keyPairId": key.pair_id,
            "keyName": key.id,
            "keyFingerprint": hashlib.md5(call.world.public_key(key.id).encode()).digest().hex(":"),
            "publicKey": call.world.public_key(key.id) if params.get("IncludePublicKey") else None,
        }
        for key in select(call, params, named or visible(call, KeyPair), filters)
    ]
    return {"keySet": views}
