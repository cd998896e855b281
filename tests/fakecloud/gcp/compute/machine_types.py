"""The machine types that the fake knows."""

import re
from dataclasses import dataclass

# GiB for each vCPU of standard, highmem and highcpu types, and the numbers of vCPUs.
_FAMILIES = {
    "n1": (3.75, 6.5, 0.9, "1 2 4 8 16 32 64 96"),
    "e2": (4, 8, 1, "2 4 8 16 32"),
    "n2": (4, 8, 1, "2 4 8 16 32 48 64 80 96 128"),
    "n2d": (4, 8, 1, "2 4 8 16 32 48 64 80 96 128 224"),
    "n4": (4, 8, 2, "2 4 8 16 32 48 64 80"),
    "c2": (4, 0, 0, "4 8 16 30 60"),
    "c2d": (4, 8, 2, "2 4 8 16 32 56 112"),
    "c3": (4, 8, 2, "4 8 22 44 88 176"),
    "c3d": (4, 8, 2, "4 8 16 30 60 90 180 360"),
    "c4": (3.75, 7.75, 2, "2 4 8 16 32 48 96 192"),
    "c4a": (4, 8, 2, "1 2 4 8 16 32 48 64 72"),
    "c4d": (3.875, 7.875, 1.875, "2 4 8 16 32 48 64 96 192 384"),
    "h3": (4, 0, 0, "88"),
    "h4d": (3.75, 7.75, 0, "192"),
    "t2a": (4, 0, 0, "1 2 4 8 16 32 48"),
    "t2d": (4, 0, 0, "1 2 4 8 16 32 48 60"),
}
# vCPUs and GiB for each GPU, its model, and the numbers of GPUs.
_ACCELERATED = {
    "a2-highgpu": (12, 85, "nvidia-tesla-a100", "1 2 4 8"),
    "a2-megagpu": (6, 85, "nvidia-tesla-a100", "16"),
    "a2-ultragpu": (12, 170, "nvidia-a100-80gb", "1 2 4 8"),
    "a3-edgegpu": (26, 234, "nvidia-h100-80gb", "8"),
    "a3-highgpu": (26, 234, "nvidia-h100-80gb", "1 2 4 8"),
    "a3-megagpu": (26, 234, "nvidia-h100-mega-80gb", "8"),
    "a3-ultragpu": (28, 369, "nvidia-h200-141gb", "8"),
    "a4-highgpu": (28, 496, "nvidia-b200", "8"),
    "a4x-highgpu": (35, 221, "nvidia-gb200", "4"),
}
# What can be attached to an N1, and how many.
ATTACHABLE = {"nvidia-tesla-t4": 4, "nvidia-tesla-p4": 4, "nvidia-tesla-p100": 4, "nvidia-tesla-v100": 8}
ATTACHABLE |= {f"nvidia-tesla-{model}-vws": 4 for model in ("t4", "p4", "p100")}


@dataclass(frozen=True)
class MachineType:
    name: str
    vcpus: int
    memory_mb: int
    gpu_model: str = ""
    gpus: int = 0

    @property
    def family(self) -> str:
        return self.name.partition("-")[0].replace("custom", "n1")

    @property
    def architecture(self) -> str:
        return "ARM64" if self.family in ("t2a", "c4a", "a4x") else "X86_64"

    @property
    def disk_types(self) -> list[str]:
        if self.family in ("n4", "c4", "c4a", "c4d", "h4d", "g4", "a4", "a4x") or self.name.startswith("a3-ultra"):
            return [kind for kind in DISK_TYPES if kind.startswith("hyperdisk")]
        return DISK_TYPES[1:] if self.family in ("c3", "c3d", "h3", "a3", "g2") else DISK_TYPES


DISK_TYPES = "pd-standard pd-balanced pd-ssd pd-extreme".split()
DISK_TYPES += [f"hyperdisk-{kind}" for kind in ("balanced", "extreme", "throughput", "ml")]


def _all() -> list[MachineType]:
    types = [
        MachineType(f"{family}-{kind}-{size}", int(size), int(gib * 1024 * int(size)))
        for family, (standard, highmem, highcpu, sizes) in _FAMILIES.items()
        for kind, gib in (("standard", standard), ("highmem", highmem), ("highcpu", highcpu))
        for size in sizes.split()
        if gib and f"{family}-{kind}-{size}" != "n2-highmem-128"
    ]
    for prefix, (vcpus, gib, model, counts) in _ACCELERATED.items():
        types += [MachineType(f"{prefix}-{n}g", vcpus * n, gib * n << 10, model, n) for n in map(int, counts.split())]
    for size, gpus in ((4, 1), (8, 1), (12, 1), (16, 1), (24, 2), (32, 1), (48, 4), (96, 8)):
        types.append(MachineType(f"g2-standard-{size}", size, size << 12, "nvidia-l4", gpus))
    for gpus in (1, 2, 4, 8):
        types.append(MachineType(f"g4-standard-{48 * gpus}", 48 * gpus, 180 * gpus << 10, "nvidia-rtx-pro-6000", gpus))
    return [
        *types,
        MachineType("a4x-maxgpu-4g-metal", 144, 960 << 10, "nvidia-gb300", 4),
        MachineType("e2-micro", 2, 1024),
        MachineType("e2-small", 2, 2048),
        MachineType("e2-medium", 2, 4096),
        MachineType("h4d-highmem-192-lssd", 192, 1488 << 10),
        MachineType("m1-ultramem-40", 40, 961 << 10),
        MachineType("m2-ultramem-208", 208, 5888 << 10),
        MachineType("m3-megamem-64", 64, 976 << 10),
        MachineType("m3-ultramem-32", 32, 976 << 10),
        MachineType("n2-highmem-128", 128, 864 << 10),
    ]


MACHINE_TYPES = {one.name: one for one in _all()}
ACCELERATORS = ATTACHABLE | {one.gpu_model: one.gpus for one in MACHINE_TYPES.values() if one.gpus}


def machine_type(name: str) -> MachineType | None:
    custom = re.fullmatch(r"(?:(?:e2|n2|n2d|n4)-)?custom-([0-9]+)-([0-9]+)(?:-ext)?", name)
    if custom and int(custom[2]) % 256 == 0:
        return MachineType(name, int(custom[1]), int(custom[2]))
    return MACHINE_TYPES.get(name)
