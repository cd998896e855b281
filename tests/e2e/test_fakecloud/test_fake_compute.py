"""fakecloud's Compute Engine, with VMs that are only records."""

import uuid

from gcp_rig import COMPUTE, PROJECT, REGION, ZONE
from google_requests import (
    BOOT_DISK,
    GLOBAL,
    IMAGE,
    REGIONAL,
    SPOT,
    ZONAL,
    allow,
    bulk,
    codes,
    instance,
    launch,
    network,
    properties,
    reason,
    subnet,
    vm,
)
from rig import eventually

INSTANCES, BULK = f"{ZONAL}/instances", f"{ZONAL}/instances/bulkInsert"
STOCK_OUT = "ZONE_RESOURCE_POOL_EXHAUSTED"


def names(google):
    return sorted(each["name"] for each in google.instances())


def test_a_network_comes_and_goes_in_order(paper_google):
    google = paper_google
    network(google)
    allow(google, "ssh", ports=["22"])
    google.change("POST", f"{REGIONAL}/addresses", {"name": "nat", "labels": {"dropped": "yes"}})
    assert "labels" not in google.api("GET", f"{REGIONAL}/addresses/nat")
    nat = {"name": "nat", "sourceSubnetworkIpRangesToNat": "ALL_SUBNETWORKS_ALL_IP_RANGES"}
    manual = nat | {"natIpAllocateOption": "MANUAL_ONLY", "natIps": [f"regions/{REGION}/addresses/nat"]}
    google.change("POST", f"{REGIONAL}/routers", {"name": "r", "network": "global/networks/net", "nats": [manual]})
    assert google.api("GET", f"{REGIONAL}/addresses/nat")["status"] == "IN_USE"
    assert launch(google, "a", "net")["private_address"] == "10.0.0.2"
    assert [
        kind for kind, _ in google.resources()
    ] == "address disk firewall instance network router subnetwork".split()

    for held in (f"{REGIONAL}/addresses/nat", f"{REGIONAL}/subnetworks/net", f"{ZONAL}/disks/a"):
        assert reason(google.api("DELETE", held, status=400)) == "resourceInUseByAnotherResource"
    assert codes(google, google.api("DELETE", f"{GLOBAL}/networks/net")) == ["RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"]
    google.change("PATCH", f"{REGIONAL}/routers/r", {"nats": [nat | {"natIpAllocateOption": "AUTO_ONLY"}]})
    listed = google.api("GET", f"{REGIONAL}/addresses")["items"]
    assert [(one["status"], one.get("purpose")) for one in listed] == [("RESERVED", None), ("IN_USE", "NAT_AUTO")]
    google.change("PATCH", f"{GLOBAL}/firewalls/ssh", {"sourceRanges": ["35.235.240.0/20"]})
    assert google.api("GET", f"{GLOBAL}/firewalls/ssh")["allowed"] == [{"IPProtocol": "tcp", "ports": ["22"]}]

    for path in (f"{INSTANCES}/a", f"{REGIONAL}/routers/r", f"{REGIONAL}/addresses/nat", f"{GLOBAL}/firewalls/ssh"):
        google.change("DELETE", path)
    google.change("DELETE", f"{REGIONAL}/subnetworks/net")
    google.change("DELETE", f"{GLOBAL}/networks/net")
    assert google.resources() == []
    assert "items" not in google.api("GET", f"{GLOBAL}/routes", filter="network eq .*/net")


def test_operations_and_request_ids(paper_google):
    google, once = paper_google, str(uuid.uuid4())
    body = {"name": "net", "autoCreateSubnetworks": False}
    google.configure(transitions={"operation": 600}, wait_seconds=0)
    first = google.api("POST", f"{GLOBAL}/networks", body, requestId=once)
    assert google.api("POST", f"{GLOBAL}/networks", body, requestId=once) == first
    assert first["clientOperationId"] == once
    assert reason(google.api("POST", f"{GLOBAL}/networks", body, status=409)) == "alreadyExists"
    assert google.api("POST", f"{GLOBAL}/operations/{first['name']}/wait")["status"] == "RUNNING"
    assert reason(google.api("GET", f"{REGIONAL}/operations/{first['name']}", status=404)) == "notFound"
    child = {"name": "s", "network": "global/networks/net", "ipCidrRange": "10.0.0.0/24"}
    assert reason(google.api("POST", f"{REGIONAL}/subnetworks", child, status=400)) == "resourceNotReady"

    google.configure(transitions={"operation": 0.1}, wait_seconds=60)
    google.fault("failed_operation", action="disks.insert", count=1)
    assert codes(google, google.api("POST", f"{ZONAL}/disks", {"name": "d"})) == ["INTERNAL_ERROR"]
    google.change("POST", f"{ZONAL}/disks", {"name": "d", "sizeGb": "10"})
    google.change("POST", f"{ZONAL}/disks/d/resize", {"sizeGb": "20"})
    assert google.api("GET", f"{ZONAL}/disks/d", fields="sizeGb,name") == {"name": "d", "sizeGb": "20"}


