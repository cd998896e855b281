"""neap's calls to AWS, and the time of `up`, against fakecloud. docs/performance.md gives the method."""

import collections
import time
from collections.abc import Callable
from fnmatch import fnmatchcase

from cloud_rig import SUBNETS, Cloud, aws_file
from rig import eventually, resources

NODES = 1000
MINUTES = 2
# Each of these calls or waits needs the one before it, whatever the client does.
LONGEST_CHAIN = """
sts:GetCallerIdentity s3:CreateBucket s3:PutObject iam:CreateRole iam:AddRoleToInstanceProfile iam_lag
ec2:RunInstances pending ec2:AttachVolume
""".split()


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def calls_of_a_large_cluster(cloud: Cloud) -> None:
    cloud.configure(booting_types=["t3.medium"], token_buckets=True, public_ip_mapping={SUBNETS[0]: False})
    cloud.operator.ask("up", cloud.prepare(aws_file(resources(NODES, NODES))), "--no-wait")

    def all_have_addresses() -> bool:
        nodes = cloud.operator.ask("status", "test", status=None)["nodes"]
        return sum(bool(node["address"]) for node in nodes) == NODES + 1

    eventually("every node is launched", all_have_addresses, timeout=600)
    launches = len(cloud.calls(action="CreateFleet"))
    print(f"{NODES} nodes of one nodeset: {launches} launch calls; target 3: {verdict(launches <= 3)}")
    cloud.control("DELETE", "calls")
    time.sleep(60 * MINUTES)
    calls = collections.Counter(call["action"] for call in cloud.calls() if call["service"] != "metadata")
    rate = calls.total() / MINUTES
    print(f"then {rate:.1f} calls a minute, in {MINUTES} minutes {dict(calls)}; target 10: {verdict(rate <= 10)}")


def up_against_its_longest_chain(cloud: Cloud) -> None:
    cloud.configure(preset="realistic")
    settings = cloud.control("GET", "settings")

    def seconds(link: str) -> float:
        if ":" not in link:
            return float(settings["transitions"].get(link) or settings[link])
        latencies = settings["latency"].items()
        return float(next(each for name, each in latencies if fnmatchcase(link, name if ":" in name else f"*:{name}")))

    chain = sum(map(seconds, LONGEST_CHAIN))
    file = cloud.prepare(aws_file())
    began = time.monotonic()
    cloud.operator.ask("up", file, "--no-wait")
    took = time.monotonic() - began
    print(f"up --no-wait with realistic latencies: {took:.1f} s; its longest chain: {chain:.1f} s")
    print(f"  {took / chain:.2f} times; target 1.2 times: {verdict(took <= 1.2 * chain)}")


def measure(benchmark: Callable[[Cloud], None], boot: bool) -> None:
    cloud = Cloud(boot)
    try:
        benchmark(cloud)
    finally:
        cloud.close()


if __name__ == "__main__":
    measure(up_against_its_longest_chain, boot=False)
    measure(calls_of_a_large_cluster, boot=True)
