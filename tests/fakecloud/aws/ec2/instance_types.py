"""The shapes of common instance types, from rules per family."""

import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class InstanceType:
    name: str
    vcpus: int
    threads_per_core: int
    memory_mib: int
    architecture: str
    gpus: int = 0
    gpu_name: str = ""
    gpu_memory_mib: int = 0
    efa: bool = False
    network_cards: int = 1

    @property
    def own_disks(self) -> int:
        """Roughly AWS's: a d after the generation stands for an instance store."""
        return (1 if self.vcpus < 36 else 2) if re.match(r"\D+\d[a-z]*d", self.name) else 0

    @property
    def spot_price(self) -> float:
        """Not AWS's; it only has to grow with size."""
        return 0.015 * self.vcpus + 0.2 * self.gpus


# A size is a multiple of xlarge: m is medium and l is large.
# Families, sizes, GiB per vCPU, threads per core, and the sizes that have EFA.
_REGULAR = (
    ("c4", "l 1 2 4", 1.875, 2, ""),
    ("c5 c5d", "l 1 2 4 9 12 18 24", 2, 2, ""),
    ("c5a", "l 1 2 4 8 12 16 24", 2, 2, ""),
    ("c5n", "l 1 2 4 9 18", 2.625, 2, "9 18"),
    ("c6a", "l 1 2 4 8 12 16 24 32 48", 2, 2, "48"),
    ("c6i", "l 1 2 4 8 12 16 24 32", 2, 2, "32"),
    ("c7a", "m l 1 2 4 8 12 16 24 32 48", 2, 1, "48"),
    ("c7i", "l 1 2 4 8 12 16 24 48", 2, 2, "48"),
    ("c6g", "m l 1 2 4 8 12 16", 2, 1, ""),
    ("c6gn c7g", "m l 1 2 4 8 12 16", 2, 1, "16"),
    ("m5 m5d", "l 1 2 4 8 12 16 24", 4, 2, ""),
    ("m5n m5dn", "l 1 2 4 8 12 16 24", 4, 2, "24"),
    ("m5zn", "l 1 2 3 6 12", 4, 2, "12"),
    ("m6g", "m l 1 2 4 8 12 16", 4, 1, ""),
    ("m6i", "l 1 2 4 8 12 16 24 32", 4, 2, "32"),
    ("m7g", "m l 1 2 4 8 12 16", 4, 1, "16"),
    ("r5 r5d", "l 1 2 4 8 12 16 24", 8, 2, ""),
    ("r5n r5dn", "l 1 2 4 8 12 16 24", 8, 2, "24"),
    ("r6i", "l 1 2 4 8 12 16 24 32", 8, 2, "32"),
    ("r7a", "m l 1 2 4 8 12 16 24 32 48", 8, 1, "48"),
    ("x2iedn", "1 2 4 8 16 24 32", 32, 2, "32"),
    ("x2iezn", "2 4 6 8 12", 32, 2, "12"),
    ("z1d", "l 1 2 3 6 12", 8, 2, ""),
    ("g4dn", "1 2 4 8 12 16", 4, 2, "8 12 16"),
    ("g5 g6", "1 2 4 8 12 16 24 48", 4, 2, "8 12 16 24 48"),
    ("g6e", "1 2 4 8 12 16 24 48", 8, 2, "8 12 16 24 48"),
    ("p3", "2 8 16", 7.625, 2, ""),
    ("p4d p4de", "24", 12, 2, "24"),
    ("p5", "48", 2048 / 192, 2, "48"),
    ("trn1", "2 32", 4, 2, "32"),
)
# Sizes that differ in cores only: vCPUs and GiB.
_HPC = {
    "hpc6a.48xlarge": (96, 384),
    "hpc6id.32xlarge": (64, 1024),
    **{f"hpc7a.{size}xlarge": (2 * size, 768) for size in (12, 24, 48, 96)},
    **{f"hpc7g.{size}xlarge": (4 * size, 128) for size in (4, 8, 16)},
    "hpc8a.96xlarge": (192, 768),
}
_GIB_OFF_RULE = {"c5n.9xlarge": 96, "c5n.18xlarge": 192}
_CARDS = {"p4d.24xlarge": 4, "p4de.24xlarge": 4, "p5.48xlarge": 32, "trn1.32xlarge": 8}
_NO_GPU: tuple[str, int, dict[str, int]] = ("", 0, {})
# Name, MiB, and the count for each size that has more than one.
_GPUS = {
    "g4dn": ("T4", 16384, {"12": 4}),
    "g5": ("A10G", 24576, {"12": 4, "24": 4, "48": 8}),
    "g6": ("L4", 22888, {"12": 4, "24": 4, "48": 8}),
    "g6e": ("L40S", 45776, {"12": 4, "24": 4, "48": 8}),
    "p3": ("V100", 16384, {"8": 4, "16": 8}),
    "p4d": ("A100", 40960, {"24": 8}),
    "p4de": ("A100", 81920, {"24": 8}),
    "p5": ("H100", 81920, {"48": 8}),
}
_ARM = {"c6g", "c6gn", "c7g", "m6g", "m7g", "hpc7g", "t4g"}
_SMALL_SIZES = {"m": ("medium", 1), "l": ("large", 2), "1": ("xlarge", 4)}


def _architecture(name: str) -> str:
    return "arm64" if name.partition(".")[0] in _ARM else "x86_64"


def _all() -> Iterator[InstanceType]:
    for families, sizes, gib_per_vcpu, threads, with_efa in _REGULAR:
        for family in families.split():
            gpu_name, gpu_memory, gpu_counts = _GPUS.get(family, _NO_GPU)
            for size in sizes.split():
                suffix, vcpus = _SMALL_SIZES.get(size) or (f"{size}xlarge", 4 * int(size))
                name = f"{family}.{suffix}"
                memory = round(1024 * _GIB_OFF_RULE.get(name, vcpus * gib_per_vcpu))
                gpus = (gpu_counts.get(size, 1) if gpu_name else 0, gpu_name, gpu_memory)
                network = (size in with_efa.split(), _CARDS.get(name, 1))
                yield InstanceType(name, vcpus, threads, memory, _architecture(name), *gpus, *network)
    for name, (vcpus, gib) in _HPC.items():
        yield InstanceType(name, vcpus, 1, 1024 * gib, _architecture(name), efa=True)
    yield InstanceType("c5n.metal", 72, 2, 192 * 1024, "x86_64", efa=True)
    for family in ("t2", "t3", "t3a", "t4g"):
        for step, size in enumerate(("nano", "micro", "small", "medium", "large", "xlarge", "2xlarge")):
            vcpus = 1 if family == "t2" and step < 3 else 2 ** max(1, step - 3)
            threads = 2 if family.startswith("t3") else 1
            yield InstanceType(f"{family}.{size}", vcpus, threads, 512 << step, _architecture(family))


INSTANCE_TYPES = {shape.name: shape for shape in _all()}
