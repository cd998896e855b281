"""Checks from the includes that each folder of src/ uses only the folders above it in docs/architecture.md."""

import re
import sys
from pathlib import Path

LAYERS = "base net spec protocol formats slurm sandbox provider fleet deploy sim replay controller agent cli".split()
# Only the factory may ask which provider it is.
PROVIDERS = ("provider/local/", "provider/aws/", "provider/gcp/")
FACTORY = "provider/provider.cpp"
# Slow to compile, so each stays behind plain headers.
CONFINED = {"boost/": "net/", "CLI/": "cli/arguments.cpp", "yaml.h": "formats/yaml/"}


def objection(file: str, included: str) -> str | None:
    for library, home in CONFINED.items():
        if included.startswith(library) and not file.startswith(home):
            return f"only {home} may use it"
    for provider in PROVIDERS:
        if included.startswith(provider) and not file.startswith(provider) and file != FACTORY:
            return f"only {FACTORY} may choose a provider"
    own, used = file.split("/")[0], included.split("/")[0]
    if used not in LAYERS or file == "main.cpp":
        return None
    if own not in LAYERS:
        return f"{own} is not a layer"
    return f"{own} may not use {used}, which is below it" if LAYERS.index(used) > LAYERS.index(own) else None


def main(source: Path) -> int:
    faults = [
        f"{path}:{number}: includes {match[1]}, but {why}"
        for path in sorted([*source.rglob("*.h"), *source.rglob("*.cpp")])
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (match := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line))
        and (why := objection(str(path.relative_to(source)), match[1]))
    ]
    print("\n".join(faults) or "the layers are in order")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
