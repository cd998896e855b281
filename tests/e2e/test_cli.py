import json
import os
import pty
import subprocess

import pytest
from rig import ROOT, cluster_file

VERBS = ["init", "check", "plan", "up", "down", "list", "status", "exec", "ssh", "logs"]
HELLO = (ROOT / "examples/hello.yaml").read_text()


def at_a_terminal(operator, typed, *arguments):
    """The exit status and all that was shown."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*operator.argv, *arguments],
        cwd=operator.folder,
        env=operator.environment,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        try:
            while part := os.read(ours, 4096):
                shown += part
        except OSError:
            pass  # the terminal's other end has closed
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.mark.parametrize(
    ("right", "wrong", "code", "column", "fix"),
    [
        ("MaxCount: 8", "MaxCuont: 8", "unknown_key", 11, "MaxCount"),
        ("MaxCount: 8", "MaxCount: many", "wrong_type", 21, "number"),
        ("InstanceType: c5.large", "InstanceType: huge", "unknown_instance_type", 25, "c5.xlarge"),
        ("InstanceType: c5.large", 'InstanceType: "c5.large', "yaml_syntax", 25, "quote"),
        ("  Os: ubuntu2404", "\tOs: ubuntu2404", "yaml_tab", 1, "spaces"),
    ],
)
def test_a_malformed_file_gets_place_cause_and_fix_and_creates_nothing(operator, right, wrong, code, column, fix):
    line = HELLO[: HELLO.index(right)].count("\n") + 1
    operator.write("bad.yaml", HELLO.replace(right, wrong))
    result = operator.ask("up", "bad.yaml", status=1)
    finding = result["findings"][0]
    assert result["ok"] is False and finding["message"] and fix in finding["fix"]
    assert [finding[key] for key in ("code", "path", "line", "column")] == [code, "bad.yaml", line, column]
    text = operator.run("up", "bad.yaml", "--yes", status=1).stderr
    assert f"bad.yaml:{line}:{column}: error: " in text and wrong in text and "^\n  fix: " in text
    assert not operator.home.exists()


@pytest.mark.parametrize("example", sorted(path.name for path in (ROOT / "examples").glob("*.yaml")))
def test_the_examples_are_valid(operator, example):
    assert [
        each for each in operator.ask("check", ROOT / "examples" / example)["findings"] if each["severity"] != "note"
    ] == []


def test_check_describes_the_cluster(operator):
    assert operator.ask("check", ROOT / "examples/hello.yaml") == {
        "ok": True,
        "format": "parallelcluster",
        "findings": [],
        "mounts": [],
        "partitions": [
            {
                "name": "batch",
                "default": True,
                "nodesets": [{"name": "small", "static": 0, "dynamic": 8, "hostlists": ["batch-dy-small-[1-8]"]}],
            }
        ],
    }


@pytest.mark.parametrize("verb", VERBS)
def test_help_has_examples(operator, verb):
    assert f"Examples:\n  neap {verb}" in operator.run(verb, "--help").stdout
    assert f"\n  {verb} " in operator.run("--help").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["frobnicate"],
        ["up"],
        ["list", "--nope"],
        ["exec", "a"],
        ["list", "--provider", "x"],
        ["up", "a", "--map", "b"],
    ],
)
def test_wrong_usage_exits_with_2_and_still_prints_json(operator, arguments):
    assert "fix: see neap" in operator.run(*arguments, status=2).stderr
    assert json.loads(operator.run(*arguments, "--json", status=2).stdout)["findings"][0]["code"] == "usage"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["status", "absent"], "no_such_cluster"),
        (["logs", "absent"], "no_such_cluster"),
        (["down", "../local"], "bad_name"),
        (["check", "absent.yaml"], "system"),
        (["check", "/dev/zero"], "too_large"),
    ],
)
def test_failures_are_documents(operator, arguments, code):
    result = operator.ask(*arguments, status=1)
    assert (result["ok"], result["findings"][0]["code"]) == (False, code) and result["findings"][0]["fix"]


def test_up_and_down_ask_first(operator):
    operator.write("test.yaml", cluster_file())
    assert "add --yes" in operator.run("up", "test.yaml", stdin="y\n", status=1).stderr
    assert at_a_terminal(operator, "n\n", "up", "test.yaml")[0] == 1
    assert not operator.home.exists()
    assert at_a_terminal(operator, "y\n", "up", "test.yaml")[0] == 0

    operator.run("down", "test", status=1)
    status, shown = at_a_terminal(operator, "\n", "down", "test")
    assert status == 1 and "/home" in shown
    assert operator.ask("status", "test")["state"] == "ready"


def test_an_interrupted_up_still_prints_a_document(operator):
    operator.write("slow.sh", "sleep 600")
    file = cluster_file(HeadNode={"CustomActions": {"OnNodeStart": {"Script": "slow.sh"}}})
    with operator.start("up", operator.write("test.yaml", file), "--yes", "--json") as up:
        next(line for line in up.stderr if "OnNodeStart" in line)
        up.terminate()
        assert json.load(up.stdout)["findings"][0]["code"] == "interrupted"
    assert operator.ask("ssh", "test", "--", "true", status=1)["findings"][0]["code"] == "booting"


def test_init_by_flags_and_by_questions(operator):
    operator.ask("init", "a.yaml", "--queue", "yes", "--max-nodes", 3, "--min-nodes", 1, "--login-nodes", 1)
    assert at_a_terminal(operator, "yes\n\nmany\n3\n1\n1\n", "init", "b.yaml")[0] == 0
    assert (operator.folder / "a.yaml").read_text() == (operator.folder / "b.yaml").read_text()
    assert [node["name"] for node in operator.ask("up", "a.yaml")["nodes"]] == ["head", "login-1", "yes-st-nodes-1"]
    assert operator.ask("init", "a.yaml", status=1)["findings"][0]["code"] == "file_exists"
    assert (
        operator.ask("init", "c.yaml", "--min-nodes", 5, "--max-nodes", 2, status=1)["findings"][0]["code"]
        == "min_above_max"
    )
    assert not (operator.folder / "c.yaml").exists()


@pytest.mark.parametrize("operator", ["caller", "subuid", "single-id"], indirect=True)
def test_exec_and_ssh(operator):
    operator.up(cluster_file())
    done = operator.run("exec", "test", "--", "sh", "-c", "cat; pwd; echo $USER >&2; exit 42", stdin="in\n", status=42)
    assert (done.stdout, done.stderr) == ("in\n/home/ubuntu\n", "ubuntu\n")
    result = operator.ask("exec", "test", "--root", "--", "sh", "-c", "id -u; exit 3", status=3)
    assert (result["ok"], result["exit_status"], result["stdout"]) == (False, 3, "0\n")
    assert "NEAP_HOME" not in operator.run("exec", "test", "--", "env").stdout
    assert "is not up" in operator.run("exec", "test", "--node", "q-dy-c-1", "--", "true", status=1).stderr
    assert "q-dy-c-[1-4]" in operator.run("exec", "test", "--node", "typo", "--", "true", status=1).stderr
    status, shown = at_a_terminal(operator, "echo $(tty) $(sinfo -h -o %D); exit 5\n", "ssh", "test")
    assert status == 5 and "/dev/pts/0 4" in shown
