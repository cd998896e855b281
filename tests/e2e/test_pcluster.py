"""neap in place of AWS ParallelCluster's command."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest
from cloud_rig import REGION, SUBNETS, aws_file
from rig import PROGRAM, Cluster, cluster_file, configured_by, eventually, login_pool, resources

TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
NAMED = {"clusterName": str, "region": str, "version": str, "clusterStatus": str, "cloudformationStackArn": str}
SUMMARY = NAMED | {"cloudformationStackStatus": str, "scheduler": {"type": str}}
INSTANCE = {"instanceId": str, "instanceType": str, "launchTime": TIME, "state": str, "privateIpAddress": str}
INSTANCE["publicIpAddress?"] = str
POOL = {"poolName": str, "status": str, "address": str, "scheme": str, "healthyNodes": int, "unhealthyNodes": int}
CLUSTER = NAMED | {
    "cloudFormationStackStatus": str,
    "scheduler": {"type": str},
    "creationTime": TIME,
    "lastUpdatedTime": TIME,
    "clusterConfiguration": {"url": str},
    "computeFleetStatus": str,
    "tags": [{"key": str, "value": str}],
    "headNode": INSTANCE,
    "loginNodes?": [POOL],
}
MESSAGES = [{"level": re.compile("INFO|WARNING|ERROR"), "type": re.compile(r"\w+Validator"), "message": str}]
FLEET = {"status": str, "lastStatusUpdatedTime": TIME}
STREAM = dict.fromkeys(["creationTime", "firstEventTimestamp", "lastEventTimestamp", "lastIngestionTime"], TIME)
STREAM |= dict.fromkeys(["logStreamName", "logStreamArn", "uploadSequenceToken"], str)
EVENT = dict.fromkeys("eventId stackId stackName logicalResourceId physicalResourceId resourceType".split(), str)
EVENT |= {"timestamp": TIME, "resourceStatus": str, "resourceStatusReason?": str}
ANSWERS = {
    "create": {"cluster": SUMMARY, "validationMessages?": MESSAGES},
    "list": {"clusters": [SUMMARY]},
    "describe": CLUSTER,
    "instances": {"instances": [INSTANCE | {"nodeType": str, "queueName?": str, "poolName?": str}]},
    "stop": FLEET,
    "start": FLEET,
    "fleet": FLEET,
    "update": {
        "cluster": SUMMARY,
        "validationMessages?": MESSAGES,
        "changeSet": [{"parameter": str, "currentValue": str, "requestedValue": str}],
    },
    "streams": {"logStreams": [STREAM]},
    "events": {"events": [EVENT]},
    "export": {"path": str},
    "delete": {"cluster": SUMMARY},
    "gone": {"message": str},
}
DRY_RUN = "Request would have succeeded, but DryRun flag is set."


def assert_shape(value, shape, path):
    """Exactly these fields, but for those with a question mark; and no list is empty."""
    if isinstance(shape, dict):
        optional = {key[:-1]: each for key, each in shape.items() if key.endswith("?")}
        assert value.keys() - optional.keys() == {key for key in shape if not key.endswith("?")}, path
        for key, each in value.items():
            assert_shape(each, (shape | optional)[key], f"{path}.{key}")
    elif isinstance(shape, list):
        assert value, path
        for each in value:
            assert_shape(each, shape[0], path + "[]")
    else:
        assert shape.fullmatch(value) if isinstance(shape, re.Pattern) else type(value) is shape, (path, value)


def pcluster(operator, *arguments, status=0):
    return json.loads(operator.run("pcluster", *arguments, status=status).stdout or "null")


def await_end(operator, name="lab", *flags):
    def ended():
        cluster = pcluster(operator, "describe-cluster", "-n", name, *flags)
        return None if cluster["clusterStatus"].endswith("IN_PROGRESS") else cluster

    return eventually("it has ended", ended)


def workers(operator):
    """Those that go on after this operator's commands."""
    found = subprocess.run(["pgrep", "-f", "neap pcluster [a-z]*-cluster "], capture_output=True, text=True).stdout
    return [int(pid) for pid in found.split() if os.path.realpath(f"/proc/{pid}/cwd") == str(operator.folder)]


