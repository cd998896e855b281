"""Network interfaces."""

from ipaddress import IPv4Address

from .. import lifecycle
from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..metadata import private_name
from ..records import ACCOUNT, Group, Interface, Subnet, Tags
from ..shapes import Params
from ..world import new_id
from .common import (
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    conflict,
    find,
    invalid,
    listing,
    once,
    permit,
    permit_creation,
    tag_set,
)
from .groups import group_set


def groups_of(call: Call, params: Params) -> list[Group]:
    groups = [find(call, Group, one) for one in dict.fromkeys(params.get("SecurityGroupId", []))]
    if len(groups) > 5:
        raise ApiError("SecurityGroupsPerInterfaceLimitExceeded", "An interface can have at most 5 security groups.")
    return groups or [call.region.default_group]


def check_address(call: Call, subnet: Subnet, address: str) -> None:
    try:
        offset = int(IPv4Address(address)) - int(subnet.network.network_address)
    except ValueError:
        offset = -1
    if not 4 <= offset < subnet.network.num_addresses - 1:
        raise invalid(f"Address {address} does not fall within the subnet's usable address range")
    if address in call.world.addresses:
        raise ApiError("InvalidIPAddress.InUse", f"Address {address} is in use.")


def no_free_addresses(subnet: Subnet) -> ApiError:
    return ApiError("InsufficientFreeAddressesInSubnet", f"There are not enough free addresses in subnet '{subnet.id}'")


def make_interface(
    call: Call, subnet: Subnet, address: str, groups: list[Group], tags: Tags, params: Params
) -> Interface:
    interface = Interface(
        id=new_id("eni"),
        birth=call.world.core.birth(),
        tags=dict(tags),
        subnet=subnet,
        address=address,
        groups=groups,
        wants_public=params.get("AssociatePublicIpAddress", call.world.maps_public_address(subnet)),
        description=params.get("Description", ""),
        type=params.get("InterfaceType", "interface"),
    )
    if address:
        call.world.addresses[address] = interface
    return call.region.add(interface)


def interface_summary(call: Call, interface: Interface) -> View:
    """As an instance's description shows it."""
    public, instance = interface.public_address, interface.instance
    association = {"publicIp": public, "ipOwnerId": ACCOUNT if interface.elastic else "amazon"}
    return {
        "networkInterfaceId": interface.id,
        "subnetId": interface.subnet.id,
        "vpcId": call.region.vpc_of(interface.subnet).id,
        "description": interface.description,
        "ownerId": ACCOUNT,
        "status": _status(interface),
        "privateIpAddress": interface.address or None,
        "privateDnsName": private_name(call.region.name, interface.address) if interface.address else None,
        "sourceDestCheck": interface.source_check,
        "groupSet": group_set(interface.groups),
        "attachment": instance
        and {
            "attachmentId": interface.attachment_id,
            "deviceIndex": interface.device_index,
            "networkCardIndex": interface.card_index,
            "status": "attached",
            "attachTime": timestamp(instance.birth.date),
            "deleteOnTermination": interface.delete_on_termination,
        },
        "association": association if public else None,
        "privateIpAddressesSet": [{"privateIpAddress": interface.address, "primary": True}][: bool(interface.address)],
        "interfaceType": interface.type,
    }


def _status(interface: Interface) -> str:
    return "in-use" if interface.instance or interface.serves_storage else "available"


def _view(call: Call, interface: Interface) -> View:
    view = interface_summary(call, interface)
    if interface.instance:
        view["attachment"].update(instanceId=interface.instance.id, instanceOwnerId=ACCOUNT)
    if interface.elastic:
        view["association"].update(allocationId=interface.elastic.id, associationId=interface.elastic.association_id)
    return {**view, "availabilityZone": interface.subnet.zone, "tagSet": tag_set(interface.tags) or []}


@SERVICE.action(
    "CreateNetworkInterface",
    f"SubnetId! Description PrivateIpAddress SecurityGroupId[] InterfaceType=efa ClientToken {TAG_SPECIFICATION}",
)
def create_network_interface(call: Call, params: Params) -> View:
    def make() -> View:
        subnet, groups = find(call, Subnet, params["SubnetId"]), groups_of(call, params)
        tags = permit_creation(call, params, Interface, subnet, *groups)
        address = params.get("PrivateIpAddress") or "".join(call.world.free_addresses(subnet.network, 1))
        if not address:
            raise no_free_addresses(subnet)
        check_address(call, subnet, address)
        return {"networkInterface": _view(call, make_interface(call, subnet, address, groups, tags, params))}

    return once(call, params, make)


@SERVICE.action("DescribeNetworkInterfaces", f"NetworkInterfaceId[] {PAGED}")
def describe_network_interfaces(call: Call, params: Params) -> View:
    filters: Filters[Interface] = {
        "attachment.instance-id": lambda interface: interface.instance.id if interface.instance else None,
        "availability-zone": lambda interface: interface.subnet.zone,
        "description": lambda interface: interface.description,
        "group-id": lambda interface: [group.id for group in interface.groups],
        "network-interface-id": lambda interface: interface.id,
        "private-ip-address": lambda interface: interface.address,
        "status": _status,
        "subnet-id": lambda interface: interface.subnet.id,
        "vpc-id": lambda interface: call.region.vpc_of(interface.subnet).id,
    }
    page, token = listing(call, params, Interface, "NetworkInterfaceId", filters)
    return {"networkInterfaceSet": [_view(call, interface) for interface in page], "nextToken": token}


@SERVICE.action("DeleteNetworkInterface", "NetworkInterfaceId!")
def delete_network_interface(call: Call, params: Params) -> None:
    interface = find(call, Interface, params["NetworkInterfaceId"])
    permit(call, interface)
    if _status(interface) == "in-use":
        raise ApiError("InvalidNetworkInterface.InUse", f"Network interface '{interface.id}' is currently in use.")
    lifecycle.delete_interface(call.world, call.region, interface)


@SERVICE.action(
    "ModifyNetworkInterfaceAttribute",
    "NetworkInterfaceId! Description{Value!} SourceDestCheck{Value!?} SecurityGroupId[] AssociatePublicIpAddress? "
    "Attachment{AttachmentId! DeleteOnTermination!?}",
)
def modify_network_interface_attribute(call: Call, params: Params) -> None:
    interface = find(call, Interface, params["NetworkInterfaceId"])
    groups = groups_of(call, params) if "SecurityGroupId" in params else []
    permit(call, interface, *groups)
    if len(params) != 2:
        raise conflict("Exactly one attribute can be modified at a time")
    if groups:
        interface.groups = groups
    elif "Description" in params:
        interface.description = params["Description"]["Value"]
    elif "SourceDestCheck" in params:
        interface.source_check = params["SourceDestCheck"]["Value"]
    elif "Attachment" in params:
        if not interface.instance or interface.attachment_id != params["Attachment"]["AttachmentId"]:
            raise ApiError("InvalidAttachmentID.NotFound", "The interface has no such attachment")
        interface.delete_on_termination = params["Attachment"]["DeleteOnTermination"]
    else:
        interface.wants_public = params["AssociatePublicIpAddress"]
        if not interface.wants_public:
            lifecycle.drop_automatic_address(call.world, interface)
        lifecycle.assign_automatic_address(call.world, interface)
        lifecycle.republish(call.world, interface.instance)
