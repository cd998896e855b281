"""What a job's user cannot do to the cluster, and what the cluster's root cannot do to the host."""

import os
import subprocess
from pathlib import Path

import pytest
from rig import cluster_file, resources

CONTROLLER = "https://head:6830"
ENROL = f"""
openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 | openssl pkey -pubout |
  sed -z 's/\\n/\\\\n/g' > /tmp/key
curl -sk $PORT {CONTROLLER}/v1/enrol -d '{{"format": 1, "instance": "'$ID'", "public_key": "'"$(cat /tmp/key)"'"}}'
rm /tmp/key
"""


@pytest.mark.parametrize("operator", ["caller", "subuid"], indirect=True)
def test_a_user_cannot_read_keys_enrol_or_command_the_controller(operator):
    cluster = operator.up(cluster_file(resources(1, 1), DeploymentSettings={"DisableSudoAccessForDefaultUser": True}))
    if cluster.sh("id -u") == "0":
        pytest.skip("this user has no subordinate ids")
    node = "q-st-c-1"
    instance = cluster.nodes()[node]["instance"]
    key = cluster.sh("cat /etc/munge/munge.key", root=True)
    places = "/etc/munge /var/lib/neap /var/log /run /opt/neap/*.json"
    search = f"grep -rlsF --exclude-dir=home -e {key} -e 'PRIVATE KEY' {places} || true"
    assert cluster.job(search) == "" and cluster.sh(search) == ""
    assert "munge.key" in cluster.sh(search, node=node, root=True)
    assert "root" not in cluster.job("sudo -n id -un 2>/dev/null || true")

    assert "privileged port" in cluster.job(f"ID={instance}; PORT=; {ENROL}")
    assert cluster.job(f"curl -sk --local-port 700 {CONTROLLER} || echo $?") == "45"  # it cannot bind one
    as_root = f"ID={instance}; PORT='--local-port 700-800'; {ENROL}"
    assert "enrolled already" in cluster.sh(as_root, node=node, root=True)
    assert "not at this address" in cluster.sh(as_root, root=True)
    for route in ("watch", "report", "wake", "prolog"):
        assert "only an enrolled node" in cluster.sh(f"""curl -sk {CONTROLLER}/v1/{route} -d '{{"format": 1}}'""", node)

    wake = "curl -s -w '%{http_code}' --unix-socket /run/neap/hooks/socket -d '' http://controller/v1/wake"
    assert cluster.sh(wake, root=True) == "200"
    assert cluster.sh(wake, status=7) == "000"
    assert "denied" in cluster.sh("ls /run/neap-local", status=2)
    assert cluster.sh("ls /run/neap-local/store; test ! -e /run/neap-local/socket", node=node, root=True) == "scripts"


def host_state():
    commands = ["hostname", "ip -o link", "ip route", "cat /proc/self/mountinfo /proc/sys/vm/swappiness /etc/hosts"]
    commands += ["cat /etc/passwd", "stat -c '%a %u' /dev/null /usr/bin/env"]
    return [subprocess.run(command, shell=True, check=True, capture_output=True).stdout for command in commands]


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_a_script_for_a_throw_away_machine_leaves_the_host_alone(operator):
    marker = f"neap-test-{operator.folder.name}"
    places = ["/", "/etc", "/opt", "/usr/local/bin", "/usr/bin", "/var/lib", "/var/log", "/root", "/tmp", "/run"]
    swappiness = int(Path("/proc/sys/vm/swappiness").read_text())
    # Each change is harmless, should it ever reach the host.
    script = f"""
        for place in {" ".join(places)}; do touch $place/{marker} || exit 1; done
        echo '10.77.9.9 {marker}' >> /etc/hosts || exit 2
        ip link add {marker[:15]} type bridge && mount -t tmpfs none /mnt || exit 2
        ! ls {operator.folder} || exit 3
        mount -o remount,bind,rw /dev/null; chmod $(stat -c %a /dev/null) /dev/null && exit 4
        umount /proc/sys/vm; echo {swappiness} > /proc/sys/vm/swappiness && exit 5
        mknod /tmp/disk b 7 255 && exit 6
        [ -z "$(find /dev -type b)$(ip route show default)" ] || exit 7
        ! grep -qa '{operator.home}' /proc/[0-9]*/cmdline || exit 8
    """
    operator.write("wild.sh", script)
    before = host_state()
    actions = {"CustomActions": {"OnNodeStart": {"Script": "wild.sh"}}}
    cluster = operator.up(cluster_file({**resources(1, 1), **actions}))
    assert host_state() == before
    assert [place for place in places if os.path.exists(f"{place}/{marker}")] == []
    cluster.sh(f"test -e /usr/bin/{marker}", node="q-st-c-1")
    cluster.sh(f"test ! -e /usr/bin/{marker}")


@pytest.mark.parametrize("operator", ["caller", "subuid"], indirect=True)
def test_the_default_user_has_sudo_and_sees_no_secret_of_the_host(operator):
    cluster = operator.up(cluster_file())
    assert cluster.sh("sudo -n id -u") == "0"
    assert cluster.sh("ls /etc/ssh/ssh_host_*_key /etc/ssl/private/* 2>/dev/null | wc -l", root=True) == "0"
    assert cluster.sh("cut -d: -f2 /etc/shadow | sort -u", root=True) == "*"


def test_forbidden_user_namespaces_are_explained(operator):
    forbid = ("unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"', "sh")
    error = operator.run("up", operator.write("test.yaml", cluster_file()), "--yes", wrapper=forbid, status=1).stderr
    assert "forbids user namespaces" in error and "sudo sysctl -w user.max_user_namespaces=" in error
    assert not operator.home.exists()


def test_a_host_without_slurm_is_told_what_to_install(operator):
    hide = ("unshare", "-Urm", "sh", "-c", 'mount -t tmpfs none /usr/sbin; exec "$@"', "sh")
    error = operator.run("up", operator.write("test.yaml", cluster_file()), "--yes", wrapper=hide, status=1).stderr
    assert "lacks Slurm" in error and "sudo apt-get install slurmctld slurmd slurm-client munge" in error
    assert not operator.home.exists()


def test_a_host_with_mounts_inside_its_system_directories(operator):
    if os.geteuid() != 0:
        pytest.skip("only root can mount on the host's behalf")
    mounts = "mount --bind /etc/hosts /etc/hosts; mount -t tmpfs none /opt; "
    mounts += "mount -t tmpfs none /usr/src; touch /usr/src/seen"
    container = ("unshare", "-m", "sh", "-ec", f'{mounts}; exec "$@"', "sh")
    operator.run("up", operator.write("test.yaml", cluster_file()), "--yes", wrapper=container)
    assert operator.run("exec", "test", "--", "srun", "ls", "/usr/src").stdout == "seen\n"
