"""Where VMs are put: placement policies and reservations."""

from ..errors import Json, invalid
from ..methods import Call
from ..records import link
from ..shapes import Int64, Map, merged
from .catalogue import zone_offers
from .collection import Collection, referenced
from .machine_types import machine_type
from .operations import operate, operating

POLICIES = Collection(
    "resourcePolicies",
    "resourcePolicy",
    "region",
    {
        "name!": str,
        "description": str,
        "groupPlacementPolicy!": {
            "collocation": "COLLOCATED",
            "vmCount": int,
            "availabilityDomainCount": int,
            "gpuTopology": str,
            "maxDistance?": int,
        },
    },
)
RESERVED = {"machineType!": str, "guestAccelerators": [{"acceleratorType": str, "acceleratorCount": int}]}
RESERVATIONS = Collection(
    "reservations",
    "reservation",
    "zone",
    {
        "name!": str,
        "description": str,
        "specificReservationRequired": bool,
        "specificReservation!": {"count!": Int64, "instanceProperties!": RESERVED},
        "resourcePolicies": Map(str),
        "deploymentType": "DENSE",
    },
)


@POLICIES.inserting()
def insert_policy(call: Call) -> Json:
    path, distance = POLICIES.new_path(call), call.body["groupPlacementPolicy"].get("maxDistance", 1)
    if not 1 <= distance <= 3:
        raise invalid("resource.groupPlacementPolicy.maxDistance", distance, "Must be between 1 and 3.")
    return POLICIES.create(call, path, call.body | {"status": "READY"}, charges={"RESOURCE_POLICIES": 1})


@operating("resourcePolicies.patch", f"PATCH {POLICIES.one}", "requestId updateMask", {"description": str})
def patch_policy(call: Call) -> Json:
    policy = POLICIES.settled(call, "update")
    policy.body = merged(policy.body, call.body)
    return operate(call, policy.path)


@RESERVATIONS.inserting()
def insert_reservation(call: Call) -> Json:
    path = RESERVATIONS.new_path(call)
    name = call.body["specificReservation"]["instanceProperties"]["machineType"]
    if not machine_type(name) or not zone_offers(call, call.parts["zone"], name):
        raise invalid("resource.specificReservation.instanceProperties.machineType", name, "The zone lacks it.")
    policies = {
        key: referenced(call, reference, "resourcePolicies", "resource.resourcePolicies").path
        for key, reference in call.body.get("resourcePolicies", {}).items()
    }
    body = merged({"specificReservationRequired": False, "specificReservation": {"inUseCount": "0"}}, call.body)
    body |= {"status": "READY", "resourcePolicies": {key: link(policy) for key, policy in policies.items()}}
    return RESERVATIONS.create(call, path, body, policies.values(), {"RESERVATIONS": 1})


for _collection in (POLICIES, RESERVATIONS):
    _collection.serve_reads()
    _collection.serve_delete()
