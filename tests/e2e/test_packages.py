"""What `make dist` packs, installed away from the checkout."""

import os
import subprocess

import pytest
from rig import PROGRAM, ROOT

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="packages are made on x86-64")
ARM64 = PROGRAM.resolve().with_name("neap-arm64")


def run(*argv, **more):
    done = subprocess.run(argv, capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(package, root):
    """Gives the prefix."""
    root.mkdir()
    if package.suffix == ".gz":
        run("tar", "-xf", package, "-C", root, "--strip-components=1")
        return root
    (root / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={root}", "--log=/dev/null", "--force-not-root,architecture,bad-path", "--install", package)
    return root / "usr"


def test_each_package_holds_both_programs_and_the_installed_one_runs_the_demo(tmp_path):
    made = run(ROOT / "scripts/dist.sh", PROGRAM, ARM64, tmp_path, env=os.environ | {"COMPRESSION": "1"}).split()
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=tmp_path).count("OK") == len(made) == 4
    prefixes = {}
    for path in made:
        package = tmp_path / path
        prefix = prefixes[package.name] = install(package, tmp_path / f"root-{len(prefixes)}")
        own, other, name = (ARM64, PROGRAM, "x86_64") if "arm64" in package.name else (PROGRAM, ARM64, "arm64")
        run("cmp", prefix / "bin/neap", own)
        run("cmp", prefix / f"libexec/neap/neap-{name}", other)
    prefix = next(prefix for name, prefix in prefixes.items() if name.endswith("amd64.deb"))
    environment = {"PATH": "/usr/bin:/bin", "SLURM_CONF": "/dev/null"}
    assert run(prefix / "share/neap/scripts/demo.sh", env=environment, cwd="/").count("\nhello from ") == 2