def test_listings(paper_google):
    google, everywhere = paper_google, f"{COMPUTE}/aggregated/instances"
    google.change("POST", BULK, bulk(["a", "b", "c"], labels={"cluster": "one"}))
    launch(google, "other")

    def listed(text):
        return "".join(one["name"] for one in google.api("GET", INSTANCES, filter=text).get("items", []))

    assert listed('labels.cluster = "one" AND (name = a OR name = c)') == "ac"
    assert listed("(labels.cluster:*) (name != b)") == "ac"
    assert (listed("name eq [ab]|oth"), listed('(name ne a) (labels.cluster eq "o.e")')) == ("ab", "bc")
    for wrong in ("name eq a AND status = RUNNING", "name = a*", "colour = red", "name = a AND", "(name = a"):
        assert "filter" in google.api("GET", INSTANCES, filter=wrong, status=400)["error"]["message"]

    google.configure(page_size=2)
    pages, query = [], {"filter": "labels.cluster = one", "fields": "nextPageToken,items/*/instances(name)"}
    while not pages or "nextPageToken" in pages[-1]:
        pages.append(google.api("GET", everywhere, **query))
        query["pageToken"] = pages[-1].get("nextPageToken")
    assert [len(page.get("items", {}).get(f"zones/{ZONE}", {}).get("instances", [])) for page in pages] == [0, 2, 1]
    google.fault("between_pages", count=1)
    google.api("GET", everywhere, **query | {"pageToken": pages[0]["nextPageToken"]}, status=503)

    google.fault("unreachable", zone=ZONE)
    google.api("GET", everywhere, status=503)
    partial = google.api("GET", everywhere, returnPartialSuccess="true")
    assert (partial["unreachables"], partial["items"][f"zones/{ZONE}"]["warning"]["code"]) == (
        [f"zones/{ZONE}"],
        "UNREACHABLE",
    )
    google.configure(visibility_lag=600)
    google.change("POST", f"{REGIONAL}/addresses", {"name": "late"})
    assert "items" not in google.api("GET", f"{REGIONAL}/addresses")


def test_the_catalogue(paper_google):
    google, public = paper_google, "compute/v1/projects/schedmd-slurm-public/global/images"
    google.configure(zone_lacks={"us-central1-[bc]": ["a2-*"]}, quotas={"C2_CPUS": 8})
    found = google.api("GET", f"{COMPUTE}/aggregated/machineTypes", filter="name = a2-highgpu-2g")["items"]
    assert "warning" in found["zones/us-central1-b"]
    assert found[f"zones/{ZONE}"]["machineTypes"][0]["accelerators"][0]["guestAcceleratorCount"] == 2
    assert google.api("GET", f"{ZONAL}/machineTypes/c2-standard-60")["memoryMb"] == 240 << 10
    assert google.api("GET", f"{ZONAL}/acceleratorTypes/nvidia-tesla-t4")["maximumCardsPerInstance"] == 4
    image = google.api("GET", f"compute/v1/{IMAGE}")
    assert google.api("GET", f"{public}/{image['name']}") == image
    google.api("GET", f"{public}/family/slurm-gcp-5-12-hpc-centos-7", status=404)

    assert reason(google.api("POST", BULK, bulk(["a", "b", "c"]), status=403)) == "quotaExceeded"
    google.change("POST", BULK, bulk(["a", "b", "c"], least=1))
    assert {"metric": "C2_CPUS", "limit": 8, "usage": 8} in google.api("GET", REGIONAL)["quotas"]
    assert codes(google, google.api("POST", INSTANCES, instance("d"))) == ["QUOTA_EXCEEDED"]
    google.change("POST", f"{INSTANCES}/a/stop")
    launch(google, "d")
    assert codes(google, google.api("POST", f"{INSTANCES}/a/start")) == ["QUOTA_EXCEEDED"]


