"""Instant fleets: one call that launches into several pools, and reports each pool's failure in a 200."""

import uuid
from dataclasses import dataclass

from ..call import Call
from ..errors import ApiError
from ..markup import View
from ..records import Template
from ..shapes import Params
from .common import SERVICE, TAG_SPECIFICATION, authorize, authorize_new, end_dry_run, once, tags_by_kind
from .launch import Launch
from .templates import NAMED, as_reply, find_template, version_number

CONSTRAINTS = "SingleInstanceType? SingleAvailabilityZone? MinTargetCapacity#"
PARAMETERS = f"""
    Type!=instant ClientToken {TAG_SPECIFICATION}
    TargetCapacitySpecification!{{
        TotalTargetCapacity!# OnDemandTargetCapacity# SpotTargetCapacity#
        DefaultTargetCapacityType!=spot|on-demand|capacity-block
    }}
    LaunchTemplateConfigs![{{
        LaunchTemplateSpecification!{{{NAMED} Version! LaunchTemplateSpecificationUserData}}
        Overrides[{{InstanceType SubnetId AvailabilityZone ImageId MaxPrice Priority%}}]
    }}]
    OnDemandOptions{{
        AllocationStrategy=lowest-price|prioritized {CONSTRAINTS}
        CapacityReservationOptions{{UsageStrategy=use-capacity-reservations-first}}
    }}
    SpotOptions{{
        AllocationStrategy=lowest-price|diversified|capacity-optimized|capacity-optimized-prioritized|price-capacity-optimized
        InstanceInterruptionBehavior=terminate {CONSTRAINTS}
    }}
"""


@dataclass(frozen=True)
class Pool:
    template: Template
    version: int
    override: Params
    request: Params  # what the fleet lays over the template

    def view(self, market: str) -> View:
        specification = {"launchTemplateId": self.template.id, "version": str(self.version)}
        both = {"launchTemplateSpecification": specification, "overrides": as_reply(self.override)}
        return {"launchTemplateAndOverrides": both, "lifecycle": None if market == "capacity-block" else market}

    def launch(self, call: Call, market: str) -> Launch:
        override, inherited = self.override, self.template.versions[self.version - 1][0]
        request = {**self.request, **{name: override[name] for name in ("InstanceType", "ImageId") if name in override}}
        if "SubnetId" in override and "NetworkInterface" in inherited:
            moved = [{**port, "SubnetId": override["SubnetId"]} for port in inherited["NetworkInterface"]]
            request["NetworkInterface"] = moved
        elif "SubnetId" in override:
            request["SubnetId"] = override["SubnetId"]
        if "AvailabilityZone" in override:
            request["Placement"] = {**inherited.get("Placement", {}), "AvailabilityZone": override["AvailabilityZone"]}
        options = dict(inherited.get("InstanceMarketOptions", {}).get("SpotOptions", {}))
        if "MaxPrice" in override:
            options["MaxPrice"] = override["MaxPrice"]
        if market != "capacity-block":  # which the template must ask for too
            request["InstanceMarketOptions"] = {"MarketType": market, "SpotOptions": options}
        return Launch(call, request, self.template, self.version)


def _misconfigured(message: str) -> ApiError:
    return ApiError("InvalidFleetConfig", message)


def _pools(call: Call, params: Params) -> list[Pool]:
    pools = []
    tagging = [one for one in params.get("TagSpecification", []) if one["ResourceType"] != "fleet"]
    for config in params["LaunchTemplateConfigs"]:
        specification = config["LaunchTemplateSpecification"]
        template = find_template(call, specification)
        version, request = version_number(template, specification["Version"]), {"TagSpecification": tagging}
        if "LaunchTemplateSpecificationUserData" in specification:
            request["UserData"] = specification["LaunchTemplateSpecificationUserData"]
        pools += [Pool(template, version, override, request) for override in config.get("Overrides", [{}])]
    places = {(p.template, *map(p.override.get, ("InstanceType", "SubnetId", "AvailabilityZone"))) for p in pools}
    if len(places) != len(pools):
        raise _misconfigured("The fleet configuration contains duplicate instance pools.")
    if len(pools) > 300:
        raise _misconfigured("A fleet can have at most 300 overrides.")
    return pools


def _targets(params: Params) -> dict[str, int]:
    capacity = params["TargetCapacitySpecification"]
    targets = {"on-demand": capacity.get("OnDemandTargetCapacity", 0), "spot": capacity.get("SpotTargetCapacity", 0)}
    rest = capacity["TotalTargetCapacity"] - sum(targets.values())
    if min(rest, *targets.values()) < 0 or capacity["TotalTargetCapacity"] < 1:
        raise ApiError("InvalidTargetCapacitySpecification", "The total must be positive and cover its parts")
    usual = capacity["DefaultTargetCapacityType"]
    targets[usual] = targets.get(usual, 0) + rest
    for market, target in targets.items():
        options = _options(params, market)
        if target and "MinTargetCapacity" in options:
            if not (options.get("SingleInstanceType") or options.get("SingleAvailabilityZone")):
                raise _misconfigured("MinTargetCapacity needs SingleInstanceType or SingleAvailabilityZone.")
            if not 0 <= options["MinTargetCapacity"] <= min(target, 1000):
                raise _misconfigured("MinTargetCapacity cannot exceed the target capacity, or 1000.")
    return {market: target for market, target in targets.items() if target}


