"""Instances: run, describe, stop, start and end them."""

import base64
from collections.abc import Callable

from .. import lifecycle
from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..metadata import private_name
from ..records import ACCOUNT, Instance, Interface, Subnet
from ..shapes import Params
from .common import PAGED, SERVICE, Filters, end_dry_run, find, invalid, listing, once, permit, tag_set
from .groups import group_set
from .instance_types import INSTANCE_TYPES
from .interfaces import interface_summary
from .launch import LAUNCH_DATA, Launch, shortage_error
from .templates import NAMED, find_template, version_number

STATE_CODES = {"pending": 0, "running": 16, "shutting-down": 32, "terminated": 48, "stopping": 64, "stopped": 80}


def _state(name: str) -> View:
    return {"code": STATE_CODES[name], "name": name}


def _view(call: Call, instance: Instance) -> View:
    options, address, shape = instance.options, instance.address, INSTANCE_TYPES[instance.type]
    metadata, cpus, reason = options.get("MetadataOptions", {}), options.get("CpuOptions", {}), instance.reason
    return {
        "instanceId": instance.id,
        "imageId": instance.image.id,
        "instanceState": _state(instance.state),
        "stateReason": reason and {"code": reason[0], "message": ": ".join(reason)},
        "privateDnsName": private_name(instance.region, address) if address else "",
        "keyName": options.get("KeyName"),
        "amiLaunchIndex": instance.launch_index,
        "instanceType": instance.type,
        "launchTime": timestamp(instance.started),
        "placement": {
            "availabilityZone": instance.subnet.zone,
            "groupName": options.get("Placement", {}).get("GroupName", ""),
            "tenancy": "default",
        },
        "subnetId": address and instance.subnet.id,
        "vpcId": address and call.region.vpc_of(instance.subnet).id,
        "privateIpAddress": address,
        "ipAddress": instance.public_address,
        "groupSet": group_set(instance.groups),
        "architecture": instance.image.architecture,
        "rootDeviceType": "ebs",
        "rootDeviceName": instance.image.root_device,
        "blockDeviceMapping": [
            {
                "deviceName": volume.device,
                "ebs": {
                    "volumeId": volume.id,
                    "status": volume.state,
                    "deleteOnTermination": volume.delete_on_termination,
                },
            }
            for volume in instance.volumes
        ],
        "instanceLifecycle": None if instance.market == "on-demand" else instance.market,
        "clientToken": instance.client_token,
        "tagSet": tag_set(instance.tags),
        "networkInterfaceSet": [interface_summary(call, interface) for interface in instance.interfaces],
        "iamInstanceProfile": instance.profile and {"arn": instance.profile.arn, "id": instance.profile.unique_id},
        "cpuOptions": {
            "coreCount": cpus.get("CoreCount", shape.vcpus // shape.threads_per_core),
            "threadsPerCore": cpus.get("ThreadsPerCore", shape.threads_per_core),
        },
        "metadataOptions": {
            "httpTokens": metadata.get("HttpTokens", "optional"),
            "httpPutResponseHopLimit": metadata.get("HttpPutResponseHopLimit", 1),
            "httpEndpoint": metadata.get("HttpEndpoint", "enabled"),
        },
    }


def _reservation(call: Call, instances: list[Instance]) -> View:
    views = [_view(call, instance) for instance in instances]
    return {"reservationId": instances[0].reservation, "ownerId": ACCOUNT, "groupSet": [], "instancesSet": views}


def _named_zone(call: Call, params: Params) -> str:
    """A client token holds only within the zone that the request names."""
    for place in (params, *params.get("NetworkInterface", [])):
        interface = call.region.table(Interface).get(place.get("NetworkInterfaceId"))
        if subnet := interface.subnet if interface else call.region.table(Subnet).get(place.get("SubnetId")):
            return subnet.zone
    return str(params.get("Placement", {}).get("AvailabilityZone", ""))


@SERVICE.action(
    "RunInstances",
    f"MinCount!# MaxCount!# SubnetId PrivateIpAddress ClientToken LaunchTemplate{{{NAMED} Version}} {LAUNCH_DATA}",
)
def run_instances(call: Call, params: Params) -> View:
    def make() -> list[Instance]:
        least, most = params["MinCount"], params["MaxCount"]
        if not 1 <= least <= most:
            raise invalid("MinCount must be at least 1, and at most MaxCount")
        if named := params.get("LaunchTemplate"):
            template = find_template(call, named)
            launch = Launch(call, params, template, version_number(template, named.get("Version", "$Default")))
        else:
            launch = Launch(call, params)
        end_dry_run(call)
        count, shortfall = launch.room(most)
        if shortfall and count < least:
            launch.refused(least)
            raise shortfall
        call.draw("launched instances", 1000, 2, count)
        return launch.make(count, params.get("ClientToken", ""))

    return _reservation(call, once(call, params, make, _named_zone(call, params)))


@SERVICE.action("DescribeInstances", f"InstanceId[] {PAGED}")
def describe_instances(call: Call, params: Params) -> View:
    filters: Filters[Instance] = {
        "architecture": lambda instance: instance.image.architecture,
        "availability-zone": lambda instance: instance.subnet.zone,
        "client-token": lambda instance: instance.client_token,
        "iam-instance-profile.arn": lambda instance: instance.profile.arn if instance.profile else None,
        "image-id": lambda instance: instance.image.id,
        "instance-id": lambda instance: instance.id,
        "instance-lifecycle": lambda instance: "spot" if instance.market == "spot" else None,
        "instance-state-code": lambda instance: str(STATE_CODES[instance.state]),
        "instance-state-name": lambda instance: instance.state,
        "instance-type": lambda instance: instance.type,
        "instance.group-id": lambda instance: [group.id for group in instance.groups],
        "ip-address": lambda instance: instance.public_address,
        "key-name": lambda instance: instance.options.get("KeyName"),
        "network-interface.network-interface-id": lambda instance: [one.id for one in instance.interfaces],
        "private-ip-address": lambda instance: instance.address,
        "reservation-id": lambda instance: instance.reservation,
        "subnet-id": lambda instance: instance.address and instance.subnet.id,
        "vpc-id": lambda instance: instance.address and call.region.vpc_of(instance.subnet).id,
    }
    page, token = listing(call, params, Instance, "InstanceId", filters)
    reservations: dict[str, list[Instance]] = {}
    for instance in page:
        reservations.setdefault(instance.reservation, []).append(instance)
    return {"reservationSet": [_reservation(call, members) for members in reservations.values()], "nextToken": token}


def _targets(call: Call, params: Params, *states: str) -> list[Instance]:
    """One bad id, or one instance in another state, fails the call for all."""
    ids = list(dict.fromkeys(params["InstanceId"]))
    if len(ids) > 1000:
        raise invalid("At most 1000 instances can be named")
    known = call.region.table(Instance)
    if unknown := [one for one in ids if one not in known or not call.world.core.visible(known[one].birth)]:
        phrase = "IDs '{}' do" if len(unknown) > 1 else "ID '{}' does"
        raise ApiError(Instance.not_found, f"The instance {phrase.format(', '.join(unknown))} not exist")
    instances = [known[one] for one in ids]
    permit(call, *instances)
    for instance in instances:
        if instance.state not in states:
            raise ApiError("IncorrectInstanceState", f"The instance '{instance.id}' is {instance.state}.")
    return instances


def _change(instances: list[Instance], act: Callable[[Instance], None]) -> View:
    changes = []
    for instance in instances:
        previous = _state(instance.state)
        act(instance)
        changes.append({"instanceId": instance.id, "currentState": _state(instance.state), "previousState": previous})
    return {"instancesSet": changes}


@SERVICE.action("TerminateInstances", "InstanceId![] Force? SkipOsShutdown?")
def terminate_instances(call: Call, params: Params) -> View:
    instances = _targets(call, params, *STATE_CODES)
    for instance in instances:
        if instance.options.get("DisableApiTermination"):
            raise ApiError("OperationNotPermitted", f"The instance '{instance.id}' may not be terminated.")
    call.draw("terminated instances", 1000, 20, len(instances))
    return _change(instances, lambda instance: lifecycle.terminate(call.world, instance))


@SERVICE.action("StopInstances", "InstanceId![] Force? SkipOsShutdown?")
def stop_instances(call: Call, params: Params) -> View:
    instances = _targets(call, params, "running", "stopping", "stopped")
    for instance in instances:
        if instance.market == "spot":
            raise ApiError("UnsupportedOperation", f"You can't stop the one-time Spot Instance '{instance.id}'.")
    return _change(instances, lambda instance: lifecycle.stop(call.world, instance))


@SERVICE.action("StartInstances", "InstanceId![]")
def start_instances(call: Call, params: Params) -> View:
    instances = _targets(call, params, "stopped", "pending", "running")
    for instance in instances:
        for fault in call.world.core.faults.shortages(
            call.entry, instance.type, instance.subnet.id, instance.subnet.zone, instance.market
        ):
            if instance.state == "stopped" and fault.capacity == 0:
                fault.spend()
                raise shortage_error(fault, instance.type, instance.subnet)
    return _change(instances, lambda instance: None if instance.powered else lifecycle.start(call.world, instance))


@SERVICE.action("RebootInstances", "InstanceId![]")
def reboot_instances(call: Call, params: Params) -> None:
    for instance in _targets(call, params, "running"):
        lifecycle.reboot(call.world, instance)


@SERVICE.action("GetConsoleOutput", "InstanceId! Latest?")
def get_console_output(call: Call, params: Params) -> Callable[[], View]:
    instance = find(call, Instance, params["InstanceId"])
    permit(call, instance)

    def read() -> View:
        output = base64.b64encode(
            call.world.core.backend.console(instance.id).encode(errors="replace")[-65536:]
        ).decode()
        return {"instanceId": instance.id, "timestamp": timestamp(call.world.core.now()), "output": output or None}

    return read
