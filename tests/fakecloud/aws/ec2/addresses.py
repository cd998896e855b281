"""Elastic IP addresses."""

from .. import lifecycle
from ..call import Call
from ..errors import ApiError
from ..markup import View
from ..records import Address, Instance, Interface
from ..shapes import Params
from ..world import new_id
from .common import (
    FILTERED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    conflict,
    find,
    permit,
    permit_creation,
    select,
    tag_set,
    visible,
)


def _instance_id(address: Address) -> str | None:
    return address.interface.instance.id if address.interface and address.interface.instance else None


FILTERS: Filters[Address] = {
    "allocation-id": lambda address: address.id,
    "association-id": lambda address: address.association_id,
    "domain": lambda _: "vpc",
    "instance-id": _instance_id,
    "network-interface-id": lambda address: address.interface.id if address.interface else None,
    "public-ip": lambda address: address.address,
}


@SERVICE.action("AllocateAddress", f"Domain=vpc {TAG_SPECIFICATION}")
def allocate_address(call: Call, params: Params) -> View:
    tags, world = permit_creation(call, params, Address), call.world
    address = Address(
        id=new_id("eipalloc"), birth=world.core.birth(), tags=tags, address=world.take_public_address(None)
    )
    call.region.add(address)
    return {"publicIp": address.address, "allocationId": address.id, "domain": "vpc"}


@SERVICE.action("DescribeAddresses", f"AllocationId[] PublicIp[] {FILTERED}")
def describe_addresses(call: Call, params: Params) -> View:
    by_address = {address.address: address for address in visible(call, Address)}
    named = [find(call, Address, one) for one in params.get("AllocationId", [])]
    for one in params.get("PublicIp", []):
        if one not in by_address:
            raise ApiError("InvalidAddress.NotFound", f"Address '{one}' not found.")
        named.append(by_address[one])
    views = [
        {
            "publicIp": address.address,
            "allocationId": address.id,
            "domain": "vpc",
            "associationId": address.association_id,
            "instanceId": _instance_id(address),
            "networkInterfaceId": address.interface and address.interface.id,
            "privateIpAddress": address.interface and address.interface.address,
            "tagSet": tag_set(address.tags),
        }
        for address in select(call, params, named or by_address.values(), FILTERS)
    ]
    return {"addressesSet": views}


@SERVICE.action("AssociateAddress", "AllocationId! InstanceId NetworkInterfaceId AllowReassociation?")
def associate_address(call: Call, params: Params) -> View:
    address = find(call, Address, params["AllocationId"])
    if ("InstanceId" in params) == ("NetworkInterfaceId" in params):
        raise conflict("Specify either an instance or a network interface")
    if "InstanceId" in params:
        instance = find(call, Instance, params["InstanceId"])
        permit(call, address, instance)
        if instance.state not in ("running", "stopped") or len(instance.interfaces) != 1:
            raise ApiError("InvalidInstanceID", f"The instance '{instance.id}' is not in a valid state for this.")
        interface = instance.interfaces[0]
    else:
        interface = find(call, Interface, params["NetworkInterfaceId"])
        permit(call, address, interface)
        if interface.instance and interface.instance.state == "pending":
            raise ApiError("IncorrectInstanceState", "The interface's instance is not in a valid state for this.")
    if address.interface is not interface:
        if address.interface:
            # As in AWS, an address is taken from its holder unless the caller forbids it.
            if params.get("AllowReassociation") is False:
                raise ApiError("Resource.AlreadyAssociated", f"resource {address.id} is already associated")
            lifecycle.disassociate(call.world, address.interface)
        lifecycle.disassociate(call.world, interface)
        lifecycle.drop_automatic_address(call.world, interface)
        address.interface, address.association_id, interface.elastic = interface, new_id("eipassoc"), address
        call.world.addresses[address.address] = interface
        lifecycle.republish(call.world, interface.instance)
    return {"associationId": address.association_id}


@SERVICE.action("DisassociateAddress", "AssociationId!")
def disassociate_address(call: Call, params: Params) -> None:
    for address in visible(call, Address):
        if address.interface and address.association_id == params["AssociationId"]:
            permit(call, address, address.interface)
            lifecycle.disassociate(call.world, address.interface)
            return
    raise ApiError("InvalidAssociationID.NotFound", f"The association ID '{params['AssociationId']}' does not exist")


@SERVICE.action("ReleaseAddress", "AllocationId!")
def release_address(call: Call, params: Params) -> None:
    address = find(call, Address, params["AllocationId"])
    permit(call, address)
    if address.interface:
        raise ApiError("InvalidIPAddress.InUse", f"Address {address.address} is in use.")
    call.world.release_address(address.address)
    call.region.remove(address)
