"""A key that docs/keys.md calls supported on aws has its effect on a request, on Slurm or on a node."""

import pytest
from aws_effects import Run, all_cases, in_reference
from corpus import lacks_on_aws, native_samples
from rig import ROOT, Cluster

CASES = all_cases()


def supported_keys():
    """`make references` writes that page from the key tables, and a unit test holds it to them."""
    section = (ROOT / "docs/keys.md").read_text().split("## Cluster files")[1].split("\n#")[0]
    rows = [[cell.strip(" `") for cell in line.split("|")] for line in section.splitlines() if line.startswith("| `")]
    return {row[1] for row in rows if row[-2] == "yes" and not row[2].removeprefix("list: ").startswith("section")}


def test_each_supported_key_has_a_case():
    tried = {in_reference(key) for case in CASES for key in case.effects}
    assert sorted(supported_keys() - tried) == []
    assert sorted(tried - supported_keys()) == []


def test_nine_in_ten_public_files_need_nothing_unsupported(operator, shared):
    lacks = {sample.path.name: lacks_on_aws(operator, sample) for sample in native_samples()}
    short = {name: reasons for name, reasons in lacks.items() if reasons}
    assert len(short) <= len(lacks) / 10, short


def prepared(cloud, case, with_effects):
    path = cloud.prepare(case.file(with_effects))
    if case.prepare:
        case.prepare(cloud)
    cloud.control("DELETE", "calls")
    return path


def signs_on_paper(cloud, case, with_effects):
    path = prepared(cloud, case, with_effects)
    cloud.operator.ask("up", path, "--no-wait")
    assert cloud.operator.ask("plan", path)["steps"] == []
    assert cloud.operator.ask("down", "test")["ok"]
    run = Run(cloud, Cluster(cloud.operator, "test"), boots=False)
    seen = [key for key, (_, sign) in case.effects.items() if sign(run)]
    if not with_effects:
        cloud.operator.ask("down", "test", "--delete-data", status=None)
    return seen


@pytest.mark.parametrize("case", [case for case in CASES if not case.boots], ids=lambda case: case.name)
def test_on_paper(paper_cloud, case):
    assert signs_on_paper(paper_cloud, case, with_effects=False) == []
    seen = signs_on_paper(paper_cloud, case, with_effects=True)
    assert [key for key in case.effects if key not in seen] == []


@pytest.mark.parametrize("case", [case for case in CASES if case.boots], ids=lambda case: case.name)
def test_booted(cloud, case):
    result = cloud.operator.ask("up", prepared(cloud, case, with_effects=True), status=int(case.fails))
    run = Run(cloud, Cluster(cloud.operator, "test"), boots=True, result=result)
    for key, (_, sign) in case.effects.items():
        assert sign(run), key
