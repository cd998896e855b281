"""neap image, on both clouds."""

import itertools
import json
import shutil

import pytest
from cloud_rig import REGION, SUBNETS, aws_file
from gcp_rig import COMPUTE, PROJECT, ZONE, blueprint
from image_rig import NEW, codes, end_aws_builder, image, image_file, kernel
from rig import eventually, resources

PARENT = "ami-0123456789abcdef0"
GROUP = "sg-0123456789abcdef0"
GOOGLE_PARENT = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-debian-12"
GOOGLE = {"Provider": "gcp", "Gcp": {"Project": PROJECT, "Zone": ZONE, "Family": "labs"}}
INSTALLS = "printf '#!/bin/sh\\necho from the image\\n' > /usr/local/bin/tool; chmod 755 /usr/local/bin/tool"
COMPONENT = """
schemaVersion: 1.0
parameters: [{Folder: {type: string, default: /opt/lab}}]
phases:
  - name: validate
    steps:
      - {name: Look, action: ExecuteBash, inputs: {commands: ['echo validated >> {{ Folder }}/notes']}}
  - name: build
    steps:
      - {name: Ask, action: ExecuteBash, inputs: {commands: ['echo noise >&2', 'tool']}}
      - {name: Again, action: Reboot}
      - name: Note
        action: CreateFile
        inputs: [{path: '{{ Folder }}/notes', content: "{{ build.Ask.outputs.stdout }}\\n", permissions: 644}]
      - {name: Flaky, action: ExecuteBinary, onFailure: Ignore, maxAttempts: 2, inputs: {path: /bin/false}}
"""


def aws_image_file(cloud, scripts, parent=PARENT, build=None, **top):
    file = image_file(cloud.operator, "lab", parent, scripts, build, Region=REGION, **top)
    cloud.control("POST", "assume", (cloud.operator.folder / file).read_text())
    return file


def google_image_file(google, scripts):
    return image_file(google.operator, "lab", GOOGLE_PARENT, scripts, {"InstanceType": "n2-standard-2"}, Neap=GOOGLE)


def kinds(cloud):
    return sorted(kind for kind, _ in cloud.resources())


def expect_lost_drivers(refused):
    assert (refused["state"], refused["id"], codes(refused)) == ("failed", "", ["lost_kernel_module"] * 2)
    for finding, module in zip(refused["findings"], ("lustre", "nvidia"), strict=True):
        assert finding["message"].startswith("the script upgrade.sh changed the kernel from ")
        assert finding["message"].endswith(f"to {NEW}, which lacks the {module} module that the parent had")


def test_an_ami_is_refused_or_built_and_boots_a_cluster(cloud, aws):
    operator = cloud.operator
    named = [{"Name": "name", "Values": ["aws-parallelcluster-3.14.2-ubuntu-2204-lts-hvm-x86_64*"]}]
    official = aws("ec2").describe_images(Owners=["amazon"], Filters=named)["Images"][0]["ImageId"]
    file = aws_image_file(cloud, {"upgrade.sh": kernel(NEW, "efa")}, official)
    expect_lost_drivers(image(operator, "build", file, status=1))
    assert kinds(cloud) == ["bucket"]

    made = aws("imagebuilder").create_component(name="notes", semanticVersion="1.0.0", platform="Linux", data=COMPONENT)
    components = [{"Type": "script", "Value": "s3://site/install.sh"}]
    components.append({"Type": "arn", "Value": made["componentBuildVersionArn"]})
    file = aws_image_file(cloud, {}, build={"Components": components})
    aws("s3").put_object(Bucket="site", Key="install.sh", Body=INSTALLS)
    assert image(operator, "build", file, "--no-wait")["state"] == "building"
    eventually("the builder stops", lambda: [each["state"] for each in cloud.instances()] == ["stopped"])
    shutil.rmtree(operator.home)
    eventually("another operator finishes it", lambda: image(operator, "list", "--region", REGION)["images"][0]["id"])
    lab = image(operator, "build", file)
    assert (lab["state"], kinds(cloud)) == ("available", ["bucket", "image", "snapshot"])
    lustre, flaky, again = lab["findings"]
    assert again["code"] == "image_unchanged"
    assert "AWS publishes no Lustre client for Debian" in lustre["message"]
    assert (flaky["severity"], image(operator, "logs", "lab")["log"].count("is tried again")) == ("warning", 1)

    with_gpus = aws_file(resources(0, 1, InstanceType="g4dn.xlarge"))
    unfit = image(operator, "check", "lab", "--for", cloud.prepare(with_gpus), status=1)
    assert codes(unfit) == ["no_kernel_module"]
    assert unfit["findings"][0]["message"].startswith("on q/c, the running kernel")
    assert kinds(cloud) == ["bucket", "image", "snapshot"]

    cluster = cloud.up(aws_file(resources(1, 1), Image={"Os": "ubuntu2204", "CustomAmi": lab["id"]}))
    assert cluster.job("tool; cat /opt/lab/notes").splitlines() == ["from the image", "from the image", "validated"]
    assert cluster.sh("cat /etc/machine-id") != cluster.job("cat /etc/machine-id")
    assert image(operator, "delete", "lab", status=1)["findings"][0]["message"].endswith("used by the cluster test")
    cluster.ask("down")
    image(operator, "delete", "lab")
    assert cloud.resources() == []