@pytest.fixture
def rehearser(operator):
    operator.environment["NEAP_PROVIDER"] = "local"
    return operator


def storage(name, **settings):
    return {"Name": name, "MountDir": f"/{name}", "StorageType": "Efs", "EfsSettings": settings}


@pytest.mark.parametrize("provider", ["local", "aws"])
def test_a_script_for_parallelcluster_runs_unchanged(request, provider):
    cloud = request.getfixturevalue("cloud") if provider == "aws" else None
    operator = cloud.operator if cloud else request.getfixturevalue("rehearser")
    for name, most in (("first", 2), ("second", 3)):
        file = aws_file(resources(1, most), Tags=[{"Key": "team", "Value": "physics"}])
        cloud.prepare(file, name) if cloud else operator.write(f"{name}.yaml", file)
    (operator.folder / "bin").mkdir()
    (operator.folder / "bin/pcluster").symlink_to(PROGRAM)
    environment = operator.environment | {"PATH": f"{operator.folder}/bin:{operator.environment['PATH']}"}
    script = [Path(__file__).with_name("pcluster_script.sh"), "first.yaml", "second.yaml"]
    environment["PAUSE"] = "1" if cloud else "0.1"
    done = subprocess.run(script, cwd=operator.folder, env=environment, capture_output=True, text=True, timeout=400)
    texts = {path.name: path.read_text() for path in (operator.folder / "answers").iterdir()}
    assert done.returncode == 0, (done.stdout, done.stderr, texts)

    answers = {name: json.loads(texts[name]) for name in ANSWERS}
    for name, shape in ANSWERS.items():
        assert_shape(answers[name], shape, name)
        assert texts[name] == json.dumps(answers[name], indent=2) + "\n"
    summaries = [answers[name]["cluster"] for name in ("create", "update", "delete")]
    assert [each["clusterStatus"] for each in summaries] == [f"{x}_IN_PROGRESS" for x in ("CREATE", "UPDATE", "DELETE")]
    cluster = answers["describe"]
    assert len({(each["cloudformationStackArn"], each["region"]) for each in [*summaries, cluster]}) == 1
    assert (cluster["region"], cluster["computeFleetStatus"]) == (REGION, "RUNNING")
    assert {"key": "team", "value": "physics"} in cluster["tags"]
    assert [
        (each["nodeType"], each["instanceType"], each.get("queueName")) for each in answers["instances"]["instances"]
    ] == [
        ("HeadNode", "t3.medium", None),
        ("ComputeNode", "c5.large", "q"),
    ]
    assert json.loads(texts["stopped-instances"]) == {"instances": []}
    parameter = "Scheduling.SlurmQueues[q].ComputeResources[c].MaxCount"
    assert answers["update"]["changeSet"] == [{"parameter": parameter, "currentValue": "2", "requestedValue": "3"}]
    assert (texts["nodes-before"], texts["nodes-after"]) == ("2\n", "3\n")
    own = [each["resourceStatus"] for each in answers["events"]["events"] if each["logicalResourceId"] == "lab"]
    assert [status for status, _ in itertools.groupby(own)] == [
        f"{deed}_{stage}" for deed in ("UPDATE", "CREATE") for stage in ("COMPLETE", "IN_PROGRESS")
    ]
    with tarfile.open(answers["export"]["path"]) as archive:
        logs = {each.name.rpartition("/")[2]: archive.extractfile(each).read().decode() for each in archive}
    head = f"ip-{cluster['headNode']['privateIpAddress'].replace('.', '-')}.{cluster['headNode']['instanceId']}"
    assert "step slurmctld" in logs[f"{head}.boot"] and "slurmctld version" in logs[f"{head}.slurmctld"]
    assert logs.keys() == {each["logStreamName"] for each in answers["streams"]["logStreams"]} | {"lab-cfn-events"}
    assert "does not exist" in answers["gone"]["message"] and "/home" in done.stderr
    assert (cloud.resources() if cloud else operator.files()) == []