def test_an_instance_keeps_what_it_was_asked_to_be(paper_google):
    google = paper_google
    network(google)
    inside = {"name": "head", "addressType": "INTERNAL", "subnetwork": subnet("net")}
    google.change("POST", f"{REGIONAL}/addresses", inside)
    google.change("POST", f"{ZONAL}/disks", {"name": "home", "sizeGb": "50"})
    scratch = {"type": "SCRATCH", "autoDelete": True, "initializeParams": {"diskType": "local-ssd"}}
    wanted = {
        "advancedMachineFeatures": {"threadsPerCore": 1},
        "shieldedInstanceConfig": {"enableSecureBoot": True},
        "minCpuPlatform": "Intel Skylake",
        "canIpForward": True,
    }
    template = properties(
        machineType="n1-standard-8",
        disks=[BOOT_DISK | {"diskEncryptionKey": {"kmsKeyName": "key"}}, {"source": "home"}, scratch],
        guestAccelerators=[{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": 2}],
        scheduling={"onHostMaintenance": "TERMINATE"},
        **wanted,
    )
    google.change("POST", f"{GLOBAL}/instanceTemplates", {"name": "t", "properties": template})
    interfaces = [{"subnetwork": subnet("net"), "networkIP": "10.0.0.2", "nicType": "GVNIC"}, {"accessConfigs": [{}]}]
    own = {"name": "a", "networkInterfaces": interfaces, "params": {"resourceManagerTags": {"k": "v"}}}
    google.change("POST", INSTANCES, own, sourceInstanceTemplate="global/instanceTemplates/t")

    made, shown = vm(google, "a"), google.api("GET", f"{INSTANCES}/a")
    assert wanted.items() <= shown.items() and "params" not in shown and made["resource"]["params"] == own["params"]
    assert [disk["deviceName"] for disk in shown["disks"]] == ["persistent-disk-0", "persistent-disk-1", "local-ssd-0"]
    assert made["disks"][0]["diskEncryptionKey"] == {"kmsKeyName": "key"}
    assert [one["networkIP"] for one in shown["networkInterfaces"]] == ["10.0.0.2", "10.128.0.2"]
    twin = instance("b", networkInterfaces=interfaces[:1])
    assert codes(google, google.api("POST", INSTANCES, twin)) == ["IP_IN_USE_BY_ANOTHER_RESOURCE"]

    relabel = {"labels": {"node": "n1"}, "labelFingerprint": shown["labelFingerprint"]}
    google.change("POST", f"{INSTANCES}/a/setLabels", relabel)
    assert reason(google.api("POST", f"{INSTANCES}/a/setLabels", relabel, status=412)) == "conditionNotMet"
    google.change("DELETE", f"{INSTANCES}/a")
    assert [name.rpartition("/")[2] for kind, name in google.resources() if kind == "disk"] == ["home"]
    assert launch(google, "c", "net")["private_address"] == "10.0.0.3"


def test_what_is_refused(paper_google):
    google, policies = paper_google, f"{REGIONAL}/resourcePolicies"
    compact = {"name": "near", "groupPlacementPolicy": {"collocation": "COLLOCATED", "maxDistance": 2}}
    assert "beta API only" in google.api("POST", policies, compact, status=400)["error"]["message"]
    google.change("POST", policies.replace("/v1/", "/beta/"), compact)
    assert "maxDistance" not in google.api("GET", f"{policies}/near")["groupPlacementPolicy"]
    google.change("POST", f"{ZONAL}/disks", {"name": "old"})
    for says, changes in {
        "pd-standard disk type cannot": {
            "machineType": "n4-standard-2",
            "disks": [BOOT_DISK, {"source": f"zones/{ZONE}/disks/old"}],
        },
        "Unknown name": {"displayDevice": {}},
        "guest accelerators must use TERMINATE": {"machineType": "a2-highgpu-1g"},
        "placement policy must use TERMINATE": {"resourcePolicies": [f"regions/{REGION}/resourcePolicies/near"]},
        "AutomaticRestart": {"scheduling": SPOT | {"automaticRestart": True}},
        "smaller than the image": {
            "disks": [BOOT_DISK | {"initializeParams": {"sourceImage": IMAGE, "diskSizeGb": "9"}}]
        },
        "travels as a string": {"disks": [BOOT_DISK | {"initializeParams": {"diskSizeGb": 50}}]},
        "architecture": {"machineType": "t2a-standard-1"},
        "Label value": {"labels": {"key": "Capital"}},
        "does not exist in zone": {"machineType": "c2-standard-5"},
    }.items():
        assert says in google.api("POST", INSTANCES, instance("a", **changes), status=400)["error"]["message"]
    assert "regex" in google.api("POST", INSTANCES, instance("a_b"), status=400)["error"]["message"]
    assert "parameter" in google.api("GET", INSTANCES, colour="red", status=400)["error"]["message"]
    assert codes(google, google.api("POST", BULK, bulk(["a"], machineType="x/y"))) == ["INTERNAL_ERROR"]
    assert names(google) == []
    google.control("DELETE", "calls")


def test_bulk_inserts_in_a_shortage(paper_google):
    google = paper_google
    google.fault("shortage", type="c2-*", zone=ZONE, capacity=3)
    partial = google.change("POST", BULK, bulk(["a", "b"], least=1))
    assert partial["instancesBulkInsertOperationMetadata"]["perLocationStatus"][f"zones/{ZONE}"]["createdVmCount"] == 2
    failed = google.api("POST", BULK, bulk(["c", "d"]))
    assert (codes(google, failed), names(google)) == (["VM_MIN_COUNT_NOT_REACHED", STOCK_OUT], ["a", "b"])
    group = f'operationType = insert AND operationGroupId = "{failed["operationGroupId"]}"'
    own = google.api("GET", f"{ZONAL}/operations", filter=group)["items"]
    assert {one["targetLink"][-1]: codes(google, one) for one in own} == {"c": [], "d": [STOCK_OUT]}
    google.change("POST", BULK, bulk(["c"]))  # the room that was rolled back

    denied = {"locations": {"zones/us-central1-b": {"preference": "DENY"}}}
    google.change("POST", f"{REGIONAL}/instances/bulkInsert", bulk(["e"]) | {"locationPolicy": denied})
    assert vm(google, "e")["zone"] == "us-central1-c"
    spread = {"count": "3", "namePattern": "n-##", "locationPolicy": {"targetShape": "BALANCED"}}
    google.change("POST", f"{REGIONAL}/instances/bulkInsert", spread | {"instanceProperties": properties()})
    assert [vm(google, f"n-0{number}")["zone"][-1] for number in (1, 2, 3)] == ["b", "c", "f"]

    google.control("DELETE", "faults")
    google.fault("shortage", market="spot", at_once=True)
    assert reason(google.api("POST", BULK, bulk(["f"], scheduling=SPOT), status=503)) == "insufficientCapacity"
    google.configure(transitions={"pending": 600})
    for number in range(10):
        google.api("POST", BULK, bulk([f"slow-{number}"]))
    assert reason(google.api("POST", BULK, bulk(["eleventh"]), status=403)) == "rateLimitExceeded"


def test_reservations_and_preemption(paper_google):
    google = paper_google
    reserved = {"count": "1", "instanceProperties": {"machineType": "c2-standard-4"}}
    google.plant("reservation", name="mine", zone=ZONE, specificReservation=reserved)
    key = {"consumeReservationType": "SPECIFIC_RESERVATION", "key": "compute.googleapis.com/reservation-name"}
    affinity = key | {"values": [f"projects/{PROJECT}/reservations/mine"]}
    google.fault("shortage", market="on-demand")
    google.change("POST", BULK, bulk(["a", "b"], least=1, reservationAffinity=affinity))
    assert google.api("GET", f"{ZONAL}/reservations/mine")["specificReservation"]["inUseCount"] == "1"

    google.plant("reservation", name="dense", zone=ZONE, specificReservation=reserved, deploymentType="DENSE")
    dense = bulk(["c"], reservationAffinity=key | {"values": [f"projects/{PROJECT}/reservations/dense"]})
    assert "RESERVATION_BOUND" in google.api("POST", BULK, dense, status=400)["error"]["message"]

    launch(google, "gone", scheduling=SPOT)
    kept = launch(google, "kept", scheduling={"provisioningModel": "SPOT"})

    def notice(query=""):
        path = f"computeMetadata/v1/instance/preempted{query}"
        return google.request("GET", path, headers={"Metadata-Flavor": "Google"}, source=kept["source_address"])

    _, headers, before = notice()
    google.control("POST", "interrupt", {"id": "gone", "seconds": 0})
    google.control("POST", "interrupt", {"id": kept["id"], "seconds": 0.1})
    assert (before, notice(f"?wait_for_change=true&last_etag={headers['ETag']}")[2]) == (b"FALSE", b"TRUE")
    eventually("it stops", lambda: vm(google, "kept")["state"] == "TERMINATED")
    assert names(google) == ["a", "kept"]
    assert (
        len(google.api("GET", f"{ZONAL}/operations", filter="operationType = compute.instances.preempted")["items"])
        == 2
    )
