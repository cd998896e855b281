"""Cluster Toolkit blueprints, as local clusters."""

import csv

import pytest
from rig import ROOT, Cluster, eventually

V6 = "community/modules/{}/schedmd-slurm-gcp-v6-{}"


def module(name, source, use=(), **settings):
    return {"id": name, "source": source, "use": list(use), "settings": settings}


def nodeset(name, use=(), **settings):
    return module(name, V6.format("compute", "nodeset"), ["net", *use], machine_type="n2-standard-4", **settings)


def partition(name, use, **settings):
    return module(f"{name}-partition", V6.format("compute", "partition"), use, partition_name=name, **settings)


def runners(name, *items):
    return module(name, "modules/scripts/startup-script", runners=list(items))


def blueprint(*modules, use, **controller):
    modules = (module("net", "modules/network/vpc"), *modules)
    head = module("ctl", V6.format("scheduler", "controller"), ["net", *use], **controller)
    return {
        "blueprint_name": "lab",
        "Neap": {"Provider": "local"},
        "vars": {"deployment_name": "lab", "project_id": "p", "region": "r", "zone": "z"},
        "deployment_groups": [{"group": "all", "modules": [*modules, head]}],
    }


@pytest.mark.parametrize(
    ("file", "name", "prefixes"),
    [
        ("v5/slurm-gcp-v5-hpc-centos7.yaml", "slurm-gcp-v5", "slurmgcpv5-{}-ghpc-: debug compute"),
        ("v6/hpc-slurm.yaml", "hpc-slurm", "hpcslurm-{}nodeset-: debug compute h3"),
    ],
)
def test_a_published_blueprint_runs_a_job_in_each_partition(operator, shared, file, name, prefixes):
    path = shared / "toolkit/corpus" / file
    assert operator.ask("up", path, "--provider", "local", "--skip-scripts")["state"] == "ready"
    cluster = Cluster(operator, name)
    prefix, partitions = prefixes.split(":")
    for each in partitions.split():
        assert cluster.job("hostname", f"-p {each}") == prefix.format(each) + "0"
    short = prefix.split("-")[0]
    assert cluster.sh("hostname") == f"{short}-controller"
    [login] = cluster.nodes("login")
    assert login.startswith(f"{short}-") and login.endswith("-001")
    assert cluster.sh("srun hostname", node=login).startswith(prefix.format("debug"))


def test_an_exclusive_node_goes_after_its_job_and_a_shared_one_stays(operator, debian_13):
    modules = (nodeset("a"), nodeset("b"), partition("once", ["a"]), partition("often", ["b"], exclusive=False))
    file = blueprint(*modules, use=["once-partition", "often-partition"])
    file["Neap"]["Local"] = {"Image": str(debian_13)}
    cluster = Cluster(operator, operator.ask("up", operator.write("lab.yaml", file))["name"])
    cluster.job("true", "-p often")
    job = cluster.start_job("-p once")
    first = cluster.instances()["lab-a-0"]
    cluster.finish(job)
    eventually("only the shared node is left", lambda: list(cluster.nodes("compute")) == ["lab-b-0"])
    cluster.await_whole()
    cluster.start_job("-p once -w lab-a-0")
    assert cluster.instances()["lab-a-0"] != first and cluster.status()["findings"] == []


def test_the_example_takes_its_variables_from_the_command_line(operator):
    operator.write("site.yaml", "vars: {deployment_name: other, most_nodes: 9}")
    flags = ["--provider", "local", "-d", "site.yaml", "--vars", "most_nodes=2"]
    operator.ask("up", ROOT / "examples/blueprint.yaml", *flags)
    cluster = Cluster(operator, "other")
    assert cluster.sh("sinfo -h -o '%N %c %m'") == "other-small-[0-1] 2 15504"
    assert cluster.job("cat /etc/motd") == "other-small-0 of other"