def test_mistakes_get_parallelcluster_s_answers(rehearser):
    operator = rehearser
    for words in ([], ["create"], ["describe-cluster"], ["update-compute-fleet", "-n", "lab", "--status", "OFF"]):
        done = operator.run("pcluster", *words, status=2)
        assert done.stdout == "" and done.stderr.startswith("usage: pcluster")
    good = operator.write("good.yaml", aws_file(SharedStorage=[storage("data")]))
    create = ["create-cluster", "-n", "lab", "-c"]
    for words in (
        ["version", "more"],
        ["describe-cluster", "-n", "1st"],
        ["list-clusters", "--query", "clusters[?"],
        ["list-clusters", "--query", "length(`1`)"],
        [*create, "absent.yaml"],
        [*create, good, "--dryrun", "perhaps"],
        [*create, good, "--region", "us-east-2"],
        [*create, good, "--suppress-validators", "KeyPair"],
    ):
        assert pcluster(operator, *words, status=1)["message"].startswith("Bad Request: "), words
    for verb in ("describe-cluster", "delete-cluster", "describe-compute-fleet", "export-cluster-logs", "ssh"):
        assert pcluster(operator, verb, "--cluster-n=lab", status=1)["message"].startswith(
            "Cluster 'lab' does not exist"
        )

    dry = pcluster(operator, *create, good, "--dryrun", "TRUE", "--query", "nothing", status=1)
    assert_shape(dry, {"message": re.compile(re.escape(DRY_RUN)), "validationMessages": MESSAGES}, "dry")
    assert "deletes, with its data, the storage data" in json.dumps(dry["validationMessages"])
    bad = pcluster(operator, *create, operator.write("bad.yaml", aws_file(Tag=[], Imdz={})), status=1)
    [schema] = [each for each in bad["configurationValidationErrors"] if each["level"] == "ERROR"]
    assert (bad["message"], schema["type"]) == ("Invalid cluster configuration.", "ConfigSchemaValidator")
    assert len(re.findall(r"bad\.yaml:\d+:\d+: ", schema["message"])) == 2

    odd = [*create, operator.write("odd.yaml", aws_file({"Name": "Queue_1"})), "--dryrun", "true"]
    strict = [*odd, "--validation-failure-level", "WARNING"]
    refused = pcluster(operator, *strict, status=1)["configurationValidationErrors"]
    types = [f"type:{each['type']}" for each in refused if each["level"] == "WARNING"]
    assert "type:NameValidator" in types and pcluster(operator, *odd, status=1)["message"] == DRY_RUN
    assert pcluster(operator, *strict, "--suppress-validators", *types, status=1)["message"] == DRY_RUN
    assert operator.files() == [] and pcluster(operator, "list-clusters") == {"clusters": []}
    operator.run("pcluster", "configure", "-c", "new.yaml")
    assert pcluster(operator, *create, "new.yaml", "--dryrun", "true", status=1)["message"] == DRY_RUN


