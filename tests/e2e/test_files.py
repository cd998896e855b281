"""Files as people bring them: other people's, saved in other ways, and with what they name beside them."""

import json
import random
import re

import pytest
from corpus import rehearse, rows, samples
from rig import ROOT, cluster_file, resources


@pytest.mark.parametrize("index", range(10))
def test_a_seeded_ten_of_the_corpora_run_a_job(operator, shared, index):
    sample = random.Random(6).sample(samples(), 10)[index]
    fate = rehearse(operator, sample)
    assert fate.outcome.startswith("ran"), (sample, fate)


def test_check_passes_every_valid_file_with_its_machine_types(operator, shared):
    refused = {}
    for sample in samples():
        result = operator.ask("check", sample.path, *sample.flags, status=None)
        if not result["ok"]:
            refused[sample.path.name] = {each["code"] for each in result["findings"] if each["severity"] == "error"}
    assert refused == {"spot-lustre-cluster-config.yaml": {"placeholder"}}


SAVED = {
    "a byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "document marks": lambda text: f"---\n{text}...\n".encode(),
    "non-ASCII comments": lambda text: f"# größer – 集群\n{text}".encode(),
    "quoted scalars": lambda text: re.sub(r": (\d+|true|false)\b", r': "\1"', text).encode(),
}


@pytest.mark.parametrize("example", ["lab.yaml", "blueprint.yaml"])
def test_a_file_reads_the_same_however_it_was_saved(operator, example):
    def result_of(content):
        (operator.folder / "saved.yaml").write_bytes(content)
        result = operator.ask("check", "saved.yaml", "--skip-scripts")
        return {**result, "findings": [each["message"] for each in result["findings"]]}

    text = (ROOT / "examples" / example).read_text()
    clean = result_of(text.encode())
    for way, save in SAVED.items():
        assert result_of(save(text)) == clean, way


def test_the_caret_finds_its_place_in_utf_16_and_in_one_long_line(operator):
    text = json.dumps(cluster_file(resources(0, "many"), Tags=[{"Key": "é" * 100, "Value": ""}]), ensure_ascii=False)
    (operator.folder / "one.json").write_bytes(text.encode("utf-16"))
    lines = operator.run("check", "one.json", status=1).stderr.splitlines()
    caret = next(index for index, line in enumerate(lines) if line.endswith("^"))
    assert lines[caret - 1][len(lines[caret]) - 1 :].startswith('"many"')


def test_one_run_finds_errors_of_the_schema_and_of_what_the_file_names(operator):
    head = {"InstanceType": "huge", "CustomActions": {"OnNodeStart": {"Script": "absent.sh"}}}
    path = operator.write("test.yaml", cluster_file(resources(0, "many"), HeadNode=head))
    codes = [each["code"] for each in operator.ask("check", path, status=1)["findings"]]
    assert codes == ["unknown_instance_type", "missing_script", "wrong_type"]


def test_an_image_configuration_is_checked_and_is_no_cluster(operator):
    path = operator.write("image.yaml", {"Build": {"InstanceType": "c5.large", "ParentImage": "ami-12345678"}})
    assert operator.ask("check", path)["format"] == "parallelcluster-image"
    assert operator.ask("up", path, status=1)["findings"][-1]["code"] == "not_a_cluster_file"


def test_a_missing_local_image_stops_up_at_its_line(operator):
    path = operator.write("test.yaml", cluster_file(Neap={"Local": {"Image": "absent"}}))
    [finding] = operator.ask("up", path, status=1)["findings"]
    assert finding["code"] == "missing_image" and "absent" in path.read_text().splitlines()[finding["line"] - 1]


def test_the_include_file_is_found_like_a_script(operator):
    def findings(source, *flags, status=0):
        path = operator.write("test.yaml", cluster_file(slurm={"CustomSlurmSettingsIncludeFile": source}))
        return [each["code"] for each in operator.ask("check", path, *flags, status=status)["findings"]]

    operator.write("bucket/more.conf", "MaxJobCount=77\n")
    assert findings("bucket/more.conf") == []
    assert findings("absent.conf", status=1) == ["missing_script"]
    assert findings("s3://b/more.conf") == ["not_rehearsed"]
    assert findings("s3://b/more.conf", "--map", "s3://b=bucket") == []


def test_the_schema_agrees_with_parallelcluster(shared):
    jsonschema, yaml = pytest.importorskip("jsonschema"), pytest.importorskip("yaml")
    validators = {}
    for scheduler, name in (("slurm", "cluster"), ("", "image")):
        schema = json.loads((ROOT / f"docs/{name}.schema.json").read_text())
        jsonschema.Draft7Validator.check_schema(schema)
        validators[scheduler] = jsonschema.Draft7Validator(schema)
    for row in rows("parallelcluster/verdicts.tsv"):
        # The schema has no patterns of ids and addresses.
        if row["scheduler"] in validators and "CIDR" not in row["cause"] and "pattern" not in row["cause"]:
            file = yaml.safe_load((shared / "parallelcluster" / row["file"]).read_text())
            assert validators[row["scheduler"]].is_valid(file) == (row["verdict"] != "reject"), row["file"]


def test_up_names_every_key_that_slurm_lacks_before_it_makes_anything(operator):
    own = [{"MaxJobCount": 9, "Second": 1, "Third": 1}, {"Weight": 1, "NodeName": "own", "Colour": "red"}]
    own.append({"NodeSet": "set", "Nodes": "own", "Size": 1})
    queue = resources(0, 1, CustomSlurmSettings={"TmpDisk": 1, "MaxTime": 1})
    queue["CustomSlurmSettings"] = {"MaxTime": 1, "TmpDisk": 1}
    path = operator.write("test.yaml", cluster_file(queue, {"CustomSlurmSettings": own}))
    assert operator.ask("up", path, status=1)["findings"][-1]["message"] == (
        "this machine's Slurm has no setting Second or Third, and no Colour or MaxTime for a NodeName line, "
        "and no Size for a NodeSet line, and no TmpDisk for a PartitionName line"
    )
    assert operator.files() == []


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [("c5.4xl", 1, "after 'c5.', write a size"), ("c5.64xlarge", 0, "not the size"), ("y9.large", 0, "the family of")],
)
def test_an_unknown_instance_type_is_blamed_on_its_family_or_its_size(operator, name, status, words):
    path = operator.write("test.yaml", cluster_file(resources(0, 1, InstanceType=name)))
    [finding] = operator.ask("check", path, status=status)["findings"]
    assert words in finding["message"] + finding["fix"]
