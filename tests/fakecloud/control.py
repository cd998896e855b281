"""The routes under /_fake/, through which tests look at the cloud and disturb it."""

import json
from typing import Any

from .aws import assume, inventory, lifecycle, policy
from .aws.errors import ApiError
from .aws.world import World
from .faults import Fault
from .httpd import Reply, Request


def handle(world: World, request: Request) -> Reply:
    try:
        status, answer = 200, _route(world, request)
    except (ValueError, TypeError, ApiError) as problem:
        status, answer = 400, {"error": str(problem)}
    if answer is None:
        status, answer = 404, {"error": f"there is no route {request.method} {request.path}"}
    return Reply(status, json.dumps(answer).encode() + b"\n", {"Content-Type": "application/json"})


def _interrupt(world: World, id: str, seconds: float) -> None:
    instance = world.instance(id)
    if not instance or not instance.powered or instance.market != "spot":
        raise ValueError(f"{id} is not a running Spot instance")
    if seconds < 0:
        raise ValueError("seconds cannot be negative")
    lifecycle.interrupt(world, instance, seconds)


def _route(world: World, request: Request) -> Any:
    route = (request.method, request.path.removeprefix("/_fake/"))
    if route == ("GET", "calls"):
        return [entry.as_json(wire=request.query.get("wire") == "1") for entry in list(world.log)]
    with world:
        match route:
            case "GET", "resources":
                return inventory.resources(world)
            case "GET", "instances":
                return inventory.instances(world)
            case "DELETE", "calls":
                world.log.clear()
            case "POST", "assume":
                assume.assume(world, request.body.decode(), request.query.get("region"))
            case "GET", "settings":
                return vars(world.settings)
            case "POST", "settings":
                settings = world.settings.changed(json.loads(request.body))
                if settings.operator_policy is not None:
                    policy.parse(json.dumps(settings.operator_policy), "identity")
                world.settings = settings
            case "POST", "faults":
                given = json.loads(request.body)
                wanted = given if isinstance(given, list) else [given]
                world.faults.active += [Fault.parse(dict(values)) for values in wanted]
            case "DELETE", "faults":
                world.faults.clear()
                world.changed.notify_all()
            case "POST", "interrupt":
                _interrupt(world, **json.loads(request.body))
            case "GET", "held":
                held = world.changed.wait_for(lambda: world.faults.held, float(request.query.get("timeout", "30")))
                return {"held": held is not None, "call": held.as_json() if held else None}
            case _:
                return None
    return {}
