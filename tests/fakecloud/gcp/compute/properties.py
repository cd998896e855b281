"""What a VM may be asked to be, and the refusals that need no look at other resources."""

import re

from ..errors import ApiError, Json, bad_request, invalid
from ..records import new_fingerprint
from ..shapes import LABELS, Int64, Map, check_labels, check_name, without_empty
from .disks import KEY, PERFORMANCE

METADATA = {"kind": str, "fingerprint": str, "items": [{"key!": str, "value": str}]}
NEW_DISK = {
    "diskName": str,
    "description": str,
    "sourceImage": str,
    "diskSizeGb": Int64,
    "diskType": str,
    "labels": LABELS,
    "resourceManagerTags": Map(str),
    **PERFORMANCE,
}
DISK = {
    "boot": bool,
    "autoDelete": bool,
    "type": "PERSISTENT|SCRATCH",
    "mode": "READ_WRITE|READ_ONLY",
    "interface": "SCSI|NVME",
    "deviceName": str,
    "source": str,
    "initializeParams": NEW_DISK,
    "diskEncryptionKey": KEY,
}
ACCESS = {"name": str, "type": "ONE_TO_ONE_NAT", "natIP": str, "networkTier": "PREMIUM|STANDARD"}
INTERFACE = {
    "network": str,
    "subnetwork": str,
    "networkIP": str,
    "nicType": "GVNIC|VIRTIO_NET|IDPF|IRDMA|MRDMA",
    "stackType": "IPV4_ONLY|IPV4_IPV6",
    "queueCount": int,
    "accessConfigs": [ACCESS],
    "ipv6AccessConfigs": [{"name": str, "type": "DIRECT_IPV6", "networkTier": "PREMIUM"}],
    "aliasIpRanges": [{"ipCidrRange!": str, "subnetworkRangeName": str}],
}
# Common to an instance, a template and a bulk request.
SHARED = {
    "description": str,
    "machineType": str,
    "minCpuPlatform": str,
    "canIpForward": bool,
    "disks": [DISK],
    "networkInterfaces": [INTERFACE],
    "networkPerformanceConfig": {"totalEgressBandwidthTier": "DEFAULT|TIER_1"},
    "scheduling": {
        "provisioningModel": "STANDARD|SPOT|RESERVATION_BOUND",
        "preemptible": bool,
        "automaticRestart": bool,
        "onHostMaintenance": "MIGRATE|TERMINATE",
        "instanceTerminationAction": "STOP|DELETE",
        "maxRunDuration": {"seconds!": Int64},
        "maintenanceInterval?": "AS_NEEDED|PERIODIC|RECURRENT",
    },
    "reservationAffinity": {
        "consumeReservationType!": "ANY_RESERVATION|NO_RESERVATION|SPECIFIC_RESERVATION",
        "key": str,
        "values": [str],
    },
    "guestAccelerators": [{"acceleratorType!": str, "acceleratorCount!": int}],
    "advancedMachineFeatures": {
        "threadsPerCore": int,
        "visibleCoreCount": int,
        "enableNestedVirtualization": bool,
        "enableUefiNetworking": bool,
        "turboMode": "ALL_CORE_MAX",
        "performanceMonitoringUnit": "ARCHITECTURAL|ENHANCED|STANDARD",
    },
    "shieldedInstanceConfig": {"enableSecureBoot": bool, "enableVtpm": bool, "enableIntegrityMonitoring": bool},
    "confidentialInstanceConfig": {"enableConfidentialCompute": bool, "confidentialInstanceType": "SEV|SEV_SNP|TDX"},
    "tags": {"items": [str]},
    "labels": LABELS,
    "metadata": METADATA,
    "serviceAccounts": [{"email!": str, "scopes": [str]}],
    "resourcePolicies": [str],
}
PROPERTIES = SHARED | {"resourceManagerTags": Map(str)}
INSTANCE = SHARED | {
    "name!": str,
    "hostname": str,
    "deletionProtection": bool,
    "params": {"resourceManagerTags": Map(str)},
}


