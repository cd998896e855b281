import subprocess
import sys

import pytest
from rig import ROOT


@pytest.mark.parametrize(
    ("file", "include", "allowed"),
    [
        ("fleet/a.cpp", '"slurm/b.h"', True),
        ("slurm/a.h", '"fleet/b.h"', False),
        ("extra/a.h", '"base/b.h"', False),
        ("provider/provider.cpp", '"provider/local/b.h"', True),
        ("cli/a.cpp", '"provider/local/b.h"', False),
        ("agent/a.cpp", "<boost/asio.hpp>", False),
    ],
)
def test_the_layering_check(tmp_path, file, include, allowed):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(f"#include {include}\n")
    assert (subprocess.run([sys.executable, ROOT / "tools/check_layers.py", tmp_path]).returncode == 0) == allowed
