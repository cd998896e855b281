"""Placement groups, EFA, threads and reservations."""

from . import ACCOUNT, HEAD, QUEUE, RESOURCE, Case, sent

SECOND, THIRD = f"{QUEUE}.ComputeResources[1]", f"{QUEUE}.ComputeResources[2]"
TARGET, PLACEMENT = "CapacityReservationTarget.CapacityReservation", "Networking.PlacementGroup"
GROUP = f"arn:aws:resource-groups:eu-west-1:{ACCOUNT}:group/mine"


def templated(*patterns):
    return sent("CreateLaunchTemplate", *patterns)


def more_queues(count):
    queues = [f"Scheduling.SlurmQueues[{n}]" for n in range(1, count + 1)]
    return queues, {
        f"{queue}.{key}": value
        for n, queue in enumerate(queues, 1)
        for key, value in {
            "Name": f"q{n}",
            "Networking.SubnetIds": ["subnet-0123456789abcdef0"],
            "ComputeResources[].Name": "c",
            "ComputeResources[].InstanceType": "c5.large",
        }.items()
    }


QUEUES, THEIR_KEYS = more_queues(2)
OWNERS = {"of queues": ([QUEUE, *QUEUES], THEIR_KEYS)}
OWNERS["of compute resources"] = (
    [RESOURCE, SECOND, THIRD],
    {f"{SECOND}.Name": "d", f"{THIRD}.Name": "e"} | {f"{each}.InstanceType": "c5.large" for each in (SECOND, THIRD)},
)

CASES = [
    Case(
        f"placement and reservations {name}",
        {
            f"{first}.{PLACEMENT}.Enabled": (True, templated("GroupName=neap-test-q-c-")),
            f"{second}.{PLACEMENT}.Name": ("theirs", templated("GroupName=theirs&")),
            f"{third}.{PLACEMENT}.Id": ("pg-0123456789abcdef0", templated("GroupName=of-pg-0123456789abcdef0&")),
            f"{first}.{TARGET}Id": ("cr-0123456789abcdef0", templated("CapacityReservationId=cr-0123456789abcdef0&")),
            f"{second}.{TARGET}ResourceGroupArn": (GROUP, templated(f"ResourceGroupArn={GROUP}&")),
        },
        beside=keys,
    )
    for name, ((first, second, third), keys) in OWNERS.items()
] + [
    Case(
        "EFA, the head's threads and detailed monitoring",
        {
            f"{RESOURCE}.Efa.Enabled": (True, templated("1.InterfaceType=efa&", "4.NetworkCardIndex=3&")),
            f"{HEAD}.DisableSimultaneousMultithreading": (True, sent("RunInstances", "ThreadsPerCore=1&")),
            "Monitoring.DetailedMonitoring": (True, templated("Monitoring.Enabled=true&")),
        },
        beside={f"{RESOURCE}.InstanceType": "p4d.24xlarge", f"{HEAD}.InstanceType": "c5.large"},
    )
]
