"""EC2. Each module registers its actions with the service."""

from . import (
    addresses,
    capacity,
    catalogue,
    fleets,
    groups,
    instances,
    interfaces,
    snapshots,
    status,
    tags,
    templates,
    volumes,
)
from .common import SERVICE

__all__ = [
    "SERVICE",
    "addresses",
    "capacity",
    "catalogue",
    "fleets",
    "groups",
    "instances",
    "interfaces",
    "snapshots",
    "status",
    "tags",
    "templates",
    "volumes",
]