def test_runners_hooks_and_mounts_reach_their_own_nodes(operator):
    operator.write("files/table.bin", "a\0b\r\n'\\n")
    show = 'printf "%s|" "$@" "\\$(id -un)" "\\$(cat note.txt)" >/etc/shown'
    file = blueprint(
        module("scratch", "modules/file-system/filestore", ["net"], local_mount="/fast"),
        module("old", "modules/file-system/pre-existing-network-storage", remote_mount="x", local_mount="/old"),
        runners(
            "prepare",
            "$(old.mount_runner)",
            {"type": "data", "destination": "/srv/new/table", "source": '$(ghpc_stage("files/table.bin"))'},
            {"type": "data", "destination": "note.txt", "content": "it's $(vars.deployment_name)"},
            {"type": "shell", "destination": "show.sh", "content": show, "args": "one  *"},
        ),
        nodeset("a", ["prepare", "scratch"], node_count_static=1, node_count_dynamic_max=1),
        nodeset("b", node_count_dynamic_max=1, guest_accelerator=[{"type": "nvidia-tesla-t4", "count": 2}]),
        partition("first", ["a"], exclusive=False, is_default=True, suspend_time=-1),
        partition("both", ["a", "b"], resume_timeout=900, partition_conf={"MaxTime": "1:00:00"}),
        module("door", V6.format("scheduler", "login"), ["net"]),
        use=["first-partition", "both-partition", "door"],
        login_startup_script="echo login >/etc/role",
        controller_startup_script="$(prepare.startup_script)",
        task_prolog_scripts=[{"filename": "greet.sh", "content": "#!/bin/sh\necho export GREETING=hello"}],
        prolog_scripts=[{"filename": "mark.sh", "content": "#!/bin/sh\necho $SLURM_JOB_PARTITION >/tmp/prolog"}],
    )
    cluster = operator.up(file, name="lab")
    assert cluster.sh("cat /etc/shown", node="lab-a-0") == "one|*|root|it's lab|"
    assert cluster.sh("od -An -c /srv/new/table", node="lab-a-0").split() == r"a \0 b \r \n ' \ n".split()
    assert (
        cluster.sh("cat /etc/role; ls /slurm/custom_scripts/login.d", node="lab-door-001") == "login\nghpc_startup.sh"
    )
    cluster.sh("test ! -e /etc/role -a ! -e /fast; echo shared >/old/file", root=True)
    assert cluster.job("cat /old/file /tmp/prolog; echo $GREETING; ls -d /fast") == "shared\nfirst\nhello\n/fast"
    assert cluster.job("hostname; test ! -e /fast -a ! -e /etc/shown", "-p both --gres gpu:t4:2") == "lab-b-0"
    assert cluster.sh("sinfo -h -p both -o '%N %l'") == "lab-a-[0-1],lab-b-0 1:00:00"


@pytest.mark.parametrize(
    ("content", "evidence"), [("echo broken; exit 3", "broken"), ("exec sleep 600", "startup_scripts_timeout of 2 s")]
)
def test_a_runner_that_fails_or_hangs_fails_the_boot_with_its_cause(operator, content, evidence):
    file = blueprint(
        runners(
            "setup",
            {"type": "shell", "destination": "first.sh", "content": content},
            {"type": "shell", "destination": "second.sh", "content": "echo went on"},
        ),
        nodeset("a"),
        partition("p", ["a"]),
        use=["p-partition"],
        controller_startup_script="$(setup.startup_script)",
        controller_startup_scripts_timeout=2 if "sleep" in content else 300,
    )
    findings = operator.ask("up", operator.write("lab.yaml", file), status=1)["findings"]
    [message] = [each["message"] for each in findings if each["code"] == "boot_failed"]
    assert "ctl.controller_startup_script" in message and evidence in message and "went on" not in message


def test_what_cannot_be_honoured_passes_check_and_stops_up(operator):
    file = blueprint(
        runners("setup", {"type": "shell", "destination": "x.sh", "source": "absent.sh"}),
        module("board", "modules/monitoring/dashboard"),
        nodeset("a", ["setup"]),
        partition("p", ["a"]),
        use=["p-partition"],
    )
    path = operator.write("lab.yaml", file)

    def codes(verb, *flags, severity, status):
        findings = operator.ask(verb, path, *flags, status=status)["findings"]
        return [each["code"] for each in findings if each["severity"] == severity]

    assert codes("check", severity="warning", status=0) == ["missing_script", "unsupported"]
    assert codes("up", severity="error", status=1) == ["missing_script"]
    assert codes("up", "--skip-scripts", severity="error", status=1) == ["unsupported"]
    assert operator.files() == []


def test_check_prints_the_expected_nodes_of_every_blueprint(operator, shared):
    for row in csv.DictReader((shared / "toolkit/expected.tsv").read_text().splitlines(), delimiter="\t"):
        checked = operator.ask(
            "check", shared / "toolkit/corpus" / row["file"], "--vars", row["vars"].replace(" ", ",")
        )
        nodesets = [(each["name"], nodeset) for each in checked["partitions"] for nodeset in each["nodesets"]]
        counts = {f"{name}/{each['name']}:{each['static']}:{each['dynamic']}" for name, each in nodesets}
        assert counts == set(row["nodes"].split()), row["file"]
        hostlists = {name for _, each in nodesets for name in each["hostlists"]}
        assert hostlists == set(row["hostlists"].split()), row["file"]
        # The table names the protocol.
        mounts = {f"{each['path']}:{each['kind'].replace('filestore', 'nfs')}" for each in checked["mounts"]}
        assert mounts == set(row["mounts"].split()), row["file"]
