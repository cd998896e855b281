"""Several users: from a real OpenLDAP through SSSD, and from the file's list."""

import base64
import hashlib
import subprocess

import pytest
from rig import Cluster, cluster_file, configured_by, eventually, login_pool, resources
from site_services import DIRECTORY, SECRETS, codes, places_with

READER = "s3cret#of the reader"


def by_password(cluster, user, script, password=None, status=0):
    """On the login node, from outside it."""
    cluster.sh(f"printf '#!/bin/sh\\necho {password or user}' >answer; chmod +x answer")
    options = "-o PreferredAuthentications=password -o NumberOfPasswordPrompts=1"
    command = f"SSH_ASKPASS=./answer SSH_ASKPASS_REQUIRE=force ssh {options} {user}@login-1 bash -e"
    return cluster.sh(command, stdin=script, status=status)


def test_a_directory_user_logs_in_on_a_login_node_and_runs_a_job_on_two_nodes(operator):
    operator.write("directory.sh", DIRECTORY)
    hashed = "{SHA}" + base64.b64encode(hashlib.sha1(READER.encode()).digest()).decode()
    head = configured_by("directory.sh")
    head["CustomActions"]["OnNodeConfigured"]["Args"] = [hashed]
    directory = {
        "DomainName": "lab.test",
        "DomainAddr": "head",
        "DomainReadOnlyUser": "cn=reader,dc=lab,dc=test",
        "PasswordSecretArn": f"{SECRETS}reader",
        "LdapTlsCaCert": "/home/ca.pem",
        "LdapAccessFilter": "(ou=physics)",
        "AdditionalSssdConfigs": {"ldap_schema": "rfc2307", "ldap_id_mapping": "False"},
    }
    file = cluster_file(
        resources(0, 3), HeadNode=head, LoginNodes=login_pool(1), DirectoryService=directory, Neap={"SshNeedsJob": True}
    )
    flags = (operator.write("test.yaml", file), "--map", f"{SECRETS}reader=password")
    operator.write("password", "a wrong one")
    first = operator.ask("up", *flags)
    assert (first["state"], codes(first)) == ("ready", ["directory_unavailable"])
    assert "Invalid credentials" in first["findings"][0]["message"]
    cluster = Cluster(operator, "test")
    before = cluster.instances()

    operator.write("password", READER + "\n")
    operator.ask("up", *flags)
    eventually("the directory answers", lambda: cluster.status()["findings"] == [])
    eventually("the login node has the password", lambda: "5001" in cluster.sh("id ada", "login-1", status=None))
    assert by_password(cluster, "ada", "id -un; id -gn; stat -c '%U %a' .; ls -A .profile .ssh/id_ed25519").split() == [
        *("ada", "staff5000", "ada", "700"),
        *(".profile", ".ssh/id_ed25519"),
    ]
    job = "srun -N 2 bash -c 'echo $(id -un)@$(hostname)' | sort; salloc -Q -w q-dy-c-2 ssh q-dy-c-2 id -un"
    assert by_password(cluster, "ada", job).split() == ["ada@q-dy-c-1", "ada@q-dy-c-2", "ada"]
    assert "ada has no job on q-dy-c-1" in by_password(cluster, "ada", "ssh -o LogLevel=INFO q-dy-c-1 true", status=255)
    assert cluster.sh("ssh q-dy-c-1 id -un") == "ubuntu"

    assert "Permission denied" in by_password(cluster, "ada", "true", password="bob", status=255)
    by_password(cluster, "bob", "true", status=255)
    assert cluster.sh("id -u bob; ls /home").split() == ["5002", "ada", "ca.pem", "slurm", "ubuntu"]
    assert places_with(cluster, "s3cret", "a wrong one") == []

    del file["DirectoryService"]
    operator.up(file)
    assert "no such user" in cluster.sh("id ada", "login-1", status=1)
    assert cluster.sh("ssh login-1 pgrep -c sssd || true") == "0"
    assert cluster.instances().items() >= before.items()


@pytest.mark.parametrize("operator", ["subuid"], indirect=True)
def test_listed_users_come_and_go_without_a_node_being_replaced(operator):
    def public(name):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", operator.folder / name], check=True)
        return (operator.folder / f"{name}.pub").read_text()

    def file(*users):
        return cluster_file(resources(1, 2), LoginNodes=login_pool(1), Neap={"Users": list(users)})

    def as_user(user, key, script, status=0):
        cluster.sh("umask 077; cat >key", stdin=(operator.folder / key).read_text())
        return cluster.sh(f"ssh -i key -o IdentitiesOnly=yes {user}@login-1 bash -e", stdin=script, status=status)

    old, new = public("old"), public("new")
    cluster = operator.up(file({"Name": "ada", "PublicKeys": [old]}))
    before = cluster.instances()
    uid = as_user("ada", "old", "id -u")
    assert uid == str(30000 + int(hashlib.sha256(b"ada").hexdigest()[:8], 16) % 30000)
    assert as_user("ada", "old", "srun -N 2 id -un; ssh -n q-st-c-1 id -u").split() == ["ada", "ada", uid]
    as_user("ada", "old", "sudo -n true", status=1)

    abe = {"Name": "abe", "Uid": 4242, "Sudo": True, "PublicKeys": [old]}
    operator.write("test.yaml", file(abe, {"Name": "ada", "PublicKeys": [new]}))
    steps = [
        (each["action"], each["name"]) for each in operator.ask("up", "test.yaml")["steps"] if each["kind"] == "user"
    ]
    assert steps == [("create", "abe"), ("update", "ada")]
    assert as_user("abe", "old", "sudo -n id -u; srun -N 2 id -u").split() == ["0", "4242", "4242"]
    assert as_user("ada", "new", "id -u") == uid
    as_user("ada", "old", "true", status=255)

    operator.write("test.yaml", file(abe, {"Name": "daemon"}))
    [refusal] = operator.ask("up", "test.yaml", status=1)["findings"]
    assert "the image has a user daemon already" in refusal["message"]

    operator.up(file(abe))
    as_user("ada", "new", "true", status=255)
    assert [cluster.sh("id -u ada || true", node) for node in cluster.nodes()] == [""] * 4
    assert cluster.sh("stat -c %u /home/ada") == uid and cluster.instances().items() >= before.items()
