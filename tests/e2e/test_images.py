"""neap image, on this machine."""

import os

import pytest
from gcp_rig import blueprint
from image_rig import NEW, OLD, codes, image, image_file, kernel
from rig import Cluster, cluster_file, eventually, resources

LOCAL = {"Provider": "local"}
INSTALLS = """
printf '#!/bin/sh\\necho from the image\\n' > /usr/local/bin/tool; chmod 755 /usr/local/bin/tool
mkdir -p /apps /var/lib/lab; echo licence > /apps/key; echo state > /var/lib/lab/state; echo secret > /root/secret
echo setting > /etc/lab.conf; rm /etc/issue; echo 'lab:x:1234:1234::/:/bin/sh' >> /etc/passwd
"""
ASKS_FOR_A_REBOOT = (
    "[ -e /var/tmp/once ] || { touch /var/tmp/once /run/first-boot; exit 194; }; [ ! -e /run/first-boot ]"
)


def test_an_image_that_loses_a_module_is_refused_and_a_good_one_runs_jobs(operator):
    scripts = {"drivers.sh": kernel(OLD, "lustre", "efa"), "install.sh": INSTALLS, "twice.sh": ASKS_FOR_A_REBOOT}
    base = image(operator, "build", image_file(operator, "base", "host", scripts, Neap=LOCAL))
    assert (base["state"], base["kernel"], base["modules"], base["builder"]) == (
        "available",
        OLD,
        ["efa", "lustre"],
        "",
    )
    assert image(operator, "build", "base.yaml")["id"] == base["id"]

    swaps = {"before.sh": "true", "upgrade.sh": kernel(NEW, "efa"), "after.sh": "echo still here"}
    refused = image(operator, "build", image_file(operator, "lab", "base", swaps, Neap=LOCAL), status=1)
    assert (refused["state"], refused["id"], codes(refused)) == ("failed", "", ["lost_kernel_module"])
    assert refused["findings"][0]["message"] == (
        f"the script upgrade.sh changed the kernel from {OLD} to {NEW}, "
        "which lacks the lustre module that the parent had"
    )
    assert image(operator, "list", "lab", status=1)["findings"] == refused["findings"]
    assert "still here" in image(operator, "logs", "lab")["log"]
    assert codes(image(operator, "build", "lab.yaml", "--name", "base", status=1)) == ["image_exists"]

    mends = {**swaps, "after.sh": kernel("$NEAP_KERNEL", "efa", "lustre") + "echo $NEAP_IMAGE > /apps/layer"}
    lab = image(operator, "build", image_file(operator, "lab", "base", mends, Neap=LOCAL))
    assert (lab["kernel"], lab["modules"]) == (NEW, ["efa", "lustre"])

    file = cluster_file(
        {**resources(1, 1), "Image": {"CustomAmi": lab["id"]}}, Image={"Os": "alinux2", "CustomAmi": "base"}
    )
    cluster = operator.up(file)
    seen = "tool; cat /apps/{key,layer} /var/lib/lab/state /etc/lab.conf; id -un; id -u lab\n"
    seen += "test ! -e /etc/issue; test ! -r /root/secret"
    assert cluster.job(seen).splitlines() == [
        "from the image",
        "licence",
        "lab",
        "state",
        "setting",
        "ec2-user",
        "1234",
    ]
    assert cluster.sh("ls /apps; cat /root/secret; echo mine > /apps/key", root=True).split() == ["key", "secret"]
    assert cluster.job("cat /apps/key") == "licence"
    assert operator.ask("plan", "test.yaml")["steps"] == []
    assert image(operator, "check", "lab", "--for", "test.yaml")["state"] == "checked"

    in_use = image(operator, "delete", "base", status=1)["findings"][0]
    assert in_use["message"] == "the image base is used by the cluster test, and by the image lab"
    cluster.ask("down")
    for name in ("lab", "base"):
        assert [each["kind"] for each in image(operator, "delete", name)["deleted"]] == ["image", "store"]
    assert list((operator.home / "images").iterdir()) == []
    assert codes(operator.ask("up", "test.yaml", status=1)).count("missing_image") == 1


@pytest.mark.parametrize("operator", ["subuid", "single-id"], indirect=True)
def test_an_ordinary_user_builds_an_image_for_a_blueprint(operator):
    neap = {**LOCAL, "Gcp": {"Family": "lab"}, "Local": {"HostNetwork": True}}
    scripts = {"install.sh": INSTALLS + "readlink /proc/self/ns/net > /apps/network"}
    image(operator, "build", image_file(operator, "lab-1", "host", scripts, Neap=neap))
    file = blueprint({"node_count_dynamic_max": 1}, {"instance_image": {"family": "lab", "project": "any"}})
    status = operator.ask("up", operator.write("test.yaml", file), "--provider", "local")
    assert not any("instance_image" in finding["message"] for finding in status["findings"])
    network = os.readlink("/proc/self/ns/net")
    assert Cluster(operator, "test").sh("tool; cat /apps/network").splitlines() == ["from the image", network]
    operator.ask("down", "test")
    image(operator, "delete", "lab-1")
    assert list((operator.home / "images").iterdir()) == []


