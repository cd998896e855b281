"""The routes under /_fake/, through which tests look at the cloud and disturb it."""

import copy
import json
from typing import Any

from .assume import assume
from .aws import inventory, lifecycle, policy
from .aws.ec2 import capacity, status
from .aws.errors import ApiError
from .aws.world import World
from .faults import Fault
from .gcp import inventory as gcp_inventory
from .gcp.google import Google
from .httpd import Reply, Request


def handle(world: World, google: Google, request: Request) -> Reply:
    try:
        code, answer = 200, _route(world, google, request)
    except (ValueError, TypeError, ApiError) as problem:
        code, answer = 400, {"error": str(problem)}
    if answer is None:
        code, answer = 404, {"error": f"there is no route {request.method} {request.path}"}
    return Reply(code, json.dumps(answer).encode() + b"\n", {"Content-Type": "application/json"})


def _interrupt(world: World, google: Google, id: str, seconds: float) -> None:
    if seconds < 0:
        raise ValueError("seconds cannot be negative")
    instance = world.instance(id)
    if instance and instance.powered and instance.market == "spot":
        lifecycle.interrupt(world, instance, seconds)
    elif not google.preempt(id, seconds):
        raise ValueError(f"{id} is not a running Spot instance")


def _one_or_many(request: Request) -> list[Any]:
    given = json.loads(request.body)
    return given if isinstance(given, list) else [given]


def _route(world: World, google: Google, request: Request) -> Any:
    route = (request.method, request.path.removeprefix("/_fake/"))
    if route == ("GET", "calls"):
        return [entry.as_json(wire=request.query.get("wire") == "1") for entry in list(world.core.log)]
    with world.core:
        match route:
            case "GET", "resources":
                return inventory.resources(world) + gcp_inventory.resources(google.world, "api")
            case "GET", "planted":
                return gcp_inventory.resources(google.world, "planted")
            case "POST", "plant":
                return google.plant(_one_or_many(request))
            case "GET", "instances":
                return inventory.instances(world) + copy.deepcopy(gcp_inventory.instances(google.world))
            case "DELETE", "calls":
                world.core.log.clear()
            case "POST", "assume":
                assume(world, google, request.body.decode(), request.query)
            case "GET", "settings":
                return vars(world.core.settings)
            case "POST", "settings":
                settings = world.core.settings.changed(json.loads(request.body))
                if settings.operator_policy is not None:
                    policy.parse(json.dumps(settings.operator_policy), "identity")
                world.core.settings = settings
            case "POST", "faults":
                world.core.faults.active += [Fault.parse(dict(values)) for values in _one_or_many(request)]
            case "DELETE", "faults":
                world.core.faults.clear()
                world.core.changed.notify_all()
            case "POST", "interrupt":
                _interrupt(world, google, **json.loads(request.body))
            case "POST", "ailment":
                status.set_ailment(world, **json.loads(request.body))
            case "POST", "reservation":
                capacity.change_reservation(world, **json.loads(request.body))
            case "GET", "held":
                held = world.core.changed.wait_for(
                    lambda: world.core.faults.held, float(request.query.get("timeout", "30"))
                )
                return {"held": held is not None, "call": held.as_json() if held else None}
            case _:
                return None
    return {}
