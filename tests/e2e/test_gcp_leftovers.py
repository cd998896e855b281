"""`leftovers` in a project where the Cluster Toolkit has been."""

import pytest
from gcp_rig import COMPUTE, PROJECT, blueprint

OTHER_KEYS = {"ssh-keys": "ada:ssh-ed25519 AAAA", "enable-oslogin": "TRUE", "team-slurm-notes": "a\nb"}


def listed(google):
    document = google.operator.ask("leftovers", "--project", PROJECT, status=None)
    assert document["ok"] == (document["leftovers"] == [])
    return document["leftovers"]


def delete(google, deployment, *flags, status=0):
    return google.operator.ask("leftovers", "--project", PROJECT, "--delete", deployment, *flags, status=status)


def metadata(google):
    return {each["key"]: each["value"] for each in google.api("GET", COMPUTE)["commonInstanceMetadata"]["items"]}


def names(resources):
    return sorted(each.rpartition("/")[2] for each in resources)


def test_the_nine_leftovers_are_listed_and_go_alone(paper_google):
    google = paper_google
    assert listed(google) == []
    others = google.plant("metadata", items=OTHER_KEYS) + google.plant("address", name="web", region="us-central1")
    nine = google.plant("toolkit", deployment="slurm-gcp-v5")
    found = listed(google)
    assert len(nine) == 9 and names(each["id"] for each in found) == names(name for _, name in nine)
    assert {(each["deployment"], each["made_by"]) for each in found} == {("slurm-gcp-v5", "toolkit")}

    assert (
        "--yes"
        in google.operator.run("leftovers", "--project", PROJECT, "--delete", "slurm-gcp-v5", status=None).stderr
    )
    assert delete(google, "another")["deleted"] == [] and google.calls(mutates=True) == []
    google.fault("error", action="projects.setCommonInstanceMetadata", code="conditionNotMet", status=412, count=1)
    assert len(delete(google, "slurm-gcp-v5")["deleted"]) == 9
    assert metadata(google) == OTHER_KEYS and sorted(google.planted()) == sorted(others) and listed(google) == []


@pytest.mark.parametrize("version", [5, 6])
def test_a_dead_deployment_goes_and_its_data_only_when_asked(paper_google, version):
    google = paper_google
    google.plant("toolkit", deployment="old_lab", state="dead", version=version)
    assert {each["deployment"] for each in listed(google)} == {"old_lab"}
    assert sorted(each["kind"] for each in delete(google, "old_lab")["kept"]) == ["filestore", "network"]
    delete(google, "old_lab", "--delete-data")
    assert google.planted() == []


@pytest.mark.parametrize("version", [5, 6])
def test_a_live_deployment_loses_nothing_even_to_a_namesake(paper_google, version):
    google = paper_google
    live = google.plant("toolkit", deployment="hpc-cluster-one", state="live", version=version)
    assert listed(google) == []
    assert delete(google, "hpc-cluster-one", "--delete-data", status=1)["findings"][0]["code"] == "live"
    assert delete(google, "hpccluster")["deleted"] == []
    google.plant("toolkit", deployment="hpc-cluster-two", version=6)
    assert [each["kind"] for each in delete(google, "hpc-cluster-two")["deleted"]] == ["address"] * 2
    assert sorted(google.planted()) == sorted(live)


def test_neap_comes_up_beside_the_leftovers_and_is_not_one(paper_google):
    google = paper_google
    google.plant("toolkit", deployment="test")
    google.operator.ask("up", *google.prepare(blueprint()), "--no-wait")
    ours = google.resources()
    assert len(listed(google)) == 9 and len(delete(google, "test")["deleted"]) == 9
    assert delete(google, "test", status=1)["findings"][0]["code"] == "live" and google.resources() == ours


def test_a_network_that_a_vm_of_anyone_uses_is_alive(paper_google):
    google = paper_google
    google.plant("toolkit", deployment="lab", state="dead")
    image = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-hpc-rocky-linux-8"
    google.plant(
        "instance",
        name="notebook",
        zone="us-central1-a",
        machineType="zones/us-central1-a/machineTypes/n2-standard-2",
        disks=[{"boot": True, "initializeParams": {"sourceImage": image}}],
        networkInterfaces=[{"subnetwork": "regions/us-central1/subnetworks/lab-primary-subnet"}],
    )
    assert listed(google) == [] and "notebook" in delete(google, "lab", status=1)["findings"][0]["message"]
