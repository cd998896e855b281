"""fakecloud's buckets, Filestore and Managed Lustre, and what a test can plant."""

import threading

import pytest
from gcp_rig import COMPUTE, PROJECT, REGION, ZONE
from google_requests import (
    CONNECTIONS,
    FILESTORE,
    GLOBAL,
    LUSTRE,
    REGIONAL,
    bucket,
    codes,
    connect_services,
    filestore,
    launch,
    lustre,
    network,
    put,
    reason,
)

STORE = "storage/v1/b/store"


def test_objects_and_generations(paper_google):
    google = paper_google
    google.expected_denials = {"buckets.get"}
    google.configure(foreign_buckets=["theirs"])
    google.api("POST", "storage/v1/b", {"name": "theirs"}, project=PROJECT, status=409)
    google.api("GET", "storage/v1/b/theirs", status=403)
    bucket(
        google,
        versioning={"enabled": True},
        lifecycle={"rule": [{"action": {"type": "Delete"}, "condition": {"age": 9}}]},
    )
    first = put(google, "a/lease", b"one", ifGenerationMatch=0)["generation"]
    assert reason(put(google, "a/lease", ifGenerationMatch=0, status=412)) == "conditionNotMet"
    second = put(google, "a/lease", b"\xfftwo", ifGenerationMatch=first)["generation"]
    _, headers, content = google.request(
        "GET", f"{STORE}/o/a%2Flease?alt=media", headers={"Authorization": "Bearer testing"}
    )
    assert (content, headers["x-goog-generation"]) == (b"\xfftwo", second)
    assert google.api("GET", f"{STORE}/o", delimiter="/")["prefixes"] == ["a/"]
    google.api("DELETE", f"{STORE}/o/a%2Flease")
    assert reason(google.api("DELETE", STORE, status=409)) == "conflict"
    for version in google.api("GET", f"{STORE}/o", versions="true")["items"]:
        google.api("DELETE", f"{STORE}/o/a%2Flease", generation=version["generation"])
    google.api("DELETE", STORE)
    assert google.resources() == []


def test_filestore_leaves_its_peering(paper_google):
    google, home = paper_google, f"{FILESTORE}/home"
    network(google)
    google.change("DELETE", f"{REGIONAL}/subnetworks/net")
    google.api("POST", FILESTORE, filestore(tier="BASIC_SSD"), instanceId="home", status=400)
    made = google.change("POST", FILESTORE, filestore(deletionProtectionEnabled=True), instanceId="home")["response"]
    assert (made["state"], made["networks"][0]["ipAddresses"]) == ("READY", ["10.213.0.2"])
    assert len(google.api("GET", FILESTORE.replace(ZONE, "-"))["instances"]) == 1
    assert google.api("DELETE", home, status=400)["error"]["status"] == "FAILED_PRECONDITION"
    google.change("PATCH", home, {}, updateMask="deletion_protection_enabled")
    google.change("DELETE", home)
    assert [kind for kind, _ in google.resources()] == ["network", "peering"]
    assert codes(google, google.api("DELETE", f"{GLOBAL}/networks/net")) == ["RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"]
    name = google.api("GET", f"{GLOBAL}/networks/net")["peerings"][0]["name"]
    google.change("POST", f"{GLOBAL}/networks/net/removePeering", {"name": name})
    google.change("DELETE", f"{GLOBAL}/networks/net")
    assert google.resources() == []


def test_lustre_needs_private_service_access(paper_google):
    google = paper_google
    network(google)
    early = google.finished(google.api("POST", LUSTRE, lustre(), instanceId="fs"), "lustre")
    assert "private service access" in early["error"]["message"]
    numbered = connect_services(google)
    assert google.api("GET", CONNECTIONS, network=numbered)["connections"][0]["reservedPeeringRanges"] == ["psa"]
    google.api("GET", CONNECTIONS, network=f"projects/{PROJECT}/global/networks/net", status=400)
    assert (
        google.change("POST", LUSTRE, lustre(), instanceId="fs")["response"]["mountPoint"] == "10.96.0.3@tcp:/scratch"
    )
    disconnect = ("POST", f"{CONNECTIONS}/servicenetworking-googleapis-com", {"consumerNetwork": numbered})
    assert "still using" in google.finished(google.api(*disconnect), "servicenetworking")["error"]["message"]
    google.api("DELETE", f"{GLOBAL}/addresses/psa", status=400)
    google.change("DELETE", f"{LUSTRE}/fs")
    google.change(*disconnect)
    google.change("DELETE", f"{GLOBAL}/addresses/psa")
    assert [kind for kind, _ in google.resources()] == ["network", "subnetwork"]


def test_a_toolkit_deployment_is_planted(paper_google):
    google = paper_google
    google.plant("metadata", items={"ssh-keys": "mine"})
    left = google.plant("toolkit", deployment="slurm-gcp-v5")
    assert [kind for kind, _ in left] == ["address"] * 2 + ["metadata"] * 7
    google.api("POST", f"{REGIONAL}/addresses", {"name": f"slurm-gcp-v5-net-nat-ips-{REGION}-0"}, status=409)
    metadata = google.api("GET", COMPUTE)["commonInstanceMetadata"]
    pruned = metadata | {"items": metadata["items"][:1]}
    google.change("POST", f"{COMPUTE}/setCommonInstanceMetadata", pruned)
    google.api("POST", f"{COMPUTE}/setCommonInstanceMetadata", pruned, status=412)
    assert google.planted() == [*left[:2], ("metadata", f"projects/{PROJECT}/metadata/ssh-keys")]

    google.plant("toolkit", deployment="hpc-slurm", version=6, state="live")
    google.plant("toolkit", deployment="old_one", state="dead")
    assert [one["name"] for one in google.instances(slurm_instance_role="controller")] == ["hpcslurm-controller"]
    assert [one["state"] for one in google.instances(ghpc_deployment="old_one")] == ["RUNNING"]
    google.plant("image", project="images", family="mine")
    assert google.api("GET", "compute/v1/projects/images/global/images/family/mine")["status"] == "READY"
    assert google.resources() == []


def test_faults_reach_google_too(paper_google):
    google = paper_google
    google.fault("throttle", action="compute:*", count=1)
    assert reason(google.api("GET", COMPUTE, status=403)) == "rateLimitExceeded"
    google.fault("lost_reply", action="buckets.insert", count=1)
    with pytest.raises(ConnectionError):
        bucket(google, "lost")

    def held():
        with pytest.raises(ConnectionError):
            bucket(google, "held")

    google.fault("hold", after=1)
    caller = threading.Thread(target=held)
    caller.start()
    assert google.control("GET", "held")["call"]["action"] == "buckets.insert"
    google.control("DELETE", "faults")
    caller.join()
    assert google.resources() == [("bucket", "held"), ("bucket", "lost")]


def test_the_real_gcloud_lists_what_was_made(paper_google, gcloud):
    network(paper_google)
    launch(paper_google, "head", "net")
    paper_google.change("POST", FILESTORE, filestore(), instanceId="home")
    bucket(paper_google)
    for command, wanted in {
        "compute instances list": ["head"],
        "compute networks list": ["default", "net"],
        "filestore instances list": ["home"],
        "storage buckets list": ["store"],
    }.items():
        assert [each["name"].rpartition("/")[2] for each in gcloud(*command.split())] == wanted
