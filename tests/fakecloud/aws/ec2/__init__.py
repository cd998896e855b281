"""EC2. Each module registers its actions with the service."""

from . import (
    addresses,
    capacity,
    catalogue,
    fleets,
    groups,
    instances,
    interfaces,
    made_images,
    snapshots,
    status,
    tags,
    templates,
    volumes,
)
from .common import SERVICE

__all__ = [
    "made_images",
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
