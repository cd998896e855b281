"""Runs tests/probes/contract.cpp on a live cluster of each provider."""

import base64
import re
import shutil
import subprocess

import pytest
from cloud_rig import ADMINISTRATOR, REGION, aws_file
from gcp_rig import PROJECT, blueprint
from rig import PROGRAM, ROOT, cluster_file, eventually, resources

PROBE = ROOT / "build/release/contract-probe"
EVERY_USER = pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)


def assert_passed(output):
    assert re.search(r"\[  PASSED  \] [1-9]", output) and "FAILED" not in output, output


def probe(operator, provider, suite, **variables):
    """Runs it in neap's place, so as the same user."""
    argv = [*operator.argv[:-1], shutil.copy(PROBE, operator.folder), f"--gtest_filter={suite}.*"]
    environment = (
        operator.environment | {"PROVIDER": provider, "AWS_REGION": REGION, "GOOGLE_CLOUD_PROJECT": PROJECT} | variables
    )
    done = subprocess.run(argv, env=environment, cwd=operator.folder, capture_output=True, text=True)
    assert_passed(done.stdout + done.stderr)


def install_probe(cluster, node="head"):
    text = base64.b64encode(PROBE.read_bytes()).decode()
    cluster.sh("base64 -d >/var/tmp/probe; chmod 755 /var/tmp/probe", node=node, root=True, stdin=text)


def probe_on(cluster, tests, node="head", variables=""):
    return cluster.sh(f"{variables} /var/tmp/probe --gtest_filter='{tests}'", node=node, root=True, status=None)


def test_local(operator):
    operator.up(cluster_file())
    probe(operator, "local", "Contract")


def test_aws(paper_cloud):
    paper_cloud.operator.ask("up", paper_cloud.prepare(aws_file()), "--no-wait")
    paper_cloud.configure(page_size=2)
    probe(paper_cloud.operator, "aws", "Contract", **ADMINISTRATOR)  # it also does what the controller does


def test_google(paper_google):
    paper_google.operator.ask("up", *paper_google.prepare(blueprint()), "--no-wait")
    paper_google.configure(page_size=2)
    probe(paper_google.operator, "gcp", "Contract")


@pytest.mark.parametrize("is_compact", [False, True])
def test_what_only_google_has(paper_google, is_compact):
    file = blueprint({"zones": ["us-central1-b"], "enable_placement": is_compact})
    paper_google.operator.ask("up", *paper_google.prepare(file), "--no-wait")
    paper_google.fault("shortage", zone="us-central1-a")
    paper_google.fault("shortage", zone="us-central1-b", capacity=2)
    probe(paper_google.operator, "gcp", "Google")


def test_a_google_listing_that_lags(paper_google):
    paper_google.operator.ask("up", *paper_google.prepare(blueprint()), "--no-wait")
    paper_google.configure(visibility_lag=1000)
    probe(paper_google.operator, "gcp", "GoogleLag")


def test_what_only_aws_has(paper_cloud, aws):
    cloud, ec2, s3 = paper_cloud, aws("ec2"), aws("s3")
    s3.create_bucket(Bucket="site", CreateBucketConfiguration={"LocationConstraint": REGION})
    s3.put_object(Bucket="site", Key="large", Body=b"#" * (2**20 + 1))
    s3.put_object(Bucket="site", Key="slurm.conf", Body=b"# caf\xe9\nMaxJobCount=777\n")
    tag = {"Key": "team", "Value": "own"}
    cloud.operator.ask("up", cloud.prepare(aws_file(resources(0, 4, Tags=[tag]))), "--no-wait")
    cloud.configure(iam_lag=4)
    cloud.fault("shortage", type="c5.large", capacity=2)
    probe(cloud.operator, "aws", "Aws", **ADMINISTRATOR)
    tagged = [{"Name": "tag:team", "Values": ["own"]}]
    assert [each["tags"]["team"] for each in cloud.instances() if each["tags"]["neap:name"] != "head"] == ["own"] * 3
    assert len(ec2.describe_volumes(Filters=tagged)["Volumes"]) == 3
    assert len(ec2.describe_network_interfaces(Filters=tagged)["NetworkInterfaces"]) == 3


@EVERY_USER
def test_a_local_host_changes_in_place_and_injects_faults(operator, debian_13):
    cluster = operator.up(cluster_file(SharedStorage=[{"Name": "data", "StorageType": "Efs", "MountDir": "/data"}]))
    install_probe(cluster)
    assert_passed(probe_on(cluster, "Node.*:LocalNode.*"))
    probe(operator, "local", "Local", DEBIAN_13=str(debian_13), PROGRAM=shutil.copy(PROGRAM, operator.folder / "first"))


def test_a_local_store_on_a_full_disk_says_so(operator):
    operator.home.mkdir()
    one_page = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4k none "$NEAP_HOME" && exec "$@"', "sh")
    done = operator.run("up", operator.write("test.yaml", cluster_file()), "--yes", wrapper=one_page, status=1)
    assert "its disk is full" in done.stderr and "NEAP_HOME" in done.stderr


def test_a_local_instance_is_reclaimed(operator):
    operator.up(cluster_file())
    probe(operator, "local", "LocalReclaim")


def test_an_aws_node_and_its_spot_notice(cloud):
    cluster = cloud.up(aws_file({"CapacityType": "SPOT", **resources(1, 1)}))
    node, (instance,) = "q-st-c-1", cloud.instances("q/c")
    install_probe(cluster, node)
    # Only systemd's units are told where the fake is.
    fake = " ".join(cluster.sh("systemctl show-environment | grep ^AWS_", node=node, root=True).split())
    assert "AWS_EC2_METADATA_SERVICE_ENDPOINT=" in fake and "AWS_ENDPOINT_URL=" in fake
    assert_passed(probe_on(cluster, "Node.*", node, fake))
    # Else it would pass the notice on, and the controller would end the node under the probe.
    cluster.sh("systemctl stop neap-agent", node=node, root=True)
    cloud.control("POST", "interrupt", {"id": instance["id"], "seconds": 600})
    assert_passed(probe_on(cluster, "Node.Knows*", node, f"{fake} RECLAIMED=1"))
    cloud.control("POST", "interrupt", {"id": instance["id"], "seconds": 0.1})
    eventually("it is gone", lambda: instance["id"] not in [each["id"] for each in cloud.instances()])


def test_a_google_node_and_its_spot_notice(google):
    cluster = google.up(blueprint({"enable_spot_vm": True, "node_count_static": 1}))
    node, (instance,) = "test-c-0", google.instances(slurm_instance_role="compute")
    install_probe(cluster, node)
    fake = " ".join(cluster.sh("systemctl show-environment | grep -E 'GCP|GCE'", node=node, root=True).split())
    assert "GCE_METADATA_HOST=" in fake and "NEAP_GCP_ENDPOINT_URL=" in fake
    assert_passed(probe_on(cluster, "Node.*", node, fake))
    google.control("POST", "interrupt", {"id": instance["id"], "seconds": 600})
    eventually("the agent passes the notice on", lambda: cluster.events("reclaim_notice"))
