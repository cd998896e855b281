"""ParallelCluster's public images, which exist in every region."""

import hashlib
from collections.abc import Iterator

from .records import Image

PUBLISHER = "247102896272"
IMPOSTOR = "999999999999"
# 3.9.3 sorts last as text and was rebuilt last, so neither name nor date finds the newest version.
BUILDS = (
    ("3.9.3", "2024-06-12"),
    ("3.9.3", "2026-02-10"),
    ("3.11.1", "2024-10-18"),
    ("3.13.2", "2025-06-23"),
    ("3.14.2", "2026-01-12"),
    ("3.14.2", "2026-01-28"),
)
SYSTEMS = ("amzn2", "amzn2023", "ubuntu-2004-lts", "ubuntu-2204-lts", "ubuntu-2404-lts", "rhel8", "rhel9")


def official_images(region: str) -> Iterator[Image]:
    for system in SYSTEMS:
        for architecture in ("x86_64", "arm64"):
            for version, day in BUILDS:
                if (system, version) != ("ubuntu-2004-lts", "3.14.2"):
                    yield _image(region, system, architecture, version, day, PUBLISHER)
            yield _image(region, system, architecture, "3.14.2", "2026-03-01", IMPOSTOR)


def _image(region: str, system: str, architecture: str, version: str, day: str, owner: str) -> Image:
    name = f"aws-parallelcluster-{version}-{system}-hvm-{architecture}-{day.replace('-', '')}1200 {day}T12-00-00.000Z"
    return Image(
        id="ami-0" + hashlib.sha256(f"{region}/{name}".encode()).hexdigest()[:16],
        name=name,
        architecture=architecture,
        root_device="/dev/xvda" if system.startswith("amzn") else "/dev/sda1",
        size=40,
        owner=owner,
        alias="amazon" if owner == PUBLISHER else None,
        date=f"{day}T12:00:00.000Z",
        deprecated=day < "2025",
    )
