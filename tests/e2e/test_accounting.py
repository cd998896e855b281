"""sacct, with a real slurmdbd and a real MariaDB."""

import base64
import os
import shutil
import subprocess
import tempfile

import pytest
from gcp_rig import PROJECT, blueprint
from rig import Cluster, cluster_file, eventually, login_pool, resources
from site_services import DATABASE, SECRETS, START_DATABASE, await_record, codes, database, places_with

BOOKS = "/var/lib/neap/volume/accounting"
PASSWORD = "s3cret#of the database"
# What fakecloud's --assume puts into a secret.
ASSUMED = "assumed#pass word"


def await_findings(cluster, *wanted):
    eventually(f"the findings are {wanted}", lambda: codes(cluster.status()) == list(wanted))


def local_blueprint(nodeset=None, **own):
    return blueprint(nodeset) | {"Neap": {"Provider": "local", **own}}


def test_the_heads_database_outlives_updates_its_head_and_an_older_image(operator, debian_13):
    def file(head="t3.medium", most=2):
        own = {"Accounting": True, "Local": {"Image": str(debian_13)}}
        return cluster_file(resources(1, most), HeadNode={"InstanceType": head}, Neap=own)

    cluster = operator.up(file())
    assert cluster.status()["findings"] == []
    jobs = [cluster.submit("srun true", "--comment first")]
    await_record(cluster, jobs[0], node="q-st-c-1")
    assert cluster.sh("sacct -n -P -o jobid,user,comment").split() == ["1|ubuntu|first", "1.batch||", "1.0||"]
    assert cluster.sh("ls /run/neap/accounting/ || true", status=None).endswith("Permission denied")

    operator.up(file(most=3))
    jobs.append(cluster.submit("true"))
    await_record(cluster, jobs[1])

    # The two Slurms at hand are too far apart for an upgrade, so the volume is made to say that older ones wrote it.
    cluster.sh(f"echo 24.05 >{BOOKS}/slurm-release; echo older >{BOOKS}/mariadb-version", root=True)
    before = cluster.instances()
    operator.up(file("t3.large", most=3))
    assert cluster.instances("head")["head"] != before["head"] and cluster.status()["findings"] == []
    jobs.append(cluster.submit("true"))
    for job in jobs:
        await_record(cluster, job)
    assert "test_job_table.ibd" in cluster.sh(f"ls {BOOKS}/mariadb-24.05/slurm_acct_db", root=True)
    assert "MariaDB" in cluster.sh(f"cat {BOOKS}/mariadb-version", root=True)


def test_a_sites_database_that_comes_late_and_then_its_own_slurmdbd(operator):
    def up(slurm):
        file = operator.write("test.yaml", cluster_file(resources(1, 1), slurm, LoginNodes=login_pool(1)))
        return operator.ask("up", file, "--map", f"{SECRETS}=secrets")

    operator.write("secrets/database", "a wrong one\n")
    limits = {"CustomSlurmSettings": [{"AccountingStorageTRES": "license/x"}]}
    first = up({"Database": database("login-1:3306"), **limits})
    assert (first["state"], codes(first)) == ("ready", ["accounting_unavailable"])
    cluster = Cluster(operator, "test")
    assert cluster.job("hostname") == "q-st-c-1"

    cluster.sh(DATABASE + START_DATABASE, node="login-1", root=True, stdin=PASSWORD + "\n")
    eventually("the refusal shows", lambda: "Access denied" in str(cluster.findings("accounting_unavailable")))
    running = cluster.start_job()
    operator.write("secrets/database", PASSWORD + "\n")
    assert up({"Database": database("login-1:3306"), **limits})["steps"] == []
    await_findings(cluster)
    cluster.finish(running)
    await_record(cluster, running, node="login-1")
    assert cluster.sh("ls /var/tmp/db/test/test_job_table.ibd", node="login-1", root=True)
    assert cluster.sh("grep -c StoragePass /run/neap/accounting/slurmdbd.conf", root=True) == "1"
    assert places_with(cluster, "s3cret", "a wrong one") == []
    assert "s3cret" not in cluster.sh("cat /run/neap/assignment.json", node="q-st-c-1", root=True)

    # The site moves that slurmdbd to the database's machine, and gives the cluster its munge key.
    conf = cluster.sh("cat /run/neap/accounting/slurmdbd.conf", root=True).replace("/run/neap/accounting", "/tmp")
    start = "cd /etc/slurm; umask 077; cat >slurmdbd.conf; chown slurm slurmdbd.conf; slurmdbd >/dev/null 2>&1"
    cluster.sh(start, node="login-1", root=True, stdin=conf.replace("6819", "7819") + "\n")
    key = os.urandom(64)
    operator.write("secrets/munge", base64.b64encode(key).decode())
    running, before = cluster.start_job(), cluster.instances()
    up({"ExternalSlurmdbd": {"Host": "login-1", "Port": 7819}, "MungeKeySecretArn": f"{SECRETS}munge"})
    for node in before:
        assert base64.b64decode(cluster.sh("base64 /etc/munge/munge.key", node=node, root=True)) == key
    await_findings(cluster)
    cluster.finish(running)
    await_record(cluster, running)
    assert cluster.instances() == before and cluster.restarts(running) == 0
    assert cluster.sh("pgrep slurmdbd || ls /run/neap/accounting/*.conf", root=True).endswith("accounting/slurm.conf")


