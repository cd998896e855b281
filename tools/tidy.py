"""Runs clang-tidy on every file of a compile database, but for those that it has passed just as they are now."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


@cache
def own_includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    return [path for name in names for path in (ROOT / "src" / name, file.parent / name) if path.exists()]


@cache
def toolchain() -> bytes:
    """What decides a verdict besides the project's own files."""
    listing = ["dpkg-query", "--show", "clang-tidy-19", "lib*-dev", "nlohmann-json3-dev"]
    return subprocess.run(listing, capture_output=True, check=False).stdout + (ROOT / ".clang-tidy").read_bytes()


def fingerprint(file: Path, command: str) -> str:
    files = [file]
    for each in files:
        files += [header for header in dict.fromkeys(own_includes(each)) if header not in files]
    flags = " ".join(TIDY) + command.replace(str(ROOT), "")
    return hashlib.sha256(b"\0".join([toolchain(), flags.encode(), *(each.read_bytes() for each in files)])).hexdigest()


def passes(entry: dict[str, str], build: Path, passed: Path) -> bool:
    mark = passed / fingerprint(Path(entry["file"]), entry["command"])
    if mark.exists():
        return True
    done = subprocess.run([*TIDY, "-p", str(build), entry["file"]], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        mark.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(build: Path, passed: Path) -> int:
    passed.mkdir(parents=True, exist_ok=True)
    database = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in database if not Path(entry["file"]).is_relative_to(ROOT / "build")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda entry: passes(entry, build, passed), entries))
    print(f"clang-tidy: {verdicts.count(True)} of {len(verdicts)} files are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