def test_a_failure_has_its_code_and_neap_s_cause_and_refuses_nothing_after_it(rehearser):
    operator = rehearser
    operator.environment["NEAP_MAP"] = "s3://site=."
    operator.write("setup.sh", "echo no licence server; exit 7")
    shared = [storage("unstated"), storage("retained", DeletionPolicy="Retain")]
    file = cluster_file(HeadNode=configured_by("s3://site/setup.sh"), SharedStorage=shared, LoginNodes=login_pool(1))
    given = ["-n", "lab", "-c", operator.write("lab.yaml", file)]
    failed = pcluster(operator, "create-cluster", *given, "--wait", status=1)
    [failure] = failed["failures"]
    assert (failed["clusterStatus"], failed["cloudFormationStackStatus"]) == ("CREATE_FAILED", "ROLLBACK_COMPLETE")
    assert failure["failureCode"] == "OnNodeConfiguredExecutionFailure"
    assert "status 7" in failure["failureReason"] and "no licence server" in failure["failureReason"]
    assert operator.sandboxes() == [] and pcluster(operator, "describe-cluster", "-n", "lab") == failed
    assert "already exists" in pcluster(operator, "create-cluster", *given, status=1)["message"]

    # The log outlasts the rollback, and can be read page by page.
    names = "logStreams[?ends_with(logStreamName, '.boot')].logStreamName"
    head = ["-n", "lab", "--filters", "Name=node-type,Values=HeadNode"]
    [stream] = pcluster(operator, "list-cluster-log-streams", *head, "--query", names)
    log = ["get-cluster-log-events", "-n", "lab", "--log-stream-name", stream]
    whole, first = pcluster(operator, *log), pcluster(operator, *log, "--limit", "2", "--start-from-head", "true")
    rest = pcluster(operator, *log, "--next-token", first["nextToken"])
    assert len(first["events"]) == 2 and first["events"] + rest["events"] == whole["events"]
    assert "no licence server" in [each["message"] for each in whole["events"]]
    assert pcluster(operator, *log, "--end-time", "2001-02")["events"] == []

    operator.write("setup.sh", "true")
    mended = pcluster(operator, "update-cluster", *given, "--wait")
    assert_shape(mended, CLUSTER, "mended")
    assert (mended["clusterStatus"], mended["loginNodes"][0]["healthyNodes"]) == ("UPDATE_COMPLETE", 1)
    assert json.loads(Path(mended["clusterConfiguration"]["url"].removeprefix("file://")).read_text()) == file
    assert "No changes" in pcluster(operator, "update-cluster", *given, status=1)["message"]
    assert operator.ask("plan", "lab.yaml", "--map", "s3://site=.")["steps"] == []

    # A failed update is rolled back, and the next is measured against the file that stayed.
    operator.write("broken.sh", "exit 9")
    operator.write("lab.yaml", file | {"LoginNodes": login_pool(1, **configured_by("broken.sh"))})
    changes = pcluster(operator, "update-cluster", *given)["changeSet"]
    ended = await_end(operator)
    assert (ended["clusterStatus"], ended["cloudFormationStackStatus"]) == ("UPDATE_FAILED", "UPDATE_ROLLBACK_COMPLETE")
    assert "status 9" in json.dumps(
        pcluster(operator, "get-cluster-stack-events", "-n", "lab", "--query", "events[:2]")
    )
    assert pcluster(operator, "update-cluster", *given, "--dryrun", "true", status=1)["changeSet"] == changes

    done = operator.run("pcluster", "delete-cluster", "-n", "lab", "--wait")
    assert re.search(r"delete .*unstated.*with all its data", done.stderr) and re.search("keep .*retained", done.stderr)
    assert [Path(each["id"]).parent.name for each in operator.ask("down", "lab")["kept"]] == ["retained"]
    assert pcluster(operator, "list-clusters") == {"clusters": []}


