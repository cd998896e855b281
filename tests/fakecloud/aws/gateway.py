"""The way of every call to AWS: authentication, then the service."""

import os
import time
import traceback
from collections.abc import Callable
from typing import Protocol

from ..calls import Entry
from ..faults import Fault
from ..httpd import Reply, Request
from ..passage import Passage, Withheld
from . import (
    ec2,
    iam,
    image_builder,
    network,
    pricing,
    quotas,
    s3,
    secrets,
    services,
    signing,
    simulator,
    ssm,
    stacks,
    sts,
)
from .call import Call
from .errors import ApiError, refusal
from .records import Credentials, partition_of
from .signing import Signature
from .storage import efs, fsx
from .world import World


class Service(Protocol):
    def identify(self, request: Request) -> tuple[str, bool]:
        """The action's name, and whether it asks for a later page."""

    def run(self, call: Call) -> Callable[[], Reply]:
        """Act, under the core's lock. The result makes the reply, outside it."""

    def refuse(self, error: ApiError, request_id: str) -> Reply: ...


SERVICES: dict[str, Service] = {
    "cloudformation": stacks.SERVICE,
    "ec2": ec2.SERVICE,
    "elasticfilesystem": efs.SERVICE,
    "fsx": fsx.SERVICE,
    "iam": iam.SERVICE,
    "imagebuilder": image_builder.SERVICE,
    "pricing": pricing.SERVICE,
    "s3": s3.SERVICE,
    "servicequotas": quotas.SERVICE,
    "secretsmanager": secrets.SERVICE,
    "ssm": ssm.SERVICE,
    "elasticloadbalancing": services.elb.SERVICE,
    "logs": services.logs.SERVICE,
    "monitoring": services.cloudwatch.SERVICE,
    "route53": services.route53.SERVICE,
    "sts": sts.SERVICE,
}
EXTENSIONS = (network, simulator)  # of those services, by being imported
READS = ("Simulate", "Describe", "Get", "List", "Head", "AssumeRole")
SERVER_ERRORS = {
    "InsufficientInstanceCapacity": 500,
    "InternalError": 500,
    "InternalFailure": 500,
    "RequestLimitExceeded": 503,
    "ServiceUnavailable": 503,
    "SlowDown": 503,
    "Unavailable": 503,
}


class Gateway:
    def __init__(self, world: World) -> None:
        self._world = world

    def handle(self, request: Request) -> Reply | None:
        signature = signing.signature_of(request)
        service = SERVICES.get(signature.service) if signature else None
        action, later_page = service.identify(request) if service else ("", False)
        name, region = (signature.service, signature.region) if signature else ("", "")
        entry = Entry(name, action, region, bool(action) and not action.startswith(READS), time.time())
        core, request_id = self._world.core, os.urandom(16).hex()
        passage = Passage(core, entry, request)
        try:
            if not signature:
                raise ApiError("AccessDenied", "The Authorization header is missing or malformed", 403)
            if not service:
                raise ApiError("InvalidAction", f"fakecloud has no service '{name}'")
            credentials = self._authenticate(request, signature)
            entry.caller = credentials.caller
            with core:
                call = Call(self._world, self._world.region(region), request, entry, credentials, request_id)
                reachable = not self._world.instance_at(request.source) or core.settings.instances_reach(name)
                with passage.acting(reachable, later_page) as fault:
                    if fault:
                        raise _injected(fault, name)
                    make_reply = service.run(call)
            reply = make_reply()
        except Withheld:
            return passage.leave(None)
        except Exception as problem:  # the fake's own defects must reach the test that met them
            error = _as_refusal(problem)
            entry.error = error.code
            reply = (service or sts.SERVICE).refuse(error, request_id)
            reply.headers.update(error.headers)
        reply.headers["x-amz-request-id" if name == "s3" else "x-amzn-RequestId"] = request_id
        return passage.leave(reply)

    def _authenticate(self, request: Request, signature: Signature) -> Credentials:
        world, service = self._world, signature.service
        credentials = world.credentials.get(signature.key)
        if (
            not credentials
            or credentials.token != request.headers.get("x-amz-security-token")
            or (credentials.role and world.roles.get(credentials.role.id.lower()) is not credentials.role)
        ):
            raise refusal(service, "key", "The security token included in the request is invalid.")
        signing.verify(request, signature, credentials.secret, world.core.now())
        if credentials.expires < world.core.now():
            raise refusal(service, "expired", "The security token included in the request is expired")
        if service == "iam" and signature.region != partition_of(signature.region).iam_region:
            raise refusal(service, "signature", "Credential should be scoped to a valid region.")
        return credentials


def _injected(fault: Fault, service: str) -> ApiError:
    usual = refusal(service, "throttled" if fault.kind == "throttle" else "internal", "fakecloud injected this fault")
    code = fault.code or usual.code
    denied = code in ("AccessDenied", "UnauthorizedOperation")
    status = usual.status if code == usual.code else SERVER_ERRORS.get(code, 403 if denied else 400)
    return ApiError(code, fault.message or usual.message, fault.status or status)


def _as_refusal(problem: Exception) -> ApiError:
    if isinstance(problem, ApiError):
        return problem
    traceback.print_exception(problem)
    return ApiError("FakecloudDefect", repr(problem))  # not a 500, which a client would quietly retry
