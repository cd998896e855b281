"""The real packages, and a clone of a git URL: each is installed away from the checkout and runs the demo."""

import subprocess
import tempfile
from pathlib import Path

from rig import ROOT


def run(*argv: str | Path, as_newcomer: bool = False) -> str:
    environment = {"PATH": "/usr/bin:/bin", "SLURM_CONF": "/dev/null"} if as_newcomer else None
    return subprocess.run(argv, env=environment, cwd="/", stdout=subprocess.PIPE, text=True, check=True).stdout


def demo(what: str, prefix: Path) -> None:
    assert run(prefix / "share/neap/scripts/demo.sh", as_newcomer=True).count("\nhello from ") == 2
    print(f"{what}: the demo runs", flush=True)


def main(folder: Path) -> None:
    packages = [ROOT / "build/dist" / name for name in (ROOT / "build/dist/SHA256SUMS").read_text().split()[1::2]]
    for package in packages:
        print(f"{package.name}: {package.stat().st_size / 1e6:.1f} MB")
    tarball, deb, arm64_tarball, _ = packages
    for each in (tarball, arm64_tarball):
        run("tar", "-xf", each, "-C", folder)
    demo("from the tarball", folder / tarball.name.removesuffix(".tar.gz"))
    run("dpkg-deb", "--extract", deb, folder / "deb")
    demo("from the .deb", folder / "deb/usr")
    arm64 = folder / arm64_tarball.name.removesuffix(".tar.gz")
    run("qemu-aarch64", arm64 / "bin/neap", "check", arm64 / "share/neap/examples/lab.yaml")
    print("from the arm64 tarball: check runs under qemu-user")
    run("git", "clone", "--quiet", ROOT.as_uri(), folder / "clone")
    run("make", "-C", folder / "clone", "install", f"PREFIX={folder}/prefix", "ARM64=no")
    run("rm", "-r", "--force", folder / "clone")
    demo("from a clone", folder / "prefix")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
