"""The limits on tags, which the services share."""

import re
from collections.abc import Iterable

from .errors import ApiError
from .records import Tags

# For an invalid tag and for too many.
_CODES = {
    "ec2": ("InvalidParameterValue", "TagLimitExceeded"),
    "elasticfilesystem": ("BadRequest", "BadRequest"),
    "fsx": ("BadRequest", "BadRequest"),
    "iam": ("InvalidInput", "LimitExceeded"),
    "elasticloadbalancing": ("ValidationError", "TooManyTags"),
    "logs": ("InvalidParameterException", "TooManyTagsException"),
    "monitoring": ("InvalidParameterValue", "InvalidParameterValue"),
    "route53": ("InvalidInput", "InvalidInput"),
    "s3": ("InvalidTag", "BadRequest"),
}


def read_tags(service: str, pairs: Iterable[dict[str, str]]) -> Tags:
    tags: Tags = {}
    for pair in pairs:
        key, value = pair.get("Key", ""), pair.get("Value", "")
        problem = None
        if not 1 <= len(key) <= 128 or len(value) > 256:
            problem = "keys have 1 to 128 characters, values at most 256"
        elif key.lower().startswith("aws:"):
            problem = "keys starting with 'aws:' are reserved for internal use"
        elif key in tags:
            problem = "duplicate key"
        elif service != "ec2" and not re.fullmatch(r"[\w .:/=+@-]*", key + value):
            problem = "only letters, digits, spaces and _.:/=+-@ are allowed"
        if problem:
            raise ApiError(_CODES[service][0], f"The tag '{key}' is not valid: {problem}")
        tags[key] = value
    return merge_tags(service, {}, tags)


def merge_tags(service: str, old: Tags, new: Tags) -> Tags:
    merged = {**old, **new}
    if sum(not key.startswith("aws:") for key in merged) > 50:
        raise ApiError(_CODES[service][1], "A resource can have at most 50 tags")
    return merged
