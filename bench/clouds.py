"""neap's calls to each cloud, and the time of `up`, against fakecloud. docs/performance.md gives the method."""

import collections
import time
from contextlib import closing
from fnmatch import fnmatchcase

from cloud_rig import SUBNETS, Cloud, Fake, aws_file
from gcp_rig import GoogleCloud, blueprint
from rig import eventually, resources

NODES = 1000
MINUTES = 3
# Each of these calls or waits needs the one before it, whatever the client does.
AWS_CHAIN = """
sts:GetCallerIdentity s3:CreateBucket s3:PutObject iam:CreateRole iam:AddRoleToInstanceProfile iam_lag
ec2:RunInstances pending ec2:AttachVolume
"""
GOOGLE_CHAIN = """
cloudresourcemanager:projects.get storage:buckets.insert storage:objects.insert compute:networks.insert operation
compute:subnetworks.insert operation compute:addresses.insert operation compute:instances.insert pending
"""


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def calls_of_a_large_cluster(cloud: Fake, file: list[str], launch: str) -> None:
    cloud.operator.ask("up", *file, "--no-wait")

    def all_have_addresses() -> bool:
        nodes = cloud.operator.ask("status", "test", status=None)["nodes"]
        return sum(bool(node["address"]) for node in nodes) == NODES + 1

    eventually("every node is launched", all_have_addresses, timeout=600)
    launches = len(cloud.calls(action=launch))
    print(f"{NODES} nodes of one nodeset: {launches} launch calls; target 3: {verdict(launches <= 3)}")
    cloud.control("DELETE", "calls")
    time.sleep(60 * MINUTES)
    calls = collections.Counter(call["action"] for call in cloud.calls() if call["service"] != "metadata")
    rate = calls.total() / MINUTES
    print(f"then {rate:.1f} calls a minute, in {MINUTES} minutes {dict(calls)}; target 10: {verdict(rate <= 10)}")


def up_against_its_longest_chain(cloud: Fake, file: list[str], links: str) -> None:
    cloud.configure(preset="realistic")
    settings = cloud.control("GET", "settings")

    def seconds(link: str) -> float:
        if ":" not in link:
            return float(settings["transitions"].get(link) or settings[link])
        latencies = settings["latency"].items()
        return float(next(each for name, each in latencies if fnmatchcase(link, name if ":" in name else f"*:{name}")))

    chain = sum(map(seconds, links.split()))
    began = time.monotonic()
    cloud.operator.ask("up", *file, "--no-wait")
    took = time.monotonic() - began
    print(f"up --no-wait with realistic latencies: {took:.1f} s; its longest chain: {chain:.1f} s")
    print(f"  {took / chain:.2f} times; target 1.2 times: {verdict(took <= 1.2 * chain)}")


def measure_aws() -> None:
    print("AWS")
    with closing(Cloud(boot=False)) as cloud:
        up_against_its_longest_chain(cloud, [cloud.prepare(aws_file())], AWS_CHAIN)
    with closing(Cloud(boot=True)) as cloud:
        cloud.configure(booting_types=["t3.medium"], token_buckets=True, public_ip_mapping={SUBNETS[0]: False})
        calls_of_a_large_cluster(cloud, [cloud.prepare(aws_file(resources(NODES, NODES)))], "CreateFleet")


def measure_google() -> None:
    print("Google Cloud")
    with closing(GoogleCloud(boot=False)) as cloud:
        up_against_its_longest_chain(cloud, cloud.prepare(blueprint()), GOOGLE_CHAIN)
    # Only the head boots, so the others must not run out of time.
    large = blueprint(
        {"node_count_static": NODES, "node_count_dynamic_max": 0},
        {"machine_type": "e2-medium", "cloud_parameters": {"resume_timeout": 3600}},
    )
    large["vars"]["default_primary_subnetwork_size"] = 10
    with closing(GoogleCloud(boot=True)) as cloud:
        cloud.configure(booting_types=["e2-medium"], token_buckets=True)
        calls_of_a_large_cluster(cloud, cloud.prepare(large), "instances.bulkInsert")


if __name__ == "__main__":
    measure_aws()
    measure_google()
