"""EC2. Each module registers its actions with the service."""

from . import addresses, catalogue, fleets, groups, instances, interfaces, snapshots, tags, templates, volumes
from .common import SERVICE

__all__ = [
    "SERVICE",
    "addresses",
    "catalogue",
    "fleets",
    "groups",
    "instances",
    "interfaces",
    "snapshots",
    "tags",
    "templates",
    "volumes",
]