def test_a_google_image_is_refused_or_built_and_boots_a_cluster(google):
    operator = google.operator
    expect_lost_drivers(
        image(operator, "build", google_image_file(google, {"upgrade.sh": kernel(NEW, "efa")}), status=1)
    )
    assert kinds(google) == ["bucket"]
    lab = image(operator, "build", google_image_file(google, {"install.sh": INSTALLS}))
    assert (lab["id"], lab["modules"]) == (f"projects/{PROJECT}/global/images/lab", ["efa", "lustre", "nvidia"])
    assert kinds(google) == ["bucket", "image"]

    own = {"instance_image": {"family": "labs", "project": PROJECT}}
    file = blueprint({"node_count_static": 1, "node_count_dynamic_max": 0, **own})
    arguments = [str(operator.write("test.yaml", file))]
    assert image(operator, "check", "lab", "--for", *arguments)["state"] == "checked"
    cluster = operator.up(file)
    assert cluster.job("tool") == "from the image"
    assert codes(image(operator, "delete", "lab", status=1)) == ["image_in_use"]
    cluster.ask("down")
    image(operator, "delete", "lab")
    assert google.resources() == []


class OnPaper:
    """A cloud whose builders are records, so the test says their last words for them."""

    def __init__(self, request):
        self.is_aws = request.param == "paper_cloud"
        self.cloud = request.getfixturevalue(request.param)
        self.aws = request.getfixturevalue("aws") if self.is_aws else None
        self.file = aws_image_file(self.cloud, {}) if self.is_aws else google_image_file(self.cloud, {})
        self.place = ("--region", REGION) if self.is_aws else ("--project", PROJECT)

    def ask(self, verb, *arguments, status=0):
        return image(self.cloud.operator, verb, *arguments, *self.place, status=status)

    def power_off(self, report):
        if self.is_aws:
            end_aws_builder(self.cloud, self.aws, report)
            return
        (builder,) = [each for each in self.cloud.control("GET", "instances") if each["state"] != "terminated"]
        (bucket,) = [name for kind, name in self.cloud.resources() if kind == "bucket"]
        text = json.dumps({"format": 1, "token": builder["labels"]["neap-build"], **report})
        upload = {"uploadType": "media", "name": "reports/builder.json"}
        self.cloud.api("POST", f"upload/storage/v1/b/{bucket}/o", text.encode(), **upload)
        self.cloud.finished(self.cloud.api("POST", f"{COMPUTE}/zones/{ZONE}/instances/{builder['name']}/stop"))


@pytest.fixture(params=["paper_cloud", "paper_google"])
def paper(request):
    return OnPaper(request)


def test_nothing_leaks_when_neap_is_killed_after_any_call(paper):
    cloud = paper.cloud
    built = ["bucket", "image", "snapshot"] if paper.is_aws else ["bucket", "image"]
    for nth in itertools.count(1):
        was_killed = cloud.killed_after(nth, "image", "build", paper.file, "--no-wait")
        assert [each["name"] for each in paper.ask("list")["images"]] == ["lab"]
        paper.ask("build", paper.file, "--no-wait")
        paper.power_off({"done": True})
        was_killed |= cloud.killed_after(nth, "image", "list", *paper.place)
        assert (paper.ask("list", "lab")["state"], kinds(cloud)) == ("available", built)
        was_killed |= cloud.killed_after(nth, "image", "delete", "lab", *paper.place)
        paper.ask("delete", "lab", status=None)
        assert cloud.resources() == []
        if not was_killed:
            break
    assert nth > 5


def test_a_build_that_is_cut_short_can_be_deleted_and_a_stopped_builder_is_a_failure(paper):
    cloud = paper.cloud
    paper.ask("build", paper.file, "--no-wait")
    launch = next(
        n
        for n, call in enumerate(cloud.calls(mutates=True), 1)
        if call["action"] in ("RunInstances", "instances.insert")
    )
    paper.power_off({"step": "the script halt.sh"})
    left = cloud.operator.ask("leftovers", status=1)["leftovers"]
    assert {(each["deployment"], each["made_by"]) for each in left} == {("lab", "neap-image")}
    (failed,) = paper.ask("list")["images"]
    assert failed["findings"][0]["message"] == "the builder powered off at the script halt.sh"
    assert kinds(cloud) == ["bucket"]
    assert cloud.operator.ask("leftovers", *paper.place)["leftovers"] == []
    assert cloud.operator.ask("list", *paper.place)["clusters"] == []
    paper.ask("delete", "lab")

    file = json.loads((cloud.operator.folder / paper.file).read_text())
    file["Build"]["InstanceType"] = "c6g.large" if paper.is_aws else "t2a-standard-2"
    assert codes(paper.ask("build", cloud.operator.write("arm.yaml", file), status=1)) == ["wrong_architecture"]

    cloud.configure(visibility_lag=0.5)
    assert cloud.killed_after(launch, "image", "build", paper.file, "--no-wait")
    paper.ask("delete", "lab")
    assert cloud.resources() == []

    cloud.configure(visibility_lag=0)
    cloud.fault("shortage")
    assert paper.ask("build", paper.file, status=1)["state"] == "failed"
    assert kinds(cloud) == ["bucket"]


