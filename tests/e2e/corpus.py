"""Other people's valid files, and what becomes of each as a local cluster. Shared by a test and a benchmark."""

import csv
from dataclasses import dataclass
from pathlib import Path

from rig import SHARED, Cluster, Operator


@dataclass(frozen=True)
class Sample:
    path: Path
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fate:
    outcome: str  # ran, ran without what is unsupported, refused, rejected by Slurm, or failed
    reason: str = ""


def rows(table: str) -> list[dict[str, str]]:
    with (SHARED / table).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def native_samples() -> list[Sample]:
    return [
        Sample(SHARED / "parallelcluster" / row["file"])
        for row in rows("parallelcluster/verdicts.tsv")
        if row["scheduler"] == "slurm" and row["verdict"] != "reject"
    ]


def samples() -> list[Sample]:
    blueprints = [
        Sample(SHARED / "toolkit/corpus" / row["file"], ("--vars", ",".join(row["vars"].split())))
        for row in rows("toolkit/expected.tsv")
    ]
    return native_samples() + blueprints


def lacks_on_aws(operator: Operator, sample: Sample) -> list[str]:
    """Why `up` would refuse the file, Dcv aside."""
    findings = operator.ask("check", sample.path, "--provider", "aws", "--name", "sample", status=None)["findings"]
    refusals = (each for each in findings if each["code"] == "unsupported" or each["severity"] == "error")
    return [each["message"] for each in refusals if ".Dcv " not in each["message"]]


def rehearse(operator: Operator, sample: Sample) -> Fate:
    """The files' scripts are meant for throw-away machines, so none is ever run."""
    flags = ["--provider", "local", "--skip-scripts", *sample.flags]
    checked = operator.ask("check", sample.path, *flags, status=None)
    result = checked
    if checked["ok"]:
        result = operator.ask("up", sample.path, "--name", "sample", "--allow-unsupported", *flags, status=None)
    if not result["ok"]:
        errors = "; ".join(each["message"] for each in result["findings"] if each["severity"] == "error")
        return Fate("failed" if operator.files() else "refused", errors)
    partition = next((each for each in checked["partitions"] if each["default"]), checked["partitions"][0])
    try:
        node = Cluster(operator, "sample").job("hostname", f"-p {partition['name']} --mem 100").split()[-1]
    except AssertionError as failure:
        return Fate("failed", str(failure))
    prefixes = [names.split("[")[0] for nodeset in partition["nodesets"] for names in nodeset["hostlists"]]
    if not node.startswith((*prefixes, "ip-")):
        return Fate("failed", f"the job ran on {node}")
    lacks_something = any(each["code"] == "unsupported" for each in checked["findings"])
    return Fate("ran without what is unsupported" if lacks_something else "ran")
