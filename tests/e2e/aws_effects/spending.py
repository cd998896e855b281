"""Caps, spare nodes and the fallback from Spot. At the fake's prices, a node costs $0.10 an hour on demand."""

from rig import eventually

from . import QUEUE, Case, sent
from .nodes import update


def has_fallen_back(run):
    nodes = eventually("the spare is launched", lambda: run.cloud.instances("q/c"))
    return [node["market"] for node in nodes] == ["on-demand"]


def holds_a_job_back(run, code):
    job = run.cluster.submit("true", "-N4")
    return eventually(code, lambda: run.cluster.ask("why", job)["findings"][0]["code"] == code)


def a_spent_month_holds_a_job_back(run):
    update(run, lambda file: file["Neap"].update(SpendCap={"PerMonth": 0.01}))
    return holds_a_job_back(run, "monthly_cap")


CASES = [
    Case(
        "spending",
        {
            "Neap.Queues[].Name": ("q", sent("CreateFleet", "q/c")),
            "Neap.Queues[].SpareNodes": (1, sent("CreateFleet", "TotalTargetCapacity=1&")),
            "Neap.Queues[].OnDemandFallback": (True, has_fallen_back),
            "Neap.SpendCap.PerHour": (0.11, lambda run: holds_a_job_back(run, "hourly_cap")),
            "Neap.SpendCap.PerMonth": (1000, a_spent_month_holds_a_job_back),
        },
        beside={f"{QUEUE}.CapacityType": "SPOT"},
        boots=True,
        prepare=lambda cloud: cloud.fault("shortage", market="spot"),
    )
]
