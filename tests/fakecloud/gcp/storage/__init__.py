"""Cloud Storage's JSON API. Importing a module declares its methods."""

from . import buckets, objects

__all__ = ["buckets", "objects"]