def test_a_creation_outlives_its_worker_and_can_be_deleted_at_any_time(rehearser):
    operator = rehearser
    operator.write("slow.sh", "until [ -e /tmp/go ]; do sleep 0.1; done")
    file = operator.write("lab.yaml", cluster_file(resources(1, 1), HeadNode=configured_by("slow.sh")))
    pcluster(operator, "create-cluster", "-n", "lab", "-c", file)
    assert "CREATE_IN_PROGRESS" in pcluster(operator, "update-cluster", "-n", "lab", "-c", file, status=1)["message"]
    assert "Successfully" in pcluster(operator, "delete-cluster", "-n", "lab", "--wait")["message"]
    eventually("its worker has gone", lambda: not workers(operator))
    assert operator.files() == []

    pcluster(operator, "create-cluster", "-n", "lab", "-c", file)
    cluster = Cluster(operator, "lab")
    eventually(
        "the script runs",
        lambda: [each for each in cluster.status().get("nodes", []) if each.get("step") == "OnNodeConfigured"],
    )
    [worker] = workers(operator)
    os.kill(worker, signal.SIGKILL)
    assert pcluster(operator, "describe-cluster", "-n", "lab", "--query", "clusterStatus") == "CREATE_IN_PROGRESS"
    cluster.sh("touch /tmp/go", root=True)
    assert await_end(operator)["clusterStatus"] == "CREATE_COMPLETE"
    [victim] = cluster.instances("compute").values()
    assert pcluster(operator, "delete-cluster-instances", "-n", "lab") is None
    assert victim not in json.dumps(pcluster(operator, "describe-cluster-instances", "-n", "lab"))


def test_another_machine_sees_a_cloud_s_progress_and_failure(paper_cloud):
    cloud, operator = paper_cloud, paper_cloud.operator
    create = ["create-cluster", "-n", "lab", "-c", "test.yaml"]
    operator.write("test.yaml", aws_file())
    assert SUBNETS[0] in json.dumps(pcluster(operator, *create, status=1)["configurationValidationErrors"])
    cloud.prepare(aws_file())

    # The account's checks come first, and one that is mistaken can be suppressed.
    cloud.configure(zone_lacks={REGION + zone: ["c5.large"] for zone in "ab"})
    errors = pcluster(operator, *create, status=1)["configurationValidationErrors"]
    assert [each["type"] for each in errors if each["level"] == "ERROR"] == ["NotOfferedValidator"]
    for waiver in ("type:NotOfferedValidator", "ALL"):
        dry = pcluster(operator, *create, "--dryrun", "true", "--suppress-validators", waiver, status=1)
        assert dry["message"] == DRY_RUN
    assert cloud.resources() == []
    cloud.configure(zone_lacks={})

    cloud.fault("error", action="RunInstances", code="VcpuLimitExceeded", status=400)
    arn = pcluster(operator, *create)["cluster"]["cloudformationStackArn"]
    operator.environment |= {"NEAP_HOME": str(operator.folder / "elsewhere"), "AWS_REGION": REGION}
    failed = await_end(operator)
    assert (failed["clusterStatus"], failed["cloudformationStackArn"]) == ("CREATE_FAILED", arn)
    assert [each["failureCode"] for each in failed["failures"]] == ["ResourceCreationFailure"]
    assert "VcpuLimitExceeded" in failed["failures"][0]["failureReason"]
    assert pcluster(operator, "list-clusters", "--cluster-status", "CREATE_FAILED", "--query", "length(clusters)") == 1
    assert pcluster(operator, "list-clusters", "--cluster-status", "CREATE_COMPLETE") == {"clusters": []}

    # A local file of the same name is another cluster, and plan says so.
    operator.environment["NEAP_HOME"] = str(operator.home)
    findings = operator.ask("plan", operator.write("lab.yaml", cluster_file()))["findings"]
    assert [REGION in each["message"] for each in findings if each["code"] == "namesake"] == [True]
    shutil.rmtree(operator.home)
    pcluster(operator, "delete-cluster", "-n", "lab", "--wait")
    assert cloud.resources() == []


