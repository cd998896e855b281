"""A request for VMs in one zone, checked against the resources that it names."""

from dataclasses import dataclass

from ..errors import Json, OperationError, bad_request, invalid, not_found
from ..methods import Call
from ..records import Resource, last_part, link, region_of
from ..shapes import merged
from . import addresses, disks, properties, quotas
from .catalogue import zone_offers
from .collection import referenced, resolve
from .machine_types import ATTACHABLE, MachineType, machine_type

RESERVATION_KEY = "compute.googleapis.com/reservation-name"
RESERVATION_PATHS = (["projects", "reservations"], ["projects", "reservations", "reservationBlocks"])
NO_COMPACT_PLACEMENT = ("e2", "n1", "t2a", "t2d", "m1", "m2", "m3")
NO_LIVE_MIGRATION = ("h3", "h4d")
LOCAL_SSD_GB = 375


@dataclass
class PlannedDisk:
    attachment: Json
    new: Json | None = None  # the body of a disk to make
    existing: Resource | None = None


class Plan:
    """`given` names types and policies either bare or by URL; the callers know which they may."""

    def __init__(self, call: Call, zone: str, given: Json) -> None:
        properties.check(given)
        self.call, self.zone, self.region = call, zone, region_of(zone)
        self.prefix = f"projects/{call.project.id}/zones/{zone}"
        self.body = merged(given, {"scheduling": properties.checked_scheduling(given.get("scheduling", {}))})
        self.market = "spot" if self.body["scheduling"]["preemptible"] else "on-demand"
        self.type = self._machine_type()
        self.disks = [self._disk(disk) for disk in self.body["disks"]]
        self.subnets = [self._subnet(interface) for interface in self.body["networkInterfaces"]]
        self.reservation = self._reservation()
        self.policies = [self._policy(reference) for reference in self.body.get("resourcePolicies", [])]
        self._complete_accelerators()
        self._check_boot_disk()
        self._check_interfaces()
        self._check_maintenance()

    def _zonal_name(self, reference: str, segment: str) -> str:
        if "/" in reference and resolve(self.call, reference, segment, segment).split("/")[3] != self.zone:
            raise invalid(segment, reference, f"It must be in the zone of the VM, {self.zone}.")
        return last_part(reference)

    def _machine_type(self) -> MachineType:
        name = self._zonal_name(self.body["machineType"], "machineTypes")
        found = machine_type(name)
        if not found or not zone_offers(self.call, self.zone, name):
            why = f"Machine type with name '{name}' does not exist in zone '{self.zone}'."
            raise invalid("resource.machineType", self.body["machineType"], why)
        self.body["machineType"] = link(f"{self.prefix}/machineTypes/{name}")
        return found

    def _disk(self, given: Json) -> PlannedDisk:
        usual = {"type": "PERSISTENT", "mode": "READ_WRITE", "boot": False, "autoDelete": False, "interface": "SCSI"}
        attachment = usual | {name: value for name, value in given.items() if name != "initializeParams"}
        if "source" in given:
            source = given["source"] if "/" in given["source"] else f"{self.prefix}/disks/{given['source']}"
            disk = referenced(self.call, source, "disks", "resource.disks.source", "disks.use")
            if disk.location != self.zone:
                raise invalid("resource.disks.source", source, "The disk must be in the zone of the VM.")
            self._check_disk_type(last_part(disk.body["type"]))
            return PlannedDisk(attachment, existing=disk)
        wanted = dict(given["initializeParams"])
        kind = self._zonal_name(wanted.pop("diskType", self.type.disk_types[0]), "diskTypes")
        if (kind == "local-ssd") != (attachment["type"] == "SCRATCH"):
            raise bad_request("A disk of type SCRATCH, and no other, has the diskType local-ssd.")
        if kind == "local-ssd":
            if not attachment["autoDelete"] or self.type.family in ("e2", "t2a", "t2d"):
                raise bad_request("A local SSD needs autoDelete, and a machine type that takes one.")
            return PlannedDisk(attachment | {"diskSizeGb": str(LOCAL_SSD_GB)})
        renamed = {"diskName": "name", "diskSizeGb": "sizeGb"}
        body = {renamed.get(name, name): value for name, value in wanted.items() if name != "resourceManagerTags"}
        if "resourceManagerTags" in wanted:
            body["params"] = {"resourceManagerTags": wanted["resourceManagerTags"]}
        if "diskEncryptionKey" in given:
            body["diskEncryptionKey"] = given["diskEncryptionKey"]
        new = disks.completed(self.call, self.zone, body, kind)
        self._check_disk_type(kind)
        return PlannedDisk(attachment, new=new)

    def _check_disk_type(self, kind: str) -> None:
        if kind not in self.type.disk_types:
            raise bad_request(f"{kind} disk type cannot be used by {self.type.name} machine type.")

    @property
    def boot_disk(self) -> Json:
        first = self.disks[0]
        return first.existing.body if first.existing else first.new or {}

    def _check_boot_disk(self) -> None:
        if "sourceImage" not in self.boot_disk:
            raise bad_request("The boot disk must be made from an image.")
        if self.boot_disk["architecture"] != self.type.architecture:
            message = (
                f"The boot disk's architecture ({self.boot_disk['architecture']}) is not that of the machine type."
            )
            raise bad_request(message)

    def _subnet(self, interface: Json) -> Resource:
        call, network = self.call, None
        if "network" in interface or "subnetwork" not in interface:
            network = referenced(call, interface.get("network", "global/networks/default"), "networks", "network")
        reference = interface.get("subnetwork")
        if network and not reference:
            if not network.body["autoCreateSubnetworks"]:
                raise bad_request("Subnetwork should be specified for custom subnetmode network")
            reference = f"projects/{network.project}/regions/{self.region}/subnetworks/{network.name}"
        subnet = referenced(call, str(reference), "subnetworks", "subnetwork", "subnetworks.use")
        if subnet.location != self.region or (network and link(network.path) != subnet.body["network"]):
            raise invalid("subnetwork", reference, "It must be in the region of the VM, and in the network given.")
        if interface.get("accessConfigs"):
            call.need("compute.subnetworks.useExternalIp", subnet.path)
        if interface.get("stackType") == "IPV4_IPV6" and subnet.body["stackType"] != "IPV4_IPV6":
            raise invalid("stackType", "IPV4_IPV6", "The subnetwork has no IPv6.")
        secondary = [one["rangeName"] for one in subnet.body.get("secondaryIpRanges", [])]
        for alias in interface.get("aliasIpRanges", []):
            if alias.get("subnetworkRangeName") not in (None, *secondary):
                raise invalid("subnetworkRangeName", alias["subnetworkRangeName"], "The subnetwork lacks that range.")
        return subnet

    def _check_interfaces(self) -> None:
        interfaces = self.body["networkInterfaces"]
        ordinary = [s for s, one in zip(self.subnets, interfaces, strict=True) if "RDMA" not in one.get("nicType", "")]
        if len({subnet.body["network"] for subnet in ordinary}) < len(ordinary):
            raise bad_request("Networks must be distinct for NICs attached to a VM.")
        if len(interfaces) > max(2, min(self.type.vcpus, 10)):
            raise bad_request(f"{self.type.name} cannot have {len(interfaces)} network interfaces.")
        if any(len(interface.get("accessConfigs", [])) > 1 for interface in interfaces):
            raise bad_request("An interface has one access config at most.")
        is_fast = self.body.get("networkPerformanceConfig", {}).get("totalEgressBandwidthTier") == "TIER_1"
        if is_fast and any(interface.get("nicType") == "VIRTIO_NET" for interface in interfaces):
            raise bad_request("TIER_1 bandwidth needs gVNIC.")

    def _complete_accelerators(self) -> None:
        wanted = self.body.get("guestAccelerators", [])
        gpus = {self._zonal_name(one["acceleratorType"], "acceleratorTypes"): one["acceleratorCount"] for one in wanted}
        built_in = {self.type.gpu_model: self.type.gpus} if self.type.gpus else {}
        for model, count in gpus.items() if gpus != built_in else ():
            if model not in ATTACHABLE or self.type.family != "n1" or len(gpus) > 1:
                raise bad_request(f"[{self.type.name}, {model}] features are not compatible for creating instance.")
            if not zone_offers(self.call, self.zone, model):
                raise not_found(f"{self.prefix}/acceleratorTypes/{model}")
            if count not in (1, 2, 4, 8) or count > ATTACHABLE[model]:
                raise invalid("resource.guestAccelerators.acceleratorCount", count, f"Not a number that {model} takes.")
        self.body["guestAccelerators"] = [
            {"acceleratorType": link(f"{self.prefix}/acceleratorTypes/{model}"), "acceleratorCount": count}
            for model, count in (gpus or built_in).items()
        ]

    def _policy(self, reference: str) -> Resource:
        if "/" not in reference:
            reference = f"regions/{self.region}/resourcePolicies/{reference}"
        policy = referenced(self.call, reference, "resourcePolicies", "resourcePolicies", "resourcePolicies.use")
        if policy.location != self.region:
            raise invalid("resource.resourcePolicies", reference, "It must be in the region of the VM.")
        return policy

    def _check_maintenance(self) -> None:
        self.body["resourcePolicies"] = [link(policy.path) for policy in self.policies]
        compact = any("collocation" in policy.body["groupPlacementPolicy"] for policy in self.policies)
        if len(self.policies) > 1 or (compact and self.type.family in NO_COMPACT_PLACEMENT):
            raise bad_request(f"{self.type.name} does not support these placement policies.")
        confidential = self.body.get("confidentialInstanceConfig", {}).get("confidentialInstanceType", "SEV") != "SEV"
        cannot_migrate = {
            "Instances with guest accelerators": self.body["guestAccelerators"],
            "Instances with a compact placement policy": compact,
            "These confidential instances": confidential,
            f"{self.type.name} instances": self.type.family in NO_LIVE_MIGRATION,
        }
        migrates = self.body["scheduling"]["onHostMaintenance"] == "MIGRATE"
        for which, applies in cannot_migrate.items():
            if applies and migrates:
                raise invalid("resource.scheduling.onHostMaintenance", "MIGRATE", f"{which} must use TERMINATE.")
        if self.type.family == "e2" and not migrates and self.market != "spot":
            raise bad_request("e2 instances do not support onHostMaintenance=TERMINATE unless they are preemptible.")

    def _reservation(self) -> Resource | None:
        affinity = self.body.get("reservationAffinity", {})
        if affinity.get("consumeReservationType") != "SPECIFIC_RESERVATION":
            return None
        if affinity.get("key") != RESERVATION_KEY or len(affinity.get("values", [])) != 1 or self.market == "spot":
            raise bad_request(f"A specific reservation needs the key {RESERVATION_KEY}, one value, and no Spot.")
        parts = affinity["values"][0].split("/")
        if len(parts) != 1 and (len(parts) % 2 or parts[::2] not in RESERVATION_PATHS):
            raise invalid("resource.reservationAffinity.values", "/".join(parts), "Not a reservation's name.")
        owner, name = (parts[1], parts[3]) if len(parts) > 1 else (self.call.project.id, parts[0])
        found = referenced(self.call, f"projects/{owner}/zones/{self.zone}/reservations/{name}", "reservations", "")
        is_bound = self.body["scheduling"]["provisioningModel"] == "RESERVATION_BOUND"
        if found.body.get("deploymentType") == "DENSE" and not is_bound:
            raise bad_request(f"The dense reservation {name} needs the provisioning model RESERVATION_BOUND.")
        reserved = found.body["specificReservation"]["instanceProperties"]["machineType"]
        if reserved != self.type.name or not found.body["specificReservationRequired"]:
            raise bad_request(f"The reservation {found.name} is for {reserved}, or cannot be targeted by name.")
        return found

    def authorize(self, name: str) -> None:
        call, path = self.call, f"{self.prefix}/instances/{name}"
        call.need("compute.instances.create", path)
        for field, verb in (("metadata", "Metadata"), ("tags", "Tags"), ("labels", "Labels")):
            if self.body.get(field):
                call.need(f"compute.instances.set{verb}", path)
        if self.body.get("serviceAccounts"):
            call.need("compute.instances.setServiceAccount", path)
        if any(disk.new for disk in self.disks):
            call.need("compute.disks.create", f"{self.prefix}/disks/{name}")

    def check_account(self) -> None:
        call = self.call
        for wanted in self.body.get("serviceAccounts", []):
            email = wanted["email"] = call.project.default_account if wanted["email"] == "default" else wanted["email"]
            if not (account := call.world.known_account(email)):
                message = f"The resource '{email}' of type 'serviceAccount' was not found."
                raise OperationError("EXTERNAL_RESOURCE_NOT_FOUND", message)
            if not call.may("iam.serviceAccounts.actAs", account.body["name"], account.policy):
                message = f"The user does not have access to service account '{email}'.  User: '{call.token.email}'."
                raise OperationError("SERVICE_ACCOUNT_ACCESS_DENIED", f"{message}  Ask for iam.serviceAccountUser.")

    def running_charges(self) -> dict[str, float]:
        charges: dict[str, float] = {quotas.cpu_metric(self.call.world, self.type.family, self.market): self.type.vcpus}
        for gpu in self.body["guestAccelerators"]:
            if metric := quotas.GPU_METRICS.get(last_part(gpu["acceleratorType"])):
                charges[metric] = gpu["acceleratorCount"]
        charges["IN_USE_ADDRESSES"] = sum(bool(one.get("accessConfigs")) for one in self.body["networkInterfaces"])
        charges["LOCAL_SSD_TOTAL_GB"] = LOCAL_SSD_GB * sum(not (disk.new or disk.existing) for disk in self.disks)
        return charges

    def all_charges(self) -> dict[str, float]:
        total: dict[str, float] = {"INSTANCES": 1, **self.running_charges()}
        for disk in self.disks:
            for metric, amount in disks.charges(disk.new).items() if disk.new else ():
                total[metric] = total.get(metric, 0) + amount
        return total

    def reserved_addresses(self) -> list[Resource]:
        """Those that it asks for by number. Any other must be free."""
        world, found = self.call.world, []
        for interface, subnet in zip(self.body["networkInterfaces"], self.subnets, strict=True):
            wanted = [(config.get("natIP"), None) for config in interface.get("accessConfigs", [])]
            for address, place in [(interface.get("networkIP"), subnet.path), *wanted]:
                if not address:
                    continue
                addresses.parse_address(address)
                reserved = addresses.reserved_at(world, self.call.project.id, address, place)
                if reserved and not world.count_users(reserved.path) and reserved.origin != "google":
                    self.call.need(f"compute.addresses.use{'Internal' if place else ''}", reserved.path)
                    found.append(referenced(self.call, reserved.path, "addresses", "address"))
                elif not place:
                    raise invalid("natIP", address, "It is not a free reserved external address of this region.")
                elif not world.subnet_addresses[place].is_free(address):
                    message = f"IP '{address}' is already being used by another resource, or is outside the range."
                    raise OperationError("IP_IN_USE_BY_ANOTHER_RESOURCE", message)
        return found
