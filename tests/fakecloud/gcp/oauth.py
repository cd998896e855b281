"""The token endpoint."""

import base64
import json
import re
from urllib.parse import parse_qsl

from ..httpd import Request
from . import rsa
from .errors import ApiError, Json
from .records import CLOUD_PLATFORM, Token
from .world import World

ROUTE = "/token"
AUDIENCE = "https://oauth2.googleapis.com/token"
CLOCK_TOLERANCE = 300


def answer(world: World, request: Request) -> Json:
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
    if request.method != "POST" or not is_form:
        raise ApiError(400, "invalid_request", "A token is asked for by posting a form.")
    form = dict(parse_qsl(request.body.decode(errors="replace")))
    match form.get("grant_type"):
        case "refresh_token":
            token = _refresh(world, form)
        case "urn:ietf:params:oauth:grant-type:jwt-bearer":
            token = _exchange(world, form.get("assertion", ""))
        case other:
            raise ApiError(400, "unsupported_grant_type", f"Invalid grant_type: {other}")
    return bearer(world, token)


def bearer(world: World, token: Token) -> Json:
    return {"access_token": token.text, "expires_in": _seconds_left(world, token), "token_type": "Bearer"}


def _seconds_left(world: World, token: Token) -> int:
    return int(min(token.expires - world.core.now(), max(3599, world.core.settings.token_lifetime)))


def live_token(world: World, text: str) -> Token | None:
    token = world.tokens.get(text)
    if not token or token.expires <= world.core.now():
        return None
    return token if not token.account or world.accounts.get(token.email) is token.account else None


def _refresh(world: World, form: dict[str, str]) -> Token:
    if (form.get("client_id"), form.get("client_secret")) != ("testing", "testing"):
        raise ApiError(401, "invalid_client", "The OAuth client was not found.")
    if form.get("refresh_token") != "testing":
        raise ApiError(400, "invalid_grant", "Token has been expired or revoked.")
    return world.issue("operator", None, [CLOUD_PLATFORM])


def _exchange(world: World, assertion: str) -> Token:
    if not re.fullmatch(r"[\w-]+=*\.[\w-]+=*\.[\w-]+=*", assertion, re.ASCII):
        raise ApiError(400, "invalid_request", "The assertion is not three parts in base64url.")
    try:
        header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in assertion.split("."))
        algorithm, said = json.loads(header)["alg"], json.loads(claims)
        email, audience, issued, expires = str(said["iss"]), said["aud"], int(said["iat"]), int(said["exp"])
    except (ValueError, LookupError, TypeError) as problem:
        raise ApiError(400, "invalid_request", f"The assertion is malformed: {problem!r}") from None
    account, now, signed = world.accounts.get(email), world.core.now(), assertion.rpartition(".")[0].encode()
    if not account:
        raise ApiError(400, "invalid_grant", "Invalid grant: account not found")
    if algorithm != "RS256" or not any(rsa.verifies(key, signed, signature) for key in account.keys):
        raise ApiError(400, "invalid_grant", "Invalid JWT Signature.")
    if audience != AUDIENCE:
        raise ApiError(400, "invalid_grant", "Invalid JWT: Failed audience check.")
    if not 0 < expires - issued <= 3600 or not issued - CLOCK_TOLERANCE <= now <= expires + CLOCK_TOLERANCE:
        message = "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe."
        raise ApiError(400, "invalid_grant", message)
    if not (scopes := str(said.get("scope", "")).split()):
        raise ApiError(400, "invalid_scope", "Invalid OAuth scope or ID token audience provided.")
    return world.issue(f"account/{email}/key", account, scopes)
