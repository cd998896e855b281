import importlib.util
import os

import pytest
from cloud_rig import REGION, Cloud
from gcp_rig import GCLOUD, GoogleCloud
from rig import DEBIAN_13, SHARED, Operator


@pytest.fixture
def operator(request):
    """The caller, or with indirect parameters an ordinary user of the kind given."""
    kind = getattr(request, "param", "caller")
    if kind != "caller" and os.geteuid() != 0:
        pytest.skip("only root can act as another user")
    operator = Operator(kind)
    yield operator
    operator.close()


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is not there")
    return SHARED


@pytest.fixture
def debian_13():
    assert DEBIAN_13.is_dir(), "run scripts/make-test-image.sh as root, as make test does"
    return DEBIAN_13


def cloud_fixture(boot):
    cloud = Cloud(boot)
    try:
        yield cloud
        denied = [call for call in cloud.calls() if call["error"] in ("AccessDenied", "UnauthorizedOperation")]
        assert [call for call in denied if call["action"] not in cloud.expected_denials] == []
        if importlib.util.find_spec("botocore"):
            from aws_models import violations

            assert violations(cloud.control("GET", "calls?wire=1")) == []
    finally:
        cloud.close()


@pytest.fixture
def cloud():
    """fakecloud, whose instances boot. Afterwards every request and reply is checked against botocore's models."""
    if os.geteuid() != 0:
        pytest.skip("fakecloud's machines need root")
    yield from cloud_fixture(boot=True)


@pytest.fixture
def paper_cloud():
    """The same, with instances that are only records."""
    yield from cloud_fixture(boot=False)


@pytest.fixture
def aws(request):
    """Makes boto3 clients of whichever cloud the test has, as its administrator."""
    boto3 = pytest.importorskip("boto3")
    port = request.getfixturevalue("cloud" if "cloud" in request.fixturenames else "paper_cloud").port
    session = boto3.Session("administrator", "administrator")
    return lambda name: session.client(
        name, "us-east-1" if name in ("iam", "route53") else REGION, endpoint_url=f"http://127.0.0.1:{port}"
    )


def google_fixture(boot):
    cloud = GoogleCloud(boot)
    try:
        yield cloud
        calls = cloud.control("GET", "calls?wire=1")
        assert [call["action"] for call in calls if call["error"] == "FakecloudDefect"] == []
        denied = [call for call in calls if call["error"] in ("forbidden", "insufficientPermissions")]
        unexpected = [call for call in denied if not call["fault"] and call["action"] not in cloud.expected_denials]
        assert [(call["caller"], call["reply"]["body"]) for call in unexpected] == []
        if importlib.util.find_spec("googleapiclient"):
            from gcp_models import violations

            assert violations(calls) == []
    finally:
        cloud.close()


@pytest.fixture
def google():
    """fakecloud as Google, whose VMs boot. Afterwards every call is checked against the discovery documents."""
    if os.geteuid() != 0:
        pytest.skip("fakecloud's machines need root")
    yield from google_fixture(boot=True)


@pytest.fixture
def paper_google():
    """The same, with VMs that are only records."""
    yield from google_fixture(boot=False)


@pytest.fixture
def gcloud(request):
    """Runs the real gcloud against whichever Google the test has."""
    if not GCLOUD:
        pytest.skip("gcloud is not installed")
    return request.getfixturevalue("google" if "google" in request.fixturenames else "paper_google").gcloud
