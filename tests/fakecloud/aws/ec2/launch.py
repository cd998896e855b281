"""A launch into one pool, for RunInstances and fleets: check it, see how many fit, make them."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass

from ...faults import Fault
from .. import lifecycle
from ..call import Call
from ..errors import ApiError
from ..policy import Context
from ..records import (
    Group,
    Image,
    Instance,
    Interface,
    KeyPair,
    Profile,
    Resource,
    Subnet,
    Tags,
    Template,
    Volume,
)
from ..shapes import Params
from ..tagging import merge_tags
from ..world import new_id
from . import volumes
from .capacity import reserved_room, used_by_launch
from .common import TAG_SPECIFICATION, authorize, authorize_new, conflict, find, invalid, missing, tags_by_kind
from .instance_types import INSTANCE_TYPES, InstanceType
from .interfaces import check_address, groups_of, make_interface, no_free_addresses

LAUNCH_DATA = f"""
    ImageId InstanceType KeyName UserData SecurityGroupId[] EbsOptimized? {TAG_SPECIFICATION}
    IamInstanceProfile{{Arn Name}} Monitoring{{Enabled?}} Placement{{AvailabilityZone GroupName Tenancy=default}}
    InstanceInitiatedShutdownBehavior=stop|terminate DisableApiTermination?
    CpuOptions{{CoreCount# ThreadsPerCore#}} CreditSpecification{{CpuCredits!=standard|unlimited}}
    CapacityReservationSpecification{{
        CapacityReservationPreference=open|none
        CapacityReservationTarget{{CapacityReservationId CapacityReservationResourceGroupArn}}
    }}
    BlockDeviceMapping[{{DeviceName! VirtualName Ebs{{VolumeSize# DeleteOnTermination? {volumes.OPTIONS}}}}}]
    NetworkInterface[{{
        DeviceIndex!# NetworkCardIndex# NetworkInterfaceId SubnetId SecurityGroupId[] PrivateIpAddress Description
        AssociatePublicIpAddress? DeleteOnTermination? InterfaceType=interface|efa|efa-only
    }}]
    MetadataOptions{{
        HttpTokens=optional|required HttpPutResponseHopLimit# HttpEndpoint=enabled|disabled
        InstanceMetadataTags=enabled|disabled
    }}
    InstanceMarketOptions{{
        MarketType!=spot|capacity-block
        SpotOptions{{MaxPrice SpotInstanceType=one-time InstanceInterruptionBehavior=terminate}}
    }}
"""
TAGGABLE = ("instance", "volume", "network-interface", "spot-instances-request")
USER_DATA_LIMIT = 16384


def decode_user_data(data: Params) -> bytes:
    try:
        decoded = base64.b64decode(data.get("UserData", ""), validate=True)
    except ValueError:
        raise ApiError("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None
    if len(decoded) > USER_DATA_LIMIT:
        raise ApiError("InvalidUserData.Malformed", f"User data is limited to {USER_DATA_LIMIT} bytes.")
    return decoded


@dataclass(frozen=True)
class Port:
    """An interface that each instance is to have."""

    params: Params
    subnet: Subnet
    groups: list[Group]
    existing: Interface | None

    @property
    def takes_address(self) -> bool:
        return not self.existing and self.params.get("InterfaceType") != "efa-only"


class Launch:
    """Constructing one checks the request and the caller's right to it, and changes nothing."""

    def __init__(self, call: Call, request: Params, template: Template | None = None, version: int = 0) -> None:
        inherited = template.versions[version - 1][0] if template else {}
        self._call = call
        self._data = data = {**inherited, **request}
        self._tags = tags_by_kind(inherited, *TAGGABLE)
        for kind, tags in tags_by_kind(request, *TAGGABLE).items():
            self._tags[kind] = merge_tags("ec2", self._tags.get(kind, {}), tags)
        self._origin: Tags = {}
        if template:
            self._origin = {"aws:ec2launchtemplate:id": template.id, "aws:ec2launchtemplate:version": str(version)}
        if "ImageId" not in data:
            raise missing("ImageId")
        self._image = find(call, Image, data["ImageId"])
        if self._image.state != "available":
            raise ApiError("InvalidAMIID.Unavailable", f"The image id '[{self._image.id}]' is not available")
        self.market = (data.get("InstanceMarketOptions") or {}).get("MarketType", "on-demand")
        self.shape = self._check_shape()
        self._ports = self._check_ports()
        self.subnet = self._ports[0].subnet
        self._disks = self._check_disks()
        self._user_data = decode_user_data(data)
        self._profile = self._check_profile()
        self._check_placement_and_tags()
        self._authorize(template)

    def _check_shape(self) -> InstanceType:
        name, image = self._data.get("InstanceType", ""), self._image
        if not (shape := INSTANCE_TYPES.get(name)):
            raise invalid(f"Invalid value '{name}' for InstanceType.")
        if shape.architecture != image.architecture:
            raise invalid(
                f"The architecture '{shape.architecture}' of the specified instance type does not match "
                f"the architecture '{image.architecture}' of the specified AMI."
            )
        if cpus := self._data.get("CpuOptions"):
            if name.startswith("t2.") or name.endswith(".metal"):
                raise ApiError("UnsupportedOperation", f"The {name} instance type does not support CpuOptions.")
            cores = shape.vcpus // shape.threads_per_core
            if not (
                1 <= cpus.get("CoreCount", 0) <= cores and 1 <= cpus.get("ThreadsPerCore", 0) <= shape.threads_per_core
            ):
                raise invalid(f"CpuOptions needs a CoreCount and a ThreadsPerCore that {name} has")
        return shape

    def _check_ports(self) -> list[Port]:
        data = self._data
        loose = {name: data[name] for name in ("SubnetId", "SecurityGroupId", "PrivateIpAddress") if name in data}
        if loose and "NetworkInterface" in data:
            raise conflict(f"Network interfaces and an instance-level {min(loose)} may not be specified together")
        given = data.get("NetworkInterface") or [{"DeviceIndex": 0, **loose}]
        slots = {(one.get("NetworkCardIndex", 0), one["DeviceIndex"]): one for one in given}
        if len(slots) != len(given) or min(slots) != (0, 0) or max(slots)[0] >= self.shape.network_cards:
            raise invalid("Each interface needs its own index on a card that exists, and one must be device 0")
        if len(given) > 1 and any(one.get("AssociatePublicIpAddress") for one in given):
            raise conflict("The associatePublicIPAddress parameter cannot be specified with multiple interfaces.")
        efa_cards = [card for (card, _), one in slots.items() if one.get("InterfaceType", "").startswith("efa")]
        if len(set(efa_cards)) != len(efa_cards) or slots[0, 0].get("InterfaceType") == "efa-only":
            raise invalid("A network card takes one EFA, and the primary interface cannot be EFA-only")
        ports = [self._check_port(slots[slot]) for slot in sorted(slots)]
        if len({port.subnet.zone for port in ports}) > 1:
            raise invalid("All network interfaces must be in one availability zone")
        return ports

    def _check_port(self, params: Params) -> Port:
        call = self._call
        if params.get("InterfaceType", "").startswith("efa") and not self.shape.efa:
            raise ApiError("UnsupportedOperation", f"EFA interfaces are not supported on {self.shape.name}")
        if "NetworkInterfaceId" in params:
            extra = params.keys() & {"SubnetId", "SecurityGroupId", "PrivateIpAddress", "AssociatePublicIpAddress"}
            if extra or params.get("DeleteOnTermination"):
                name = min(extra, default="DeleteOnTermination")
                raise conflict(f"A network interface may not specify both a network interface ID and {name}")
            existing = find(call, Interface, params["NetworkInterfaceId"])
            if existing.instance:
                raise ApiError("InvalidNetworkInterface.InUse", f"Interface: [{existing.id}] in use.")
            return Port(params, existing.subnet, existing.groups, existing)
        if not (subnet_id := params.get("SubnetId", call.region.vpc.default_subnet)):
            raise ApiError("VPCIdNotSpecified", "No default VPC for this user")
        subnet = find(call, Subnet, subnet_id)
        if "PrivateIpAddress" in params:
            check_address(call, subnet, params["PrivateIpAddress"])
        return Port(params, subnet, groups_of(call, params), None)

    def _check_disks(self) -> dict[str, Params]:
        image = self._image
        root = {"Size": image.size, "VolumeType": "gp3"}
        mappings = self._data.get("BlockDeviceMapping", [])
        if len({mapping["DeviceName"] for mapping in mappings}) != len(mappings):
            raise ApiError("InvalidBlockDeviceMapping", "A device is used in more than one block-device mapping")
        disks: dict[str, Params] = {image.root_device: root}
        for mapping in mappings:
            if "Ebs" in mapping:
                options = {name.replace("VolumeSize", "Size"): value for name, value in mapping["Ebs"].items()}
                disks[mapping["DeviceName"]] = {**disks.get(mapping["DeviceName"], {}), **options}
        if (size := disks[image.root_device]["Size"]) < image.size:
            message = f"Volume of size {size}GB is smaller than the image's snapshot, expect size >= {image.size}GB"
            raise ApiError("InvalidBlockDeviceMapping", message)
        return {device: volumes.checked_options(self._call, options) for device, options in disks.items()}

    def _check_profile(self) -> Profile | None:
        if not (named := self._data.get("IamInstanceProfile")):
            return None
        if len(named) > 1:
            raise conflict("The parameters iamInstanceProfile.name and iamInstanceProfile.arn cannot be combined")
        ((form, text),) = named.items()
        world = self._call.world
        profile = world.profiles.get((text.rpartition("/")[2] if form == "Arn" else text).lower())
        if (
            not profile
            or (form == "Arn" and profile.arn != text)
            or not all(world.core.visible(birth, iam=True) for birth in (profile.birth, profile.role_added))
        ):
            raise invalid(
                f"Value ({text}) for parameter iamInstanceProfile.{form.lower()} is invalid. "
                f"Invalid IAM Instance Profile {'ARN' if form == 'Arn' else 'name'}"
            )
        if not profile.role:
            raise invalid(f'IAM Instance Profile "{profile.arn}" has no associated IAM Roles')
        return profile

    def _check_placement_and_tags(self) -> None:
        zone = self._data.get("Placement", {}).get("AvailabilityZone", self.subnet.zone)
        if zone != self.subnet.zone:
            raise invalid(f"Subnet '{self.subnet.id}' is in the availability zone {self.subnet.zone}, not {zone}")
        if self._data.get("MetadataOptions", {}).get("InstanceMetadataTags") == "enabled":
            for key in self._tags.get("instance", {}):
                if "/" in key or " " in key:
                    raise invalid(f"'{key}' is not a valid tag key when tags are exposed in instance metadata")
        if "spot-instances-request" in self._tags and self.market != "spot":
            raise invalid("Only a Spot launch can tag spot-instances-request")
        if "network-interface" in self._tags and all(port.existing for port in self._ports):
            raise invalid("You cannot specify tags for network interfaces if there are no network interfaces created")

    def _authorize(self, template: Template | None) -> None:
        call, data = self._call, self._data
        used: list[Resource] = [self._image]
        for port in self._ports:
            used += [port.subnet, *port.groups, *([port.existing] if port.existing else [])]
        if "KeyName" in data:
            used.append(find(call, KeyPair, data["KeyName"]))
        used += used_by_launch(call, data, self.subnet, self.market)
        context: Context = {"ec2:Region": call.region.name}
        if template:
            used.append(template)
            context["ec2:LaunchTemplate"] = call.arn("ec2", f"launch-template/{template.id}")
        made = {"instance", "volume", *self._tags}
        if not all(port.existing for port in self._ports):
            made.add("network-interface")
        for kind in sorted(made):
            extra: Context = {"ec2:InstanceType": self.shape.name} if kind == "instance" else {}
            authorize_new(call, "RunInstances", kind, self._tags.get(kind, {}), {**context, **extra})
            if call.action == "CreateFleet":
                authorize_new(call, "CreateFleet", kind, self._tags.get(kind, {}), {**context, **extra})
        for action in sorted({"RunInstances", call.action}):
            authorize(call, action, used, context)
        if self._profile and self._profile.role:
            call.authorize("iam:PassRole", self._profile.role.arn, {"iam:PassedToService": "ec2.amazonaws.com"})

    @property
    def shortages(self) -> list[Fault]:
        return self._call.world.core.faults.shortages(
            self._call.entry, self.shape.name, self.subnet.id, self.subnet.zone, self.market
        )

    def room(self, wanted: int, ahead: int = 0) -> tuple[int, ApiError | None]:
        """How many of `wanted` fit, and why no more, once `ahead` others have taken their addresses."""
        if wanted > 1 and any(port.existing or "PrivateIpAddress" in port.params for port in self._ports):
            raise conflict("Only one instance can be launched with a given interface or private address")
        if self.market == "spot" and (error := self._spot_refusal()):
            return 0, error
        fits, why = reserved_room(self._call, self._data, wanted)
        for subnet in {port.subnet for port in self._ports}:
            each = sum(port.subnet is subnet and port.takes_address for port in self._ports)
            free = len(self._call.world.free_addresses(subnet.network, (ahead + fits) * each))
            if free < (ahead + fits) * each:
                fits, why = max(0, free // each - ahead), no_free_addresses(subnet)
        for fault in self.shortages:
            if fault.capacity < fits:
                fits, why = fault.capacity, shortage_error(fault, self.shape.name, self.subnet)
        return fits, why

    def _spot_refusal(self) -> ApiError | None:
        if self.shape.name.startswith("hpc"):
            return ApiError("Unsupported", f"{self.shape.name} is not offered as a Spot Instance")
        text = self._data["InstanceMarketOptions"].get("SpotOptions", {}).get("MaxPrice", "inf")
        try:
            too_low = float(text) < self.shape.spot_price
        except ValueError:
            raise invalid(f"Invalid value '{text}' for MaxPrice") from None
        message = f"Your Spot request price of {text} is lower than the required price of {self.shape.spot_price:.4f}."
        return ApiError("SpotMaxPriceTooLow", message) if too_low else None

    def refused(self, wanted: int) -> None:
        """Count a refusal against the shortages that caused it."""
        for fault in self.shortages:
            if fault.capacity < wanted:
                fault.spend()

    def make(self, count: int, client_token: str, origin: Tags | None = None) -> list[Instance]:
        """`count` must fit."""
        call, world, reservation = self._call, self._call.world, new_id("r")
        for fault in self.shortages:
            fault.capacity -= count
        named = {port.params.get("PrivateIpAddress") for port in self._ports}
        free = {
            subnet: (a for a in world.free_addresses(subnet.network, count * len(self._ports)) if a not in named)
            for subnet in {port.subnet for port in self._ports}
        }
        made = []
        for index in range(count):
            instance = Instance(
                id=new_id("i"),
                birth=world.core.birth(),
                tags={**self._tags.get("instance", {}), **self._origin, **(origin or {})},
                region=call.region.name,
                type=self.shape.name,
                image=self._image,
                subnet=self.subnet,
                market=self.market,
                reservation=reservation,
                launch_index=index,
                client_token=client_token,
                profile=self._profile,
                user_data=self._user_data,
                options=self._data,
                started=world.core.now(),
            )
            for port in self._ports:
                self._plug(instance, port, free[port.subnet])
            lifecycle.start(world, call.region.add(instance))
            for device, options in self._disks.items():
                tags = dict(self._tags.get("volume", {}))
                volume = Volume(
                    id=new_id("vol"), birth=world.core.birth(), tags=tags, zone=self.subnet.zone, options=options
                )
                volume.delete_on_termination = options.get("DeleteOnTermination", True)
                lifecycle.attach(world, call.region.add(volume), instance, device)
            made.append(instance)
        return made

    def _plug(self, instance: Instance, port: Port, free: Iterator[str]) -> None:
        if not (interface := port.existing):
            address = (port.params.get("PrivateIpAddress") or next(free)) if port.takes_address else ""
            tags = self._tags.get("network-interface", {})
            interface = make_interface(self._call, port.subnet, address, port.groups, tags, port.params)
        interface.instance, interface.attachment_id = instance, new_id("eni-attach")
        interface.device_index, interface.card_index = (
            port.params["DeviceIndex"],
            port.params.get("NetworkCardIndex", 0),
        )
        interface.delete_on_termination = port.params.get("DeleteOnTermination", not port.existing)
        instance.interfaces.append(interface)


def shortage_error(fault: Fault, instance_type: str, subnet: Subnet) -> ApiError:
    usual = "InsufficientInstanceCapacity"
    message = f"We currently do not have sufficient {instance_type} capacity in the Availability Zone {subnet.zone}."
    code = fault.code or usual
    return ApiError(code, fault.message or message, fault.status or (500 if code == usual else 400))
