"""How slow, late and restrictive the cloud is. README.md describes each setting."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin


@dataclass(frozen=True)
class Settings:
    latency: dict[str, float] = field(default_factory=dict)
    transitions: dict[str, float] = field(default_factory=dict)
    visibility_lag: float = 0
    iam_lag: float = 0
    page_size: int | None = None
    clock_offset: float = 0
    token_buckets: bool = False
    operator_policy: dict[str, Any] | None = None
    public_ip_mapping: dict[str, bool] = field(default_factory=dict)
    image_roots: dict[str, str] = field(default_factory=dict)
    booting_types: list[str] | None = None
    public_keys: dict[str, str] = field(default_factory=dict)
    instance_services: list[str] | None = None
    token_lifetime: float = 3600
    wait_seconds: float = 120
    operator_lacks: list[str] = field(default_factory=list)
    disabled_apis: list[str] = field(default_factory=list)
    absent_projects: list[str] = field(default_factory=list)
    foreign_buckets: list[str] = field(default_factory=list)
    zone_lacks: dict[str, list[str]] = field(default_factory=dict)
    quotas: dict[str, float] = field(default_factory=dict)

    def latency_of(self, service: str, action: str) -> float:
        return next((s for pattern, s in self.latency.items() if names_action(pattern, service, action)), 0)

    def root_of(self, image_id: str, image_name: str) -> Path | None:
        for pattern, root in self.image_roots.items():
            if fnmatchcase(image_id, pattern) or fnmatchcase(image_name, pattern):
                return Path(root)
        return None

    def instances_reach(self, service: str) -> bool:
        return self.instance_services is None or service in self.instance_services

    def changed(self, changes: dict[str, Any]) -> "Settings":
        changes = dict(changes)
        preset = changes.pop("preset", None)
        if preset is not None and preset not in PRESETS:
            raise ValueError(f"the presets are {', '.join(PRESETS)}")
        check_fields(Settings, changes)
        if unknown := changes.get("transitions", {}).keys() - PASSING_STATES:
            raise ValueError(f"{sorted(unknown)} are not among the passing states {sorted(PASSING_STATES)}")
        if changes.get("page_size") is not None and changes["page_size"] < 1:
            raise ValueError("page_size must be at least 1")
        return replace(self, **{**PRESETS.get(preset, {}), **changes})


PASSING_STATES = {"pending", "stopping", "shutting-down", "creating", "attaching", "detaching", "deleting"}
PASSING_STATES |= {"operation", "peering", "file-system"}  # Google's alone

# The realistic figures are estimates, not measurements.
PRESETS: dict[str, dict[str, Any]] = {
    "instant": {"latency": {}, "transitions": {}, "visibility_lag": 0, "iam_lag": 0, "token_buckets": False},
    "realistic": {
        "latency": {
            "CreateFleet": 2.5,
            "RunInstances": 1.5,
            "CreateBucket": 0.8,
            "*.bulkInsert": 1.5,
            "instances.insert": 1.2,
            "buckets.insert": 0.8,
            "*.setIamPolicy": 0.6,
            "compute:*.insert": 0.6,
            "compute:*.delete": 0.4,
            "compute:*.aggregatedList": 0.4,
            "compute:*": 0.15,
            "ec2:Describe*": 0.15,
            "ec2:*": 0.4,
            "iam:*": 0.25,
            "*": 0.06,
        },
        "transitions": {
            "pending": 8,
            "stopping": 25,
            "shutting-down": 30,
            "creating": 3,
            "attaching": 2,
            "detaching": 5,
            "operation": 8,
            "peering": 30,
            "file-system": 120,
        },
        "visibility_lag": 1,
        "iam_lag": 8,
        "token_buckets": True,
    },
}


def matches_any(text: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)


def names_action(pattern: str, service: str, action: str) -> bool:
    return fnmatchcase(f"{service}:{action}" if ":" in pattern else action, pattern)


def check_fields(kind: type[Any], values: dict[str, Any]) -> None:
    """Refuse JSON that does not fit a dataclass, so that a test's slip is not silently without effect."""
    types = {member.name: member.type for member in fields(kind)}
    for name, value in values.items():
        if name not in types:
            raise ValueError(f"{name!r} is not one of {', '.join(types)}")
        if not _fits(value, types[name]):
            raise ValueError(f"{name} must be {types[name]}")


def _fits(value: object, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(value, choice) for choice in arguments)
    if origin is dict:
        return isinstance(value, dict) and all(_fits(item, arguments[1]) for item in value.values())
    if origin is list:
        return isinstance(value, list) and all(_fits(item, arguments[0]) for item in value)
    return kind is Any or type(value) is kind or (kind is float and type(value) is int)