DATA = {
    "people": [
        {"name": "Ada", "age": 36, "tags": ["a", "b"], "home": {"city": "London"}},
        {"name": "Émile", "age": 71.5, "tags": [], "home": None},
        {"name": "Bo", "age": -4, "tags": ["b", ["c"]], "home": {"city": "Oslo", "zip": "0150"}},
    ],
    "grid": [[1, 2], [3, [4]], [], 5],
    "by": {"z": {"n": 2}, "y": {"n": 1}, "x": 0},
    "odd key": "",
    "t": True,
}
OPERANDS = """people grid by t absent @ "odd key" people[0] people[*].age people[].name by.* `2.5` `-3` '12' 'é\\'x'
    `{"y":{"n":1},"x":0,"z":{"n":2}}` `bare` `[]`""".replace("odd key", "odd\\u0020key").split()
SUFFIXES = """[0] [-1] [9] [] [][] [*] [*][0] [*].name[0] .* .*.n [1:] [::-1] [-2:9] [5:0:-2] [:1].name [::0] .name .z.n
    [?age>`0`].name [?!tags] [?home.city=='Oslo']|[0] [?@] [].tags[] [*].tags[*] .[name,age] .{n:name,z:z} [*].[age][]
    [*].{a:age}.a .*.n[0] [*].home.* [?tags[?@=='b']].name[] [?name>='B'&&age<`40`||home==`null`].name .length(@)
    [ . [1 [a] .1 [1:2:3:4] .{a} ( ..name [*]name = -""".split()
UNARY = "abs avg ceil floor keys length max min reverse sort sum to_array to_number to_string type values nope".split()
BINARY = ["contains([{}],{})", "starts_with({},{})", "ends_with({},{})", "join({},{})", "not_null({},{})"]
BINARY += ["{}=={}", "{}!={}", "{}||{}", "{}&&{}", "!{}|{}", "{}<{}", "{}>={}"]


def test_queries_agree_with_python_s_jmespath():
    jmespath = pytest.importorskip("jmespath")
    queries = [operand + suffix for operand in OPERANDS[:11] for suffix in SUFFIXES]
    queries += [f"{name}({operand})" for name in UNARY for operand in OPERANDS]
    queries += [
        form.format(a, b)
        for form in BINARY
        for a, b in zip(OPERANDS * 2, OPERANDS[2:] + OPERANDS[::-1] + ["by", "t"], strict=True)
    ]
    queries += [
        f"{name}(people,{key})" for name in ("sort_by", "min_by", "max_by") for key in ("&age", "&name", "&home", "age")
    ]
    queries += [
        "map(&home.city,people)",
        'merge(by,people[0],`{"x":9}`)',
        "merge()",
        "length(t,t)",
        "contains('abc','bc')",
    ]
    queries += [
        "join('-',people[].name)",
        "by==" + OPERANDS[15],
        "!(t&&absent)",
        "*.y",
        "[*]",
        "[?t]",
        "{a:t,a:grid}",
        "''",
    ]
    expected = {}
    for query in queries:
        try:
            expected[query] = [jmespath.search(query, DATA)]
        except (ValueError, TypeError):
            expected[query] = None
    assert 300 < sum(each is None for each in expected.values()) < len(expected) - 600

    def ask(body):
        query = f"`{json.dumps(DATA)}` | {body}"
        done = subprocess.run(
            [PROGRAM, "pcluster", "list-clusters", "--query", query], env=environment, capture_output=True
        )
        assert done.returncode in (0, 1), query
        return None if done.returncode else json.loads(done.stdout or "[null]")

    environment = {"NEAP_PROVIDER": "local", "NEAP_HOME": "/nonexistent"}
    good = [query for query in expected if expected[query]]
    for start in range(0, len(good), 30):
        batch = good[start : start + 30]
        answers = ask(f"[{','.join(batch)}]") or [(ask(f"[{query}]") or ["refused"])[0] for query in batch]
        # As text, so that the order of members and the kind of a number count.
        assert dict(zip(batch, map(json.dumps, answers), strict=True)) == {
            each: json.dumps(expected[each][0]) for each in batch
        }
    assert [query for query in expected if not expected[query] and ask(query)] == []
