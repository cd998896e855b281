"""What fakecloud makes exist for a blueprint."""

import pytest
from fakecloud.assume import assume
from fakecloud.gcp import inventory
from gcp_rig import PROJECT, REGION, ZONE
from google_requests import BOOT_DISK, EVERYTHING, ZONAL, bulk, token_of, vm

BLUEPRINT = """
blueprint_name: lab
vars:
  project_id:
  deployment_name: lab
  region: us-central1
  zone: us-central1-a
  net: {name: campus}
  instance_image: {project: gallery, family: $(vars.deployment_name)-image}
deployment_groups:
- group: primary
  modules:
  - id: net
    source: modules/network/pre-existing-vpc
    settings: {network_name: $(vars.net.name), subnetwork_name: ((var.deployment_name))}
  - id: own
    source: modules/network/vpc
  - id: home
    source: modules/file-system/pre-existing-network-storage
    settings: {server_ip: 10.9.0.2, remote_mount: export}
  - id: data
    source: modules/file-system/pre-existing-network-storage
    settings: {fs_type: gcsfuse, remote_mount: "gs://readings"}
  - id: later
    source: modules/file-system/pre-existing-network-storage
    settings: {fs_type: gcsfuse, remote_mount: $(made.gcs_bucket_name)}
  - id: nodes
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    settings:
      reservation_name: held
      machine_type: c2-standard-4
      node_count_dynamic_max: 2
      additional_networks:
      - subnetwork: projects/host/regions/us-central1/subnetworks/shared
      - subnetwork: projects/any/regions/us-central1/subnetworks/lab-primary-subnet
  - id: login
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-login
    settings: {instance_template: pattern}
  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    settings:
      service_account_email: keeper@test-project.iam.gserviceaccount.com
      instance_image: {project: schedmd-slurm-public, family: slurm-gcp-5-12-hpc-centos-7}
"""


def test_a_controller_can_use_what_the_blueprint_names(paper_google):
    google, keeper = paper_google, f"keeper@{PROJECT}.iam.gserviceaccount.com"
    assert google.prepare(BLUEPRINT)[1:] == [f"--vars=project_id={PROJECT}"]
    planted = google.planted()
    assert [name.rpartition("/")[2] for kind, name in planted if kind not in ("binding", "firewall")] == [
        *("readings", "lab-image-v1", "pattern", "shared", "campus", "export", "held", keeper, "shared", "lab")
    ]
    google.prepare(BLUEPRINT)
    assert (google.planted(), google.resources()) == (planted, [])

    key = {"consumeReservationType": "SPECIFIC_RESERVATION", "key": "compute.googleapis.com/reservation-name"}
    subnets = ["regions/us-central1/subnetworks/lab", "projects/host/regions/us-central1/subnetworks/shared"]
    request = bulk(
        ["a", "b"],
        disks=[BOOT_DISK | {"initializeParams": {"sourceImage": "projects/gallery/global/images/family/lab-image"}}],
        networkInterfaces=[{"subnetwork": link} for link in subnets],
        reservationAffinity=key | {"values": ["held"]},
        serviceAccounts=[{"email": keeper, "scopes": EVERYTHING}],
    )
    token = token_of(google, keeper)
    google.change("POST", f"{ZONAL}/instances/bulkInsert", request, token=token)
    assert vm(google, "b")["zone"] == ZONE
    google.api("GET", "storage/v1/b/readings/o", token=token)


@pytest.mark.parametrize("project", ["any-project", "example.com:lab"])
def test_without_a_project_they_exist_in_every_one(paper_google, project):
    paper_google.control("POST", "assume", BLUEPRINT)
    subnet = paper_google.api("GET", f"compute/v1/projects/{project}/regions/us-central1/subnetworks/lab")
    assert subnet["network"].endswith(f"projects/{project}/global/networks/campus")


def test_all_that_the_corpus_names_can_exist(cloud, shared, capsys):
    for path in sorted((shared / "toolkit/corpus").glob("v[56]/*.yaml")):
        with cloud.core:
            assume(cloud.world, cloud.google, path.read_text(), {"project_id": PROJECT, "region": REGION, "zone": ZONE})
    assert capsys.readouterr().err == ""
    made = inventory.resources(cloud.google.world, "planted")
    assert {"image", "reservation", "subnetwork"} <= {each["kind"] for each in made}
