"""Status checks and scheduled events. An instance has only those that a test gives it, and runs on regardless."""

from ..call import Call
from ..markup import View, timestamp
from ..records import Instance
from ..shapes import Params
from ..world import World
from .common import SERVICE, invalid, listing

CHECKS = ("system", "instance", "attachedEbs")
EVENTS = ("instance-reboot", "system-reboot", "system-maintenance", "instance-retirement", "instance-stop")


def set_ailment(world: World, id: str, what: str | None = None, seconds: float = 0) -> None:
    if not (instance := world.instance(id)) or what not in (*CHECKS, *EVENTS, None):
        raise ValueError(f"it takes an instance's id, and nothing or one of {', '.join(CHECKS + EVENTS)}")
    instance.ailment = (what, world.core.now() + seconds) if what else None


def _view(instance: Instance) -> View:
    what, when = instance.ailment or ("", 0)
    view: View = {"instanceId": instance.id, "availabilityZone": instance.subnet.zone}
    for check in CHECKS:
        failed = {"status": "failed", "impairedSince": timestamp(when)} if check == what else None
        detail = {"name": "reachability", **(failed or {"status": "passed"})}
        view[f"{check}Status"] = {"status": "impaired" if failed else "ok", "details": [detail]}
    if what in EVENTS:
        view["eventsSet"] = [{"code": what, "description": "scheduled maintenance", "notBefore": timestamp(when)}]
    return view


@SERVICE.action("DescribeInstanceStatus", "InstanceId[] NextToken MaxResults#")
def describe_instance_status(call: Call, params: Params) -> View:
    if len(params.get("InstanceId", [])) > 100:
        raise invalid("At most 100 instances can be named")
    page, token = listing(call, params, Instance, "InstanceId", {})
    return {"instanceStatusSet": [_view(one) for one in page if one.state == "running"], "nextToken": token}