def test_each_aws_key_reaches_aws_or_is_named(paper_cloud, aws):
    cloud, operator = paper_cloud, paper_cloud.operator
    policy, boundary = (f"arn:aws:iam::123456789012:policy/{name}" for name in ("site", "boundary"))
    build = {
        "SubnetId": SUBNETS[1],
        "SecurityGroupIds": [GROUP],
        "Imds": {"ImdsSupport": "v1.0"},
        "Tags": [{"Key": "for", "Value": "builder"}],
        "Iam": {"AdditionalIamPolicies": [{"Policy": policy}], "PermissionsBoundary": boundary},
    }
    volume = {"Size": 80, "Encrypted": True, "KmsKeyId": "alias/site"}
    sharing = {"LaunchPermission": '{"UserIds": ["210987654321"]}', "Regions": "us-east-2"}
    parent = f"arn:aws:imagebuilder:{REGION}:aws:image/ubuntu-server-22-lts-x86/x.x.x"
    own = {"Name": "Lab image", "RootVolume": volume, "Tags": [{"Key": "for", "Value": "image"}]}
    file = aws_image_file(cloud, {}, parent, build, Image=own, DevSettings={"DistributionConfiguration": sharing})
    (refusal,) = image(operator, "build", file, status=1)["findings"]
    assert (refusal["code"], cloud.resources()) == ("unsupported", [])
    assert refusal["message"].startswith("DevSettings.DistributionConfiguration.Regions ")

    image(operator, "build", file, "--no-wait", "--allow-unsupported")
    (builder,) = cloud.instances()
    assert (builder["subnet"], builder["groups"], builder["tags"]["for"]) == (SUBNETS[1], [GROUP], "builder")
    described = aws("ec2").describe_instances()["Reservations"][0]["Instances"][0]
    assert described["MetadataOptions"]["HttpTokens"] == "optional"
    assert aws("ec2").describe_volumes()["Volumes"][0].items() >= volume.items()
    role = {"RoleName": builder["role"]}
    assert aws("iam").get_role(**role)["Role"]["PermissionsBoundary"]["PermissionsBoundaryArn"] == boundary
    assert [each["PolicyArn"] for each in aws("iam").list_attached_role_policies(**role)["AttachedPolicies"]] == [
        policy
    ]

    end_aws_builder(cloud, aws, {"done": True})
    (ami,) = aws("ec2").describe_images(ImageIds=[image(operator, "list", "lab")["id"]])["Images"]
    assert ami["Name"].startswith("Lab image 20")
    assert {"Key": "for", "Value": "image"} in ami["Tags"]
    shared = aws("ec2").describe_image_attribute(ImageId=ami["ImageId"], Attribute="launchPermission")
    assert shared["LaunchPermissions"] == [{"UserId": "210987654321"}]
    assert codes(image(operator, "delete", "lab", status=1)) == ["image_in_use"]
    image(operator, "delete", "lab", "--force")
    assert cloud.resources() == []


def test_the_public_image_files_start_a_build(paper_cloud, shared):
    cloud, refused = paper_cloud, {}
    for path in sorted((shared / "parallelcluster/corpus-images").glob("*.yaml")):
        assert cloud.operator.ask("check", path)["format"] == "parallelcluster-image"
        cloud.control("POST", "assume?region=us-east-1", path.read_text())
        maps = ["--map", f"https://test={cloud.operator.write('post_install.sh', 'true').parent}"]
        flags = ["--region", "us-east-1", "--name", "lab", "--no-wait", "--allow-unsupported", *maps]
        answer = image(cloud.operator, "build", path, *flags, status=None)
        if not answer["ok"]:
            refused[path.stem] = answer["findings"][0]["message"]
            continue
        (builder,) = cloud.instances()
        assert ("-builder-" not in builder["role"]) == (
            "InstanceRole" in path.read_text() or "InstanceProfile" in path.read_text()
        )
        image(cloud.operator, "delete", "lab")
    assert [message.partition(" cannot")[0] for message in refused.values()] == ["a RootVolume of 25 GiB"], refused
    assert cloud.resources() == []
