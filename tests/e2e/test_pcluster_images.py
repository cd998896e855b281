"""The pcluster verbs about images."""

import json
import re
import tarfile
from pathlib import Path

from cloud_rig import REGION
from image_rig import NEW, OLD, end_aws_builder, image_file, kernel
from rig import eventually
from test_pcluster import DRY_RUN, EVENT, STREAM, TIME, assert_shape, pcluster

TAGS = [{"key": str, "value": str}]
SUMMARY = dict.fromkeys("imageId imageBuildStatus region version".split(), str)
SUMMARY |= {"cloudformationStackArn": str, "cloudformationStackStatus": str}
IMAGE = SUMMARY | {
    "creationTime": TIME,
    "imageConfiguration": {"url": str},
    "imageBuildLogsArn": str,
    "imagebuilderImageStatus": str,
    "cloudformationStackCreationTime": TIME,
    "cloudformationStackTags": TAGS,
}
AMI = dict.fromkeys(["amiName", "architecture", "state", "description"], str)
BUILT = IMAGE | {"ec2AmiInfo": AMI | {"amiId": re.compile("ami-[0-9a-f]{17}"), "tags": TAGS}}
FAILED = IMAGE | {"imagebuilderImageStatusReason": str, "cloudformationStackStatusReason": str}


def listed(operator, status):
    return pcluster(operator, "list-images", "--image-status", status)["images"]


def test_a_script_s_image_verbs_are_rehearsed_on_this_machine(operator):
    operator.environment["NEAP_PROVIDER"] = "local"
    file = image_file(operator, "base", "ami-0123456789abcdef0", {"drivers.sh": kernel(OLD, "lustre")}, Region=REGION)
    build = ["build-image", "-i", "base", "-c"]
    assert pcluster(operator, *build, file, "--dryrun", "true", status=1)["message"] == DRY_RUN
    bad = pcluster(operator, *build, operator.write("bad.yaml", {"Build": {"Parent": "host"}}), status=1)
    assert bad["message"] == "Invalid image configuration."
    assert [each["type"] for each in bad["configurationValidationErrors"]] == ["ConfigSchemaValidator"]
    assert pcluster(operator, "describe-image", "-i", "base", status=1)["message"].startswith("No image or stack")
    assert operator.files() == []

    begun = pcluster(operator, *build, file)["image"]
    assert_shape(begun, SUMMARY, "begun")
    assert begun["imageBuildStatus"] == "BUILD_IN_PROGRESS"
    assert "already exists" in pcluster(operator, *build, file, status=1)["message"]
    eventually("it is built", lambda: listed(operator, "AVAILABLE"))
    base = pcluster(operator, "describe-image", "-i", "base")
    assert_shape(base, BUILT, "base")
    assert base["imageBuildStatus"] == "BUILD_COMPLETE"
    assert (
        Path(base["imageConfiguration"]["url"].removeprefix("file://")).read_text()
        == (operator.folder / file).read_text()
    )

    swaps = image_file(operator, "lab", base["ec2AmiInfo"]["amiId"], {"upgrade.sh": kernel(NEW) + "echo upgraded"})
    failed = pcluster(operator, "build-image", "-i", "lab", "-c", swaps, "--wait", status=1)
    assert_shape(failed, FAILED, "failed")
    reason = failed["imagebuilderImageStatusReason"]
    assert reason.startswith(f"the script upgrade.sh changed the kernel from {OLD} to {NEW}, which lacks the lustre")
    assert pcluster(operator, "describe-image", "-i", "lab") == failed
    assert [(each["imageId"], each["imageBuildStatus"]) for each in listed(operator, "FAILED")] == [
        ("lab", "BUILD_FAILED")
    ]

    [stream] = pcluster(operator, "list-image-log-streams", "-i", "lab")["logStreams"]
    assert_shape(stream, STREAM, "stream")
    log = ["get-image-log-events", "-i", "lab", "--log-stream-name", stream["logStreamName"]]
    assert "upgraded" in pcluster(operator, *log, "--query", "events[].message")
    events = pcluster(operator, "get-image-stack-events", "-i", "lab")["events"]
    assert_shape(events, [EVENT], "events")
    assert (events[0]["resourceStatus"], events[0]["resourceStatusReason"]) == ("CREATE_FAILED", reason)
    with tarfile.open(
        pcluster(operator, "export-image-logs", "-i", "lab", "--output-file", "l.tgz")["path"]
    ) as archive:
        saved = {Path(each.name).name: archive.extractfile(each).read().decode() for each in archive}
    assert json.loads(saved["lab-cfn-events"]) == events and "upgraded" in saved["3.14.2-1"]

    for name in ("lab", "base"):
        assert pcluster(operator, "delete-image", "-i", name)["image"]["imageBuildStatus"] == "DELETE_IN_PROGRESS"
    assert list((operator.home / "images").iterdir()) == []


def test_an_ami_is_finished_without_a_further_command(paper_cloud, aws):
    cloud, operator = paper_cloud, paper_cloud.operator
    operator.environment["AWS_REGION"] = REGION
    official = pcluster(operator, "list-official-images", "--os", "ubuntu2204", "--architecture", "x86_64")
    assert_shape(official, {"images": [dict.fromkeys("amiId os name version architecture".split(), str)]}, "official")
    [parent] = official["images"]
    assert pcluster(operator, "list-official-images", "--os", "plan9", status=1)["message"].startswith("Bad Request: ")

    sharing = {
        "DistributionConfiguration": {"LaunchPermission": '{"UserIds": ["210987654321"]}'},
        "NodePackage": "s3://a/b",
    }
    file = image_file(operator, "lab", parent["amiId"], {}, Region=REGION, DevSettings=sharing)
    cloud.control("POST", "assume", (operator.folder / file).read_text())
    build = ["build-image", "-i", "lab", "-c", file]
    assert "conflicts" in pcluster(operator, *build, "-r", "us-east-2", status=1)["message"]
    [refusal] = pcluster(operator, *build, status=1)["configurationValidationErrors"]
    assert ("NodePackage" in refusal["message"], cloud.resources()) == (True, [])
    pcluster(operator, *build, "--suppress-validators", f"type:{refusal['type']}")
    assert_shape(listed(operator, "PENDING"), [SUMMARY], "pending")

    end_aws_builder(cloud, aws, {"done": True})
    built = ["bucket", "image", "snapshot"]
    eventually("the builder has gone", lambda: sorted(kind for kind, _ in cloud.resources()) == built)
    lab = pcluster(operator, "describe-image", "-i", "lab")
    assert_shape(lab, BUILT, "lab")
    [ami] = aws("ec2").describe_images(ImageIds=[lab["ec2AmiInfo"]["amiId"]])["Images"]
    assert (ami["Name"], ami["Description"]) == (lab["ec2AmiInfo"]["amiName"], lab["ec2AmiInfo"]["description"])
    assert "--force true" in pcluster(operator, "delete-image", "-i", "lab", status=1)["message"]
    pcluster(operator, "delete-image", "-i", "lab", "--force", "true")
    assert cloud.resources() == []
