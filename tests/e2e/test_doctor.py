"""doctor, on Slurms that neap does not manage."""

import json

import pytest
from rig import CONTROLLER, cluster_file, eventually, resources

AS_PEOPLE_SAVE_IT = {
    "as it is": lambda text: text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "prompts": lambda text: f"[admin@head ~]$ scontrol show nodes\n{text}[admin@head ~]$ ".encode(),
    "indented": lambda text: "".join("    " + line for line in text.splitlines(True)).encode(),
    "no blank lines": lambda text: text.replace("\n\n", "\n").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "coloured": lambda text: text.replace("NodeName", "\x1b[01;31m\x1b[KNodeName\x1b[m").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
}


def expand(hostlist):
    names = set()
    for item in hostlist.replace("],", "] ").split() if "[" in hostlist else hostlist.split(","):
        prefix, _, numbers = item.rstrip("]").partition("[")
        ranges = [[int(end) for end in part.split("-")] for part in numbers.split(",") if part]
        names |= {f"{prefix}{n}" for ends in ranges for n in range(ends[0], ends[-1] + 1)} or {prefix}
    return names


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
@pytest.mark.parametrize("layout", ["scontrol-show-nodes.txt", "scontrol-show-nodes-oneliner.txt"])
def test_saved_output_is_read_as_expected(operator, shared, layout, form):
    captures = shared / "slurm/captures"
    (operator.folder / "nodes.txt").write_bytes(AS_PEOPLE_SAVE_IT[form]((captures / layout).read_text()))
    audit = operator.ask("doctor", "--from", "nodes.txt", status=1)
    rows = [line.split("\t") for line in (captures / "expected.tsv").read_text().splitlines()[1:]]
    found = {node: finding for finding in audit["findings"] for node in expand(finding["nodes"])}
    verdicts = {node: "report" if finding["severity"] == "note" else "yes" for node, finding in found.items()}
    assert verdicts == {row[0]: row[3] for row in rows if row[3] != "no"}
    latched = {node for node, finding in found.items() if finding["code"] == "latched"}
    assert latched == {row[0] for row in rows if row[2].startswith("latched")}
    assert audit["capacity"] == {"configured": len(rows), "usable": len(rows) - len(found)}


def test_a_partition_without_a_usable_node_is_named(operator):
    record = "NodeName={} State=IDLE+CLOUD+POWERED_DOWN{} Partitions={}\n".format
    text = record("a-1", "+NOT_RESPONDING", "a,all") + record("b-1", "", "b,all")
    findings = json.loads(operator.run("doctor", "--from", "-", "--json", stdin=text, status=1).stdout)["findings"]
    assert [each["code"] for each in findings] == ["latched", "partition_unusable"]
    assert "partition a " in findings[1]["message"]


def test_what_is_no_node_listing_is_refused(operator):
    operator.write("sinfo.txt", "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nq* up infinite 4 idle~ q-[1-4]\n")
    assert operator.ask("doctor", "--from", "sinfo.txt", status=1)["findings"][0]["code"] == "no_nodes"
    assert operator.ask("doctor", "--from", "sinfo.txt", "--fix", status=2)["findings"][0]["code"] == "usage"


def test_on_a_head_node_it_cures_only_what_is_safe(operator):
    cluster = operator.up(cluster_file(resources(0, 5)))
    cluster.sh(
        f"""
        rm /run/neap-local/services/controller.json; pkill -9 {CONTROLLER}; cp /opt/neap/bin/neap /tmp/copied
        scontrol update nodename=q-dy-c-[1-2] state=noresp
        scontrol update nodename=q-dy-c-3 state=down reason='bad disk'
        scontrol update nodename=q-dy-c-4 state=down reason='(Code:InsufficientInstanceCapacity)Failure when resuming'
        scontrol update nodename=q-dy-c-3 comment=$'x\\nNodeName=q-dy-c-5 Boards=1 State=DOWN+POWERED_DOWN'
        """,
        root=True,
    )
    job = cluster.submit("true")
    eventually("it powers up", lambda: "powering_up" in cluster.slurm_states()["q-dy-c-5"])
    before = cluster.slurm_states()

    def doctor(flags, root=True):
        return json.loads(cluster.sh(f"/tmp/copied doctor --json {flags} 2>/dev/null || test $? = 1", root=root))

    assert [(each["code"], each["nodes"]) for each in doctor("", root=False)["findings"]] == [
        ("launch_failed", "q-dy-c-4"),
        ("latched", "q-dy-c-[1-2]"),
        ("held", "q-dy-c-3"),
    ]
    assert doctor("--fix")["findings"][0]["code"] == "not_confirmed"
    assert doctor("--fix --yes", root=False)["findings"][0]["code"] == "cure_failed"
    assert cluster.slurm_states() == before
    cured = doctor("--fix --yes")
    assert (cured["cured"], cured["capacity"]["usable"]) == ("q-dy-c-[1-2]", 3)
    after = cluster.slurm_states()
    assert {node for node in after if after[node] != before[node]} == {"q-dy-c-1", "q-dy-c-2"}
    assert (cluster.job_state(job), cluster.restarts(job)) == ("CONFIGURING", 0)
