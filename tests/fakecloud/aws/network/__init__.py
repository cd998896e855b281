"""VPCs, their gateways and routes, and what each zone offers. Each module registers its actions with EC2."""

from . import gateways, offerings, routes, vpcs

__all__ = ["gateways", "offerings", "routes", "vpcs"]