def _options(params: Params, market: str) -> Params:
    options: Params = params.get("SpotOptions" if market == "spot" else "OnDemandOptions", {})
    return options


@dataclass(frozen=True)
class Share:
    """What one pool would contribute."""

    pool: Pool
    launch: Launch
    count: int
    shortfall: ApiError | None


def _divide(choices: list[tuple[Pool, Launch]], target: int) -> list[Share]:
    """Fill pools in order. Several may draw on one shortage or one subnet, so each sees what the others left."""
    shares: list[Share] = []
    before = {fault: fault.capacity for _, launch in choices for fault in launch.shortages}
    try:
        for pool, launch in choices:
            if (wanted := target - sum(share.count for share in shares)) > 0:
                taken = sum(share.count for share in shares if share.launch.subnet is launch.subnet)
                shares.append(Share(pool, launch, *launch.room(wanted, taken)))
                for fault in launch.shortages:
                    fault.capacity -= shares[-1].count
    finally:
        for fault, capacity in before.items():
            fault.capacity = capacity
    return shares


class Fleet:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._id = f"fleet-{uuid.uuid4()}"
        self._errors: list[View] = []
        self._launched: list[View] = []

    def view(self) -> View:
        return {"fleetId": self._id, "errorSet": self._errors, "fleetInstanceSet": self._launched}

    def _fail(self, pool: Pool, market: str, error: ApiError) -> None:
        self._errors.append({**pool.view(market), "errorCode": error.code, "errorMessage": error.message})

    def fill(self, pools: list[Pool], market: str, target: int, options: Params) -> None:
        plans = [_divide(choices, target) for choices in self._alternatives(pools, market, options)]
        totals = [sum(share.count for share in plan) for plan in plans]
        best = totals.index(max(totals)) if plans else 0
        enough = bool(plans) and totals[best] >= options.get("MinTargetCapacity", 0)
        tried = plans[: best + 1] if target in totals else plans
        for index, plan in enumerate(tried):
            for share in plan:
                if share.shortfall and enough:
                    self._fail(share.pool, market, share.shortfall)
                elif not enough:
                    message = "Unable to fulfill request due to MinTargetCapacity constraints."
                    unmet = ApiError("UnfulfillableCapacity", message)
                    self._fail(share.pool, market, share.shortfall or unmet)
                if share.count and enough and index == best:
                    self._make(share, market)
        for fault in {fault for plan in tried for share in plan if share.shortfall for fault in share.launch.shortages}:
            fault.spend()

    def _alternatives(self, pools: list[Pool], market: str, options: Params) -> list[list[tuple[Pool, Launch]]]:
        """The sets of pools that may be used together, the preferred first."""
        choices = []
        for pool in pools:
            try:
                launch = pool.launch(self._call, market)
                launch.room(2)  # a template with a fixed interface or address cannot serve a fleet
                choices.append((pool, launch))
            except ApiError as error:
                self._fail(pool, market, error)
        if options.get("AllocationStrategy", "").endswith("prioritized"):
            choices.sort(key=lambda choice: choice[0].override.get("Priority", float("inf")))
        else:
            choices.sort(key=lambda choice: choice[1].shape.spot_price)
        together: dict[object, list[tuple[Pool, Launch]]] = {}
        for pool, launch in choices:
            same_type = options.get("SingleInstanceType") and launch.shape.name
            same_zone = options.get("SingleAvailabilityZone") and launch.subnet.zone
            together.setdefault((same_type, same_zone), []).append((pool, launch))
        return list(together.values())

    def _make(self, share: Share, market: str) -> None:
        # The instances do not carry the fleet's own client token.
        made = share.launch.make(share.count, f"{self._id}-{len(self._launched)}", {"aws:ec2:fleet-id": self._id})
        ids = [instance.id for instance in made]
        self._launched.append({**share.pool.view(market), "instanceIds": ids, "instanceType": share.launch.shape.name})


@SERVICE.action("CreateFleet", PARAMETERS)
def create_fleet(call: Call, params: Params) -> View:
    def make() -> View:
        pools, targets = _pools(call, params), _targets(params)
        tags = tags_by_kind(params, "fleet", "instance", "volume", "network-interface")
        authorize_new(call, "CreateFleet", "fleet", tags.get("fleet", {}))
        for template in {pool.template for pool in pools}:
            arn = call.arn("ec2", f"launch-template/{template.id}")
            authorize(call, "CreateFleet", [template], {"ec2:LaunchTemplate": arn})
        end_dry_run(call)
        call.draw("launched instances", 1000, 2, sum(targets.values()))
        fleet = Fleet(call)
        for market, target in targets.items():
            fleet.fill(pools, market, target, _options(params, market))
        return fleet.view()

    return once(call, params, make)
