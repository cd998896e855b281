"""Runs clang-tidy on every file of a compile database, but for those that it has passed just as they are now.

Nearly all of its time goes into the standard headers, so it gets many files at once, joined into one.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from batches import Source, batches_of, read_source

ROOT = Path(__file__).resolve().parents[1]
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", "--extra-arg=-Wno-unknown-warning-option"]


def source_in(entry: dict[str, str]) -> Source:
    flags = [flag for flag in shlex.split(entry["command"]) if re.match(r"-[DIW]|-std", flag)]
    return read_source(Path(entry["file"]), tuple(flags))


@cache
def own_includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.M)
    return [path for name in names for path in (ROOT / "src" / name, file.parent / name) if path.exists()]


@cache
def toolchain() -> bytes:
    """What decides a verdict besides the project's own files."""
    listing = ["dpkg-query", "--show", "clang-tidy-19", "lib*-dev", "nlohmann-json3-dev"]
    return subprocess.run(listing, capture_output=True, check=False).stdout + (ROOT / ".clang-tidy").read_bytes()


def fingerprint(source: Source) -> str:
    files = [source.path]
    for each in files:
        files += [header for header in dict.fromkeys(own_includes(each)) if header not in files]
    flags = " ".join(source.flags).replace(str(ROOT), "")
    return hashlib.sha256(b"\0".join([toolchain(), flags.encode(), *(each.read_bytes() for each in files)])).hexdigest()


def check(batch: list[Source], build: Path) -> list[Source]:
    """Prints the findings, and gives the sources that have none."""
    joined = build / f"{fingerprint(batch[0])}.cpp"
    joined.write_text("".join(source.text for source in batch))
    origins = [(source, line + 1) for source in batch for line in range(source.text.count("\n"))]
    folders = sorted(
        {f"-iquote{source.path.parent}" for source in batch if not source.path.is_relative_to(ROOT / "src")}
    )
    done = subprocess.run([*TIDY, joined, "--", *batch[0].flags, *folders], capture_output=True, text=True, check=False)
    joined.unlink()
    if done.returncode == 0:
        return batch
    if len(batch) > 1 and "[clang-diagnostic-" in done.stdout:  # perhaps only because they were joined
        return check(batch[::2], build) + check(batch[1::2], build)

    def origin(place: re.Match[str]) -> str:
        source, line = origins[min(int(place[1]), len(origins)) - 1]
        return f"{source.path}:{line}"

    report = re.sub(rf"{re.escape(str(joined))}:(\d+)", origin, done.stdout)
    print(report or done.stderr, flush=True)
    blamed = set(re.findall(r"^(/\S+):\d+:\d+: error: ", report, re.M))
    in_sources_alone = blamed and blamed <= {str(source.path) for source in batch}
    return [source for source in batch if in_sources_alone and str(source.path) not in blamed]


def main(build: Path, passed: Path) -> int:
    passed.mkdir(parents=True, exist_ok=True)
    database = json.loads((build / "compile_commands.json").read_text())
    sources = [source_in(entry) for entry in database if not Path(entry["file"]).is_relative_to(ROOT / "build")]
    marks = {source: passed / fingerprint(source) for source in sources}

    def check_and_mark(batch: list[Source]) -> None:
        for source in check(batch, build):
            marks[source].touch()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(check_and_mark, batches_of([source for source in sources if not marks[source].exists()])))
    clean = sum(mark.exists() for mark in marks.values())
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if sources and clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
