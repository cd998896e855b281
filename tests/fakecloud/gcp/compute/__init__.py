"""Compute Engine. Importing a module declares its methods."""

from . import bulk, catalogue, firewalls, instances, made_images, placement, projects, routers, templates

MODULES = (bulk, catalogue, firewalls, instances, made_images, placement, projects, routers, templates)
