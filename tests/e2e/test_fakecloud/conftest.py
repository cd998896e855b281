import os
import sys

import pytest
from rig import ROOT

sys.path.insert(0, str(ROOT / "tests"))

from fakecloud.app import FakeCloud  # noqa: E402


@pytest.fixture(autouse=True)
def no_real_aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


@pytest.fixture
def cloud():
    return FakeCloud()


# These import the rig late, as it skips whoever imports it without boto3.
@pytest.fixture
def aws(cloud):
    from api_rig import serving

    with serving(cloud) as rig:
        yield rig


@pytest.fixture
def machines(cloud):
    from api_rig import Recorder

    cloud.boot_with(Recorder)
    return cloud.core.backend
