"""One authenticated call: who makes it, what they may do, and how its answer is paged."""

import base64
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from ..calls import Entry
from ..httpd import Request
from . import policy
from .errors import ApiError, refusal
from .policy import Context, Document, Subject
from .records import ACCOUNT, Credentials, Role, Tags
from .world import Region, World

T = TypeVar("T")
_EVERYTHING = policy.allowing("*")
_load: Callable[[str], Document] = lru_cache(maxsize=1024)(json.loads)


def role_subject(world: World, role: Role, session: str) -> Subject:
    session_arn = f"arn:{role.arn.split(':')[1]}:sts::{ACCOUNT}:assumed-role/{role.id}/{session}"
    attached = [document for arn in role.attached if (document := world.policy(arn))]
    return Subject(role.arn, session_arn, [*map(_load, role.inline.values()), *attached], world.boundary_of(role))


def request_tags(tags: Tags) -> Context:
    return {"aws:TagKeys": list(tags), **{f"aws:RequestTag/{key}": value for key, value in tags.items()}}


def resource_tags(service: str, tags: Tags) -> Context:
    return {f"{prefix}:ResourceTag/{key}": value for key, value in tags.items() for prefix in ("aws", service)}


@dataclass
class Call:
    world: World
    region: Region
    request: Request
    entry: Entry
    credentials: Credentials
    id: str
    dry_run: bool = False

    @property
    def action(self) -> str:
        return self.entry.action

    def global_arn(self, service: str, name: str) -> str:
        return f"arn:{self.region.partition.name}:{service}::{'' if service == 's3' else ACCOUNT}:{name}"

    def arn(self, service: str, name: str, account: str = ACCOUNT) -> str:
        return f"arn:{self.region.partition.name}:{service}:{self.region.name}:{account}:{name}"

    @cached_property
    def subject(self) -> Subject:
        if self.credentials.role:
            return role_subject(self.world, self.credentials.role, self.credentials.session)
        return self.user_subject(self.credentials.user)

    def user_subject(self, name: str) -> Subject:
        arn = self.global_arn("iam", f"user/{name}")
        bound = self.world.core.settings.operator_policy if name == "operator" else None
        return Subject(arn, arn, [bound or _EVERYTHING])

    @property
    def user_id(self) -> str:
        role = self.credentials.role
        return f"{role.unique_id}:{self.credentials.session}" if role else "AIDAOPERATOR000000000"

    @cached_property
    def context(self) -> Context:
        return {
            "aws:PrincipalArn": self.subject.arn,
            "aws:PrincipalAccount": ACCOUNT,
            "aws:ResourceAccount": ACCOUNT,
            "aws:RequestedRegion": self.region.name,
            "aws:SecureTransport": "true",
            "aws:userid": self.user_id,
        }

    def may(self, action: str, arn: str, context: Context | None = None, on_resource: Document | None = None) -> bool:
        return policy.permits(self.subject, action, arn, {**self.context, **(context or {})}, on_resource)

    def authorize(
        self, action: str, arn: str, context: Context | None = None, on_resource: Document | None = None
    ) -> None:
        if not self.may(action, arn, context, on_resource):
            raise self.denial(action, arn)

    def denial(self, action: str, arn: str) -> ApiError:
        message = f"User: {self.subject.session_arn} is not authorized to perform: {action} on resource: {arn}"
        return refusal(self.entry.service, "denied", message)

    def page(
        self, items: Iterable[T], key: Callable[[T], str], token: str | None, size: int | None
    ) -> tuple[list[T], str | None]:
        """A token holds the last key given, so that changes between pages shift nothing."""
        rest = sorted(items, key=key)
        prefix = f"{self.action}?>"
        if token is not None:
            try:
                cursor = base64.b64decode(token, validate=True).decode()
            except ValueError:
                cursor = ""
            if not cursor.startswith(prefix):
                codes = {"ec2": "InvalidPaginationToken", "s3": "InvalidArgument"}
                raise ApiError(codes.get(self.entry.service, "InvalidInput"), "The pagination token is not valid")
            rest = [item for item in rest if key(item) > cursor.removeprefix(prefix)]
        size = min(size or len(rest), self.world.core.settings.page_size or len(rest))
        if len(rest) <= size:
            return rest, None
        return rest[:size], base64.b64encode((prefix + key(rest[size - 1])).encode()).decode()

    def draw(self, bucket: str, burst: int, refill: float, tokens: int = 1) -> None:
        """Take from one of EC2's token buckets."""
        if not self.world.core.settings.token_buckets:
            return
        now, key = time.monotonic(), (self.region.name, bucket)
        level, since = self.world.token_levels.get(key, (burst, now))
        level = min(burst, level + (now - since) * refill)
        if level < tokens:
            raise refusal("ec2", "throttled", "Request limit exceeded.")
        self.world.token_levels[key] = (level - tokens, now)
