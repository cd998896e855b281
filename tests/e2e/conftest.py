import os

import pytest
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
