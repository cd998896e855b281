"""S3, addressed path-style."""

from . import buckets, objects
from .service import SERVICE

__all__ = ["SERVICE", "buckets", "objects"]
