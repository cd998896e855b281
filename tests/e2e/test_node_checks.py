"""A node that cannot be what the file wants says which part it lacks, and takes no job."""

import os
import re

from cloud_rig import SUBNETS, aws_file
from gcp_rig import blueprint, module
from rig import eventually, resources

KERNEL = os.uname().release
MODULES = f"/lib/modules/{KERNEL}"
FILE_SYSTEM = "fs-0123456789abcdef0"
LUSTRE = {
    "Name": "fsx",
    "MountDir": "/fsx",
    "StorageType": "FsxLustre",
    "FsxLustreSettings": {"FileSystemId": FILE_SYSTEM},
}
OWN_IMAGE = {"Image": {"CustomAmi": "ami-0123456789abcdef0"}}
INSTALL_THE_CLIENT = f"mkdir -p {MODULES} && echo extra/lustre.ko: >> {MODULES}/modules.dep"
# A fake's machine says that it is a container, and so is not held to its instance type.
BE_A_MACHINE = "rm /run/systemd/container"

# What a queue's OnNodeStart does to a sound image, and the words of its own failure.
SPOILT = {
    "module": (
        f"mv {MODULES} /lib/modules/5.14.0-427",
        [f"kernel {KERNEL} has no lustre module", "has one for 5.14.0-427", "boot 5.14.0-427"],
    ),
    "tools": ("rm /usr/sbin/mount.lustre", ["lacks mount.lustre", "install lustre-client"]),
    "version": ("sed -i s/2.15.4/2.10.8/ /usr/bin/lfs", ["client 2.10 cannot mount /fsx", "servers run 2.15"]),
    "dns": (
        "sed -i 's/^nameserver.*/nameserver 127.0.0.1/' /etc/resolv.conf",
        [f"DNS has no answer for {FILE_SYSTEM}.fsx."],
    ),
    "port": ("true", ["is silent on TCP port 988", "security groups", "988 and 1018-1023"]),
    "name": (
        """sed -i '2i set -- "$1"x "${@:2}"' /usr/sbin/mount.lustre""",
        ["answers, but has no file system with the mount name"],
    ),
    "efa": (f"sed -i /efa/d {MODULES}/modules.dep", [f"kernel {KERNEL} has no efa module, which EFA needs"]),
    "gpu": (f"sed -i /nvidia/d {MODULES}/modules.dep", ["has no nvidia module", "install the NVIDIA driver"]),
    "size": (BE_A_MACHINE, ["told of 128 CPUs, but this r6i.32xlarge has", "told of 996147 MiB of memory"]),
}
TYPES = {
    "efa": {"InstanceType": "c5n.18xlarge", "Efa": {"Enabled": True}},
    "gpu": {"InstanceType": "g4dn.xlarge"},
    "size": {"InstanceType": "r6i.32xlarge"},
}


def test_a_custom_image_without_lustre_fails_with_the_kernel_the_module_and_the_fix(cloud, shared):
    scenario = shared / "scenarios/lustre-custom-image.yaml"
    cloud.control("POST", "assume", scenario.read_text())
    findings = cloud.operator.ask("up", scenario, "--name", "test", status=1)["findings"]
    [failure] = [each for each in findings if each["severity"] == "error"]
    assert f"cannot mount /scratch: the running kernel {KERNEL} has no lustre module" in failure["message"]
    assert f"install the Lustre client for kernel {KERNEL}" in failure["fix"]
    log = cloud.operator.ask("logs", "test")["log"]
    assert log.index("warning: the running kernel") < log.index("step OnNodeStart")
    assert cloud.operator.ask("down", "test")["ok"] and cloud.resources() == []


def queue(cloud, name, script, **more):
    cloud.operator.write(f"{name}.sh", script)
    actions = {"CustomActions": {"OnNodeStart": {"Script": f"{name}.sh"}}}
    nodes = resources(0, 1, **TYPES.get(name, {}))
    subnet = SUBNETS[1 if name == "port" else 0]
    return {"Name": name, "Networking": {"SubnetIds": [subnet]}, **nodes, **actions, **more}


def failure_of(cluster, name):
    def said():
        findings = cluster.ask("why", f"{name}-dy-c-1", status=None)["findings"]
        # The events, which have no fix, can be written a moment before the status.
        causes = (each for each in findings if "at step" in each["message"] and each["fix"])
        return next((f"{each['message']} {each['fix']}" for each in causes), None)

    return eventually(f"{name} fails", said, timeout=200)


def admit_only_the_first_subnet(ec2):
    [group] = ec2.describe_security_groups(Filters=[{"Name": "group-name", "Values": [FILE_SYSTEM]}])["SecurityGroups"]
    ec2.revoke_security_group_ingress(GroupId=group["GroupId"], IpPermissions=group["IpPermissions"])
    first = [{"CidrIp": ec2.describe_subnets(SubnetIds=SUBNETS[:1])["Subnets"][0]["CidrBlock"]}]
    rules = [rule | {"IpRanges": first} for rule in group["IpPermissions"]]
    ec2.authorize_security_group_ingress(GroupId=group["GroupId"], IpPermissions=rules)


def test_each_lack_has_its_own_message(cloud, aws):
    queues = [queue(cloud, name, script) for name, (script, _) in SPOILT.items()]
    queues.append(queue(cloud, "mended", INSTALL_THE_CLIENT, **OWN_IMAGE))
    timeouts = {"Timeouts": {"ComputeNodeBootstrapTimeout": 140}}
    cluster = cloud.up(aws_file(queues=queues, SharedStorage=[LUSTRE], DevSettings=timeouts))
    admit_only_the_first_subnet(aws("ec2"))
    jobs = {name: cluster.submit("true", f"-p {name}") for name in SPOILT}
    messages = {name: failure_of(cluster, name) for name in SPOILT}
    for name, (_, phrases) in SPOILT.items():
        assert [phrase for phrase in phrases if phrase not in messages[name]] == [], messages[name]
    steps = {name: re.findall(r"at step (\w+)", message)[0] for name, message in messages.items()}
    assert steps == {name: "hardware" if name in TYPES else "storage" for name in SPOILT}
    assert cluster.sh("ls slurm-*.out 2>/dev/null || true") == ""
    cluster.sh(f"scancel {' '.join(jobs.values())}")

    assert cluster.job("mountpoint /fsx", "-p mended") == "/fsx is a mountpoint"
    assert "warning: the running kernel" in cluster.ask("logs", "--node", "mended-dy-c-1")["log"]


def test_a_wrong_mount_name_on_google_cloud(google):
    def mounting(name):
        place = {"server_ip": "10.9.0.2", "remote_mount": name, "local_mount": "/data", "fs_type": "lustre"}
        return blueprint(storage=module("old", "modules/file-system/pre-existing-network-storage", **place))

    google.prepare(mounting("right"))
    findings = google.operator.ask("up", google.operator.write("test.yaml", mounting("wrong")), status=1)["findings"]
    assert "10.9.0.2 answers, but has no file system with the mount name wrong" in findings[0]["message"]