# Debian's own Slurm, packed again, and a kernel whose next release has no Lustre.
REPOSITORY = f"""
pack() {{
  local control=/tmp/$1-$2/DEBIAN/control deb=$1-$2.deb
  mkdir -p /tmp/$1-$2/DEBIAN
  printf '%s\\n' "Package: $1" "Version: $2" Architecture:\\ all Maintainer:\\ lab Description:\\ test > $control
  dpkg-deb -Znone --build /tmp/$1-$2 $deb
  cat $control >> Packages
  printf 'Filename: ./%s\\nSize: %s\\nSHA256: %.64s\\n\\n' $deb $(stat -c %s $deb) "$(sha256sum $deb)" >> Packages
}}
mkdir -p /srv/mirror /tmp/slurmctld-99/usr/sbin && cd /srv/mirror
mkdir -p /tmp/linux-image-lab-1/usr/lib/modules/{OLD} /tmp/linux-image-lab-2/usr/lib/modules/{NEW}
echo extra/lustre.ko: > /tmp/linux-image-lab-1/usr/lib/modules/{OLD}/modules.dep
cp -L /usr/sbin/slurmctld /tmp/slurmctld-99/usr/sbin
dpkg --purge --force-depends slurmctld
pack linux-image-lab 1; pack linux-image-lab 2; pack slurmctld 99
for other in slurmdbd nfs-common nfs-kernel-server; do dpkg -s $other >/dev/null 2>&1 || pack $other 1; done
dpkg -i /srv/mirror/linux-image-lab-1.deb
rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] file:/srv/mirror ./' > /etc/apt/sources.list
"""


def test_packages_are_updated_and_slurm_is_installed_where_it_is_missing(operator, debian_13):
    bare = {"DisablePclusterComponent": True}
    file = image_file(operator, "bare", str(debian_13), {"mirror.sh": REPOSITORY}, Neap=LOCAL, DevSettings=bare)
    assert image(operator, "build", file)["slurm"] == ""
    operator.write("test.yaml", cluster_file())
    assert codes(image(operator, "check", "bare", "--for", "test.yaml", status=1)) == ["no_slurm"]

    update = {"UpdateOsPackages": {"Enabled": True}}
    refused = image(operator, "build", image_file(operator, "lab", "bare", {}, update, Neap=LOCAL), status=1)
    assert refused["findings"][0]["message"].startswith(f"UpdateOsPackages changed the kernel from {OLD} to {NEW}")
    file = image_file(operator, "lab", "bare", {}, update, Neap=LOCAL, DevSettings={"DisableKernelUpdate": True})
    lab = image(operator, "build", file)
    assert (lab["kernel"], lab["modules"], lab["slurm"]) == (OLD, ["lustre"], "24.11")
    assert [each["name"] for each in image(operator, "list")["images"]] == ["bare", "lab"]


def test_a_builder_ends_by_itself_and_a_later_command_finishes_its_work(operator):
    hangs = image_file(operator, "hangs", "host", {"hang.sh": "echo waiting; sleep 1000"}, Neap={**LOCAL, "Timeout": 2})
    assert image(operator, "build", hangs, "--no-wait")["state"] in ("building", "failed")
    eventually("the builder ends unattended", operator.is_still)
    image(operator, "build", image_file(operator, "good", "host", {}, Neap=LOCAL), "--no-wait")
    assert list(operator.home.glob("images/hangs/builder-*")) == []
    eventually("the builder ends unattended", operator.is_still)
    good, hung = image(operator, "list")["images"]
    assert (good["state"], good["builder"], hung["state"], codes(hung)) == (
        "available",
        "",
        "failed",
        ["build_timeout"],
    )
    assert "hang.sh was still running" in hung["findings"][0]["message"]

    keep = {"TerminateInstanceOnFailure": False}
    file = image_file(
        operator, "kept", "host", {"bad.sh": "echo no such package; exit 7"}, Neap=LOCAL, DevSettings=keep
    )
    failed = image(operator, "build", file, status=1)
    assert codes(failed) == ["step_failed", "builder_kept"]
    assert failed["findings"][0]["message"].endswith(
        "bad.sh exited with status 7; its output ends with: no such package"
    )
    assert [each["kind"] for each in image(operator, "delete", "kept")["deleted"]] == ["instance", "store"]

    image(operator, "build", image_file(operator, "long", "host", {"hang.sh": "sleep 1000"}, Neap=LOCAL), "--no-wait")
    assert operator.processes()
    image(operator, "delete", "long")
    assert operator.processes() == []


def test_bad_input_is_refused_before_anything_is_made(operator):
    def refusal(*arguments):
        return [(each["code"], "line" in each) for each in image(operator, *arguments, status=1)["findings"]]

    absent = {"Components": [{"Type": "script", "Value": "absent.sh"}]}
    file = image_file(operator, "lab", "nowhere", {}, absent, Neap=LOCAL)
    assert refusal("build", file) == [("missing_image", True), ("missing_script", True)]
    assert refusal("build", operator.write("test.yaml", cluster_file())) == [("not_an_image_file", True)]
    assert refusal("build", image_file(operator, "lab", "host", {}, Neap=LOCAL), "--name", "../up") == [
        ("bad_name", False)
    ]
    assert refusal("build", image_file(operator, "lab", ".", {}, Neap=LOCAL)) == [("bad_image", False)]
    for verb in ("list", "logs", "delete"):
        assert refusal(verb, "lab") == [("no_image", False)]
    assert (
        "add --yes"
        in operator.run("image", "build", image_file(operator, "lab", "host", {}, Neap=LOCAL), status=1).stderr
    )
    operator.run("image", status=2)
    assert not operator.home.exists()