def test_a_blueprint_has_accounts_from_its_first_job_and_one_without_gains_them_under_a_job(operator):
    cluster = operator.up(local_blueprint())
    assert cluster.sh("srun hostname") == "test-c-0"
    await_record(cluster, "1")
    assert cluster.status()["findings"] == [] and cluster.events("slurm_unreachable") == []

    # This is what the last release made of every blueprint.
    operator.up(local_blueprint(Accounting=False))
    assert "disabled" in cluster.sh("sacct", status=1)
    cluster.sh(f"while pgrep mariadbd; do sleep 0.1; done; rm -r {BOOKS}/../slurmdbd-reached {BOOKS}", root=True)
    job = cluster.start_job("-N 2 --no-requeue", "srun bash -c 'touch in-step; until [ -e go ]; do sleep 0.1; done'")
    eventually("its step runs", lambda: "in-step" in cluster.sh("ls"))
    before = cluster.instances()
    operator.up(local_blueprint())
    cluster.finish(job)
    await_record(cluster, job)
    assert cluster.instances() == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can copy the image")
def test_a_blueprint_on_an_image_without_mariadb_runs_jobs_and_says_so(operator, debian_13):
    image = tempfile.mkdtemp(dir=debian_13.parent)
    try:
        subprocess.run(["cp", "-alT", debian_13, image], check=True)
        for name in ("mariadbd", "mysqld"):
            subprocess.run(["rm", "-f", f"{image}/usr/sbin/{name}"], check=True)
        cluster = operator.up(local_blueprint(Local={"Image": image}))
        assert cluster.job("hostname") == "test-c-0"
        [finding] = cluster.status()["findings"]
        assert (finding["code"], finding["severity"]) == ("accounting_unavailable", "warning")
        assert "lacks MariaDB" in finding["message"] and cluster.status()["state"] == "ready"
        cluster.ask("down")
    finally:
        shutil.rmtree(image)


def test_without_a_map_a_local_cluster_stands_in_for_what_needs_a_secret(operator):
    file = operator.write("test.yaml", cluster_file(slurm={"Database": database("db.example.com")}))
    [note] = operator.ask("check", file)["findings"]
    assert note["code"] == "not_rehearsed" and "accounts on its head node" in note["message"] and note["line"] > 1
    [error] = operator.ask("check", file, "--map", f"{SECRETS}database=absent", status=1)["findings"]
    assert (error["code"], error["line"]) == ("missing_secret", note["line"])


def cloudsql(password):
    return blueprint(
        None, {"cloudsql": {"server_ip": "127.0.0.1", "user": "admin", "password": password, "db_name": "d"}}
    )


def test_on_google_only_the_head_reads_the_password_from_secret_manager(google):
    def accessors():
        return {call["caller"].partition("/")[0] for call in google.calls(action="versions.access", error=None)}

    cluster = google.up(cloudsql(PASSWORD))
    assert [kind for kind, _ in google.resources()].count("secret") == 1
    assert google.operator.ask("plan", "test.yaml")["steps"] == []
    cluster.sh(DATABASE + START_DATABASE, root=True, stdin=PASSWORD + "\n")
    await_findings(cluster)
    job = cluster.submit("true")
    await_record(cluster, job)
    assert places_with(cluster, "s3cret") == [] and "s3cret" not in str(google.instances())
    calls = google.control("GET", "calls?wire=1")
    encoded = base64.b64encode(PASSWORD.encode()).decode()
    assert {call["action"] for call in calls if encoded in str(call["request"]) or "s3cret" in str(call)} == {
        "secrets.addVersion"
    }
    assert len(accessors()) == 1

    # A secret of the user's takes the place of the cluster's.
    google.expected_denials.add("versions.access")
    google.up(cloudsql(f"projects/{PROJECT}/secrets/mine"))
    assert "secret" not in [kind for kind, _ in google.resources()]
    wanted = ASSUMED.replace("#", "\\#")
    eventually("slurmdbd has it", lambda: wanted in cluster.sh("cat /run/neap/accounting/slurmdbd.conf", root=True))
    assert cluster.ask("down")["ok"] and google.resources() == []


def test_the_clusters_secret_follows_the_blueprint_and_survives_a_killed_up(paper_google):
    google = paper_google
    arguments = google.prepare(cloudsql("first"))

    def latest():
        [name] = [name for kind, name in google.resources() if kind == "secret"]
        version = google.api("GET", f"secretmanager/v1/{name}/versions/latest:access")
        return version["name"].rpartition("/")[2], base64.b64decode(version["payload"]["data"]).decode()

    for action in ("secrets.create", "secrets.addVersion", "secrets.setIamPolicy"):
        google.fault("hold", action=action)
        with google.operator.start("up", *arguments, "--yes", "--no-wait") as process:
            assert google.control("GET", "held?timeout=60")["held"]
            process.kill()
        google.control("DELETE", "faults")
    google.operator.ask("up", *arguments, "--no-wait")
    assert latest() == ("1", "first") and google.operator.ask("plan", *arguments)["steps"] == []
    google.operator.ask("up", *google.prepare(cloudsql("second")), "--no-wait")
    assert latest() == ("2", "second")
    assert google.operator.ask("down", "test")["ok"] and google.resources() == []
