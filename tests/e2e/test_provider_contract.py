"""Runs tests/probes/contract.cpp on a live cluster of each provider."""

import subprocess

from cloud_rig import REGION, aws_file
from rig import ROOT, cluster_file


def assert_contract_holds(operator, provider):
    environment = operator.environment | {"PROVIDER": provider, "AWS_REGION": REGION}
    done = subprocess.run([ROOT / "build/release/contract-probe"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "[  PASSED  ] 5 tests" in done.stdout, done.stdout + done.stderr


def test_local(operator):
    operator.up(cluster_file())
    assert_contract_holds(operator, "local")


def test_aws(paper_cloud):
    paper_cloud.operator.ask("up", paper_cloud.prepare(aws_file()), "--no-wait")
    paper_cloud.configure(page_size=2)
    assert_contract_holds(paper_cloud.operator, "aws")
