"""neap in place of the Cluster Toolkit's command."""

import json
import shutil

from gcp_rig import PROJECT, blueprint, filestore, module
from rig import PROGRAM, Cluster


def ghpc(operator, *arguments, status=0):
    link = operator.folder / "ghpc"
    if not link.is_symlink():
        link.symlink_to(PROGRAM)
    usual, operator.argv = operator.argv, [str(link)]
    try:
        return operator.run(*arguments, status=status)
    finally:
        operator.argv = usual


def test_the_tutorial_s_deployment_twice_without_its_folder(google, shared):
    operator = google.operator
    file = shared / "toolkit/corpus/v5/slurm-gcp-v5-hpc-centos7.yaml"
    google.prepare(file, project_id="demo-project")
    for is_the_first in (True, False):
        before = len(google.calls())
        ghpc(operator, "create", file, "-l", "IGNORE", "--vars", "project_id=demo-project")
        assert len(google.calls()) == before
        assert "is ready" in ghpc(operator, "deploy", "slurm-gcp-v5", "--auto-approve").stdout
        shutil.rmtree(operator.folder / "slurm-gcp-v5")
        # The project comes from NEAP_HOME, or else from the flag.
        if not is_the_first:
            shutil.rmtree(operator.home)
        flags = [] if is_the_first else ["--vars", "project_id=demo-project"]
        assert "homefs  (with all its data)" in ghpc(operator, "destroy", file, *flags, "--auto-approve").stderr
        assert google.resources() == []


def test_destroy_spares_what_the_blueprint_retains(paper_google):
    google, operator = paper_google, paper_google.operator
    bucket = "modules/file-system/cloud-storage-bucket"
    more = (
        module(
            "safe",
            "modules/file-system/filestore",
            "network",
            local_mount="/safe",
            deletion_protection={"enabled": True},
        ),
        module("results", bucket, local_mount="/results", name_prefix="results"),
        module("spool", bucket, local_mount="/spool", name_prefix="spool", force_destroy=True),
        module("nfs", "community/modules/file-system/nfs-server", "network", local_mounts=["/apps"]),
    )
    given = google.prepare(blueprint(storage=filestore(), more=more))
    operator.ask("up", *given, "--no-wait")
    before = google.resources()
    assert "add --auto-approve" in ghpc(operator, "destroy", *given, status=1).stderr and google.resources() == before
    receipt = json.loads(ghpc(operator, "destroy", *given, "--auto-approve", "--json-output").stdout)
    kept = sorted((each["kind"], each["id"]) for each in receipt["kept"] if "network" not in each["kind"])
    assert [kind for kind, _ in kept] == ["bucket", "filestore"] and "results" in kept[0][1] and "safe" in kept[1][1]
    assert receipt["ok"] and [kind for kind, _ in google.resources()] == ["bucket", "filestore", "network", "peering"]


def test_validators_ask_the_cloud_at_their_level(paper_google):
    operator = paper_google.operator
    given = paper_google.prepare(blueprint(), zone="europe-west4-a")
    assert "-l WARNING" in ghpc(operator, "create", *given, status=1).stderr
    assert not (operator.folder / "test").exists()
    assert "warning: " in ghpc(operator, "create", *given, "-l", "WARNING").stderr
    assert paper_google.calls(mutates=True) == []


def test_deploy_does_not_repeat_a_check_that_create_was_told_to_pass_over(paper_google):
    operator = paper_google.operator
    given = paper_google.prepare(blueprint())
    paper_google.configure(operator_lacks=["compute.instances.delete"])
    assert "compute.instances.delete" in ghpc(operator, "create", *given, status=1).stderr
    ghpc(operator, "create", *given, "-l", "WARNING")
    assert "add --auto-approve" in ghpc(operator, "deploy", "test", status=1).stderr


def test_the_folder_holds_the_variables_and_the_files(operator):
    operator.environment |= {"NEAP_PROVIDER": "local", "USER": "Ada.L"}
    runners = [{"type": "data", "destination": "/etc/site", "source": "site.txt"}]
    runners.append({"type": "data", "destination": "/etc/word", "content": "$(vars.word) $(vars.other)"})
    file = blueprint(more=(module("setup", "modules/scripts/startup-script", runners=runners),))
    file["deployment_groups"][0]["modules"][-1]["use"].append("setup")
    file["deployment_groups"].append({"group": "watch", "modules": [module("board", "modules/monitoring/dashboard")]})
    file["vars"] |= {"word": "blueprint", "other": "blueprint"}
    path = operator.write("source/lab.yaml", file)
    operator.write("source/site.txt", "staged\n")
    given = [path, "-d", operator.write("site.yaml", {"vars": {"word": "file", "other": "file"}}), "--vars=word=flag"]

    ghpc(operator, "expand", *given, "--add-creator-label")
    expanded = (operator.folder / "expanded.yaml").read_text()
    for line in (
        "word: flag",
        'ghpc_creator: "ada_l"',
        "((var.project_id))",
        "((module.network.subnetwork_self_link))",
    ):
        assert line in expanded
    idle = [operator.write("idle.yaml", blueprint()), "--vars", "idle=1"]
    assert "nothing uses vars.idle" in ghpc(operator, "expand", *idle, status=1).stderr
    assert "nothing uses vars.idle" in ghpc(operator, "expand", *idle, "-lWARNING").stderr
    assert (
        "nothing uses"
        not in ghpc(operator, "expand", *idle, "--skip-validators", "test_deployment_variable_not_used").stderr
    )

    operator.write("out/test/notes", "mine")
    create = ["create", *given, "-o", "out"]
    assert "use -w" in ghpc(operator, *create, status=1).stderr
    assert "--force" in ghpc(operator, *create, "-w", status=1).stderr
    ghpc(operator, *create, "--force")
    ghpc(operator, *create, "-wl", "WARNING")
    assert (operator.folder / "out/test/notes").read_text() == "mine"
    shutil.rmtree(operator.folder / "source")

    deploy = ["deploy", "out/test", "--auto-approve"]
    assert "NEAP_ALLOW_UNSUPPORTED=1" in ghpc(operator, *deploy, status=1).stderr
    assert "makes and deletes whole" in ghpc(operator, *deploy, "--only", "watch", status=1).stderr
    assert "goes with a blueprint" in ghpc(operator, *deploy, "--vars", f"project_id={PROJECT}", status=1).stderr
    ghpc(operator, *deploy, "--skip", "watch")
    assert Cluster(operator, "test").sh("cat /etc/site /etc/word") == "staged\nflag file"
    state = operator.write("out/test/primary/terraform.tfstate", "{}")
    assert "Terraform has worked" in ghpc(operator, "destroy", "out/test", "--auto-approve", status=1).stderr
    state.unlink()
    operator.run("gcluster", "--no-color", "destroy", "out/test", "--auto-approve")
    assert operator.files() == []