def checked_metadata(given: Json) -> Json:
    items = given.get("items", [])
    sizes = [len(item.get("value", "").encode()) for item in items]
    for item in items:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", item["key"]):
            raise invalid("resource.metadata.items.key", item["key"], "Must match [a-zA-Z0-9-_]{1,128}.")
    if len({item["key"] for item in items}) < len(items):
        raise bad_request("Metadata has duplicate keys.")
    if max(sizes, default=0) > 256 << 10 or sum(sizes) > 512 << 10:
        raise ApiError(413, "fieldSizeTooLarge", "A metadata value may have 256 KiB, and all together 512 KiB.")
    return without_empty({"kind": "compute#metadata", "fingerprint": new_fingerprint(), "items": items})


def checked_scheduling(given: Json) -> Json:
    model = given.get("provisioningModel", "STANDARD")
    preemptible = given.get("preemptible", model == "SPOT")
    if model == "SPOT" and not preemptible:
        raise bad_request("A Spot VM is preemptible.")
    usual = {"onHostMaintenance": "TERMINATE" if preemptible else "MIGRATE", "automaticRestart": not preemptible}
    if model == "SPOT":
        usual["instanceTerminationAction"] = "STOP"
    scheduling = usual | given | {"provisioningModel": model, "preemptible": preemptible}
    if preemptible and (scheduling["automaticRestart"] or scheduling["onHostMaintenance"] != "TERMINATE"):
        raise bad_request("Scheduling must have preemptible be false when AutomaticRestart is true or it migrates.")
    if model == "STANDARD" and ("instanceTerminationAction" in given) != ("maxRunDuration" in given):
        raise bad_request("instanceTerminationAction needs the provisioning model SPOT, or goes with maxRunDuration.")
    if "maxRunDuration" in given and not 30 <= int(given["maxRunDuration"]["seconds"]) <= 120 * 86400:
        raise bad_request("maxRunDuration must be between 30 seconds and 120 days.")
    return scheduling


def check(properties: Json) -> None:
    for name in ("machineType", "disks", "networkInterfaces"):
        if not properties.get(name):
            raise bad_request(f"Required field '{name}' not specified")
    check_labels(properties.get("labels", {}))
    checked_metadata(properties.get("metadata", {}))
    checked_scheduling(properties.get("scheduling", {}))
    for tag in properties.get("tags", {}).get("items", []):
        check_name(tag, "resource.tags.items")
    if [bool(disk.get("boot")) for disk in properties["disks"]] != [True] + [False] * (len(properties["disks"]) - 1):
        raise bad_request("The first disk, and no other, must be the boot disk.")
    devices = [disk["deviceName"] for disk in properties["disks"] if "deviceName" in disk]
    if len(set(devices)) < len(devices):
        raise bad_request("Two disks have the same deviceName.")
    for disk in properties["disks"]:
        if ("source" in disk) == ("initializeParams" in disk):
            raise bad_request("A disk needs exactly one of source and initializeParams.")
    if len(properties.get("serviceAccounts", [])) > 1:
        raise bad_request("A VM has one service account at most.")
    for account in properties.get("serviceAccounts", []):
        for scope in account.get("scopes", []):
            if not scope.startswith("https://www.googleapis.com/auth/"):
                raise invalid("resource.serviceAccounts.scopes", scope, "A scope is a URL.")
    if properties.get("advancedMachineFeatures", {}).get("threadsPerCore", 1) not in (1, 2):
        raise bad_request("threadsPerCore must be 1 or 2.")
    shielded = properties.get("shieldedInstanceConfig", {})
    if shielded.get("enableIntegrityMonitoring") and not shielded.get("enableVtpm", True):
        raise bad_request("Integrity monitoring needs the vTPM.")
