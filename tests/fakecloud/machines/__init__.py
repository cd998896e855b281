"""Instances as sandboxes that boot an image's own systemd and run their real user data. Needs root."""

from ..backend import Backend, Cloud
from .sandboxes import Sandboxes


def start(cloud: Cloud) -> Backend:
    return Sandboxes(cloud)
