"""Quotas. They are ample unless a setting lowers them."""

from ..errors import Json, OperationError
from ..records import region_of
from ..world import World

AMPLE = 10_000_000
OWN_CPU_METRIC = "a2 c2 c2d c3 m1 m2 m3 n2 n2d t2a t2d".split()
GPU_METRICS = {
    "nvidia-a100-80gb": "NVIDIA_A100_80GB_GPUS",
    "nvidia-l4": "NVIDIA_L4_GPUS",
    **{f"nvidia-tesla-{model}": f"NVIDIA_{model.upper()}_GPUS" for model in ("a100", "p100", "p4", "t4", "v100")},
}
REGIONAL = [
    *"CPUS PREEMPTIBLE_CPUS INSTANCES DISKS_TOTAL_GB SSD_TOTAL_GB LOCAL_SSD_TOTAL_GB".split(),
    *"STATIC_ADDRESSES IN_USE_ADDRESSES INTERNAL_ADDRESSES RESOURCE_POLICIES RESERVATIONS".split(),
    *(f"{family.upper()}_CPUS" for family in OWN_CPU_METRIC),
    *GPU_METRICS.values(),
]
GLOBAL = "NETWORKS SUBNETWORKS FIREWALLS ROUTERS ROUTES INSTANCE_TEMPLATES".split()


def limit(world: World, metric: str) -> float:
    return world.core.settings.quotas.get(metric, 0 if metric == "PREEMPTIBLE_CPUS" else AMPLE)


def cpu_metric(world: World, family: str, market: str) -> str:
    """Spot VMs draw on the ordinary quota until a project is granted one for them."""
    if market == "spot" and limit(world, "PREEMPTIBLE_CPUS"):
        return "PREEMPTIBLE_CPUS"
    return f"{family.upper()}_CPUS" if family in OWN_CPU_METRIC else "CPUS"


def _usage(world: World, project: str, region: str, metric: str) -> float:
    if metric in GLOBAL:
        return sum(amount for key, amount in world.usage.items() if (key[0], key[2]) == (project, metric))
    return world.usage.get((project, region, metric), 0)


def show(world: World, project: str, region: str | None) -> list[Json]:
    return [
        {"metric": metric, "limit": limit(world, metric), "usage": _usage(world, project, region or "", metric)}
        for metric in (REGIONAL if region else GLOBAL)
    ]


def room(world: World, path: str, charges: dict[str, float]) -> tuple[int, OperationError]:
    """How often these charges fit at the place of this resource, and the refusal of one more."""
    _, project, kind, place, *_ = path.split("/")
    region = region_of(place) if kind == "zones" else place
    fits = {m: (limit(world, m) - _usage(world, project, region, m)) // n for m, n in charges.items() if n}
    metric = min(fits, key=fits.__getitem__, default="CPUS")
    most, where = float(limit(world, metric)), "globally" if metric in GLOBAL else f"in region {region}"
    info = {
        "metricName": f"compute.googleapis.com/{metric.lower()}",
        "limitName": f"{metric}-per-project",
        "limit": most,
    }
    error = OperationError("QUOTA_EXCEEDED", f"Quota '{metric}' exceeded.  Limit: {most} {where}.", {"quotaInfo": info})
    return max(int(fits.get(metric, AMPLE)), 0), error


def check(world: World, path: str, charges: dict[str, float]) -> None:
    fits, error = room(world, path, charges)
    if not fits:
        raise error
