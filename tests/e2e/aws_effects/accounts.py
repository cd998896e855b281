"""Accounting, users and GPU checks, and the secrets that they need."""

import hashlib

from site_services import SECRETS, await_record, database, places_with

from . import ACCOUNT, QUEUE, RESOURCE, SLURM, Case, prints
from .nodes import shows, update

NODE = "q-st-c-1"
READER = f"arn:aws:ssm:us-east-1:{ACCOUNT}:parameter/lab/reader"
MUNGE = f"{SECRETS}munge"
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA ada"
# What --assume has put into the secrets.
PASSWORD = "assumed#pass word"
MUNGE_KEY = hashlib.sha512(MUNGE.encode()).hexdigest()


def sssd_has(line):
    return prints("cat /etc/sssd/sssd.conf; echo .", f"*\n{line}\n*", NODE, root=True)


def slurmdbd_has(line):
    return prints("cat /run/neap/accounting/slurmdbd.conf; echo .", f"*\n{line}\n*", root=True)


def checks_gpus_of(node):
    return prints("cat /run/neap/job-prolog/gpus", "1", node, root=True)


def only_the_head_has_read_the_secrets(run):
    calls = run.cloud.control("GET", "calls?wire=1")
    reads = [call for call in calls if call["action"] in ("GetSecretValue", "GetParameter")]
    assert {call["caller"] for call in reads} == {call["caller"] for call in calls if call["action"] == "CreateFleet"}
    assert [call["action"] for call in calls if call not in reads and "assumed#" in str(call)] == []
    assert "assumed#" not in str(run.cloud.instances())
    assert places_with(run.cluster, "pass word") == []
    return slurmdbd_has('StoragePass="assumed\\#pass word"')(run)


def moves_to_an_external_slurmdbd(run):
    def change(file):
        del file["Scheduling"]["SlurmSettings"]["Database"]
        file["Scheduling"]["SlurmSettings"]["ExternalSlurmdbd"] = {"Host": "localhost", "Port": 7819}

    update(run, change)
    return "slurmdbd at localhost:7819" in run.cluster.findings("accounting_unavailable")[0]["message"]


def moves_to_the_heads_database(run):
    def change(file):
        del file["Scheduling"]["SlurmSettings"]["ExternalSlurmdbd"]
        file["Neap"]["Accounting"] = True

    update(run, change)
    await_record(run.cluster, run.cluster.submit("true"), NODE)
    return True


CASES = [
    Case(
        "services",
        {
            "DirectoryService.DomainName": ("lab.test", sssd_has("ldap_search_base = dc=lab,dc=test")),
            "DirectoryService.DomainAddr": ("localhost", sssd_has("ldap_uri = ldaps://localhost")),
            "DirectoryService.DomainReadOnlyUser": ("cn=reader", sssd_has("ldap_default_bind_dn = cn=reader")),
            "DirectoryService.PasswordSecretArn": (READER, sssd_has(f"ldap_default_authtok = {PASSWORD}")),
            "DirectoryService.LdapTlsCaCert": ("/home/ca.pem", sssd_has("ldap_tls_cacert = /home/ca.pem")),
            "DirectoryService.LdapTlsReqCert": ("demand", sssd_has("ldap_tls_reqcert = demand")),
            "DirectoryService.LdapAccessFilter": ("(ou=a)", sssd_has("ldap_access_filter = (ou=a)")),
            "DirectoryService.AdditionalSssdConfigs": ({"ldap_schema": "rfc2307"}, sssd_has("ldap_schema = rfc2307")),
            "DirectoryService.GenerateSshKeysForUsers": (
                False,
                prints("grep neap/bin /etc/pam.d/sshd", "*first-login"),
            ),
            "Neap.Users[].Name": ("ada", prints("id -un ada", "ada", NODE)),
            "Neap.Users[].Uid": (4242, prints("id -u ada", "4242", NODE)),
            "Neap.Users[].Sudo": (True, prints("sudo -u ada sudo -n id -u", "0")),
            "Neap.Users[].PublicKeys": ([KEY], prints("cat ~ada/.ssh/authorized_keys", f"*{KEY}*", root=True)),
            "Neap.SshNeedsJob": (
                True,
                prints(f"sudo -u ada ssh -o LogLevel=INFO {NODE} true 2>&1 || true", "*ada has no job*"),
            ),
            f"{QUEUE}.HealthChecks.Gpu.Enabled": (True, shows("config", "Prolog = /opt/neap/bin/neap-job-prolog")),
            f"{RESOURCE}.HealthChecks.Gpu.Enabled": (True, checks_gpus_of(NODE)),
            f"{SLURM}.MungeKeySecretArn": (
                MUNGE,
                prints("od -An -v -tx1 /etc/munge/munge.key | tr -d ' \\n'", MUNGE_KEY, NODE, root=True),
            ),
            f"{SLURM}.Database.Uri": ("127.0.0.1:3307", slurmdbd_has("StorageHost=127.0.0.1\nStoragePort=3307")),
            f"{SLURM}.Database.UserName": ("admin", slurmdbd_has("StorageUser=admin")),
            f"{SLURM}.Database.DatabaseName": ("books", slurmdbd_has("StorageLoc=books")),
            f"{SLURM}.Database.PasswordSecretArn": (
                database("")["PasswordSecretArn"],
                only_the_head_has_read_the_secrets,
            ),
            # These cannot stand beside a Database, so they come by updates.
            f"{SLURM}.ExternalSlurmdbd.Host": (None, moves_to_an_external_slurmdbd),
            f"{SLURM}.ExternalSlurmdbd.Port": (None, prints("cat /etc/slurm/slurm.conf", "*StoragePort=7819*", NODE)),
            "Neap.Accounting": (None, moves_to_the_heads_database),
        },
        beside={f"{RESOURCE}.MinCount": 1, f"{RESOURCE}.InstanceType": "g4dn.xlarge"},
        boots=True,
    ),
]
