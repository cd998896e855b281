"""IAM's policy language: checks documents and evaluates them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from .errors import ApiError

Document = dict[str, Any]
Statement = dict[str, Any]
Context = dict[str, str | list[str]]


@dataclass(frozen=True)
class Subject:
    """Who asks, and the policies that bind them."""

    arn: str
    session_arn: str
    policies: list[Document]
    boundary: Document | None = None


def allowing(*actions: str, resource: str = "*") -> Document:
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": list(actions), "Resource": resource}]}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def statements(document: Document | None) -> list[Statement]:
    return listed(document["Statement"]) if document else []


def principals(statement: Statement, kind: str) -> list[str]:
    principal = statement["Principal"]
    return ["*"] if principal == "*" else listed(principal.get(kind, []))


@lru_cache(maxsize=4096)
def _wildcards(pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), re.DOTALL)


def like(value: str, pattern: str) -> bool:
    return _wildcards(pattern).fullmatch(value) is not None


def _arn_like(value: str, pattern: str) -> bool:
    """A wildcard stays within its own field."""
    values, patterns = value.split(":", 5), pattern.split(":", 5)
    return pattern == "*" or (len(values) == len(patterns) and all(map(like, values, patterns)))


_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "StringEquals": lambda value, wanted: value == wanted,
    "StringEqualsIgnoreCase": lambda value, wanted: value.lower() == wanted.lower(),
    "StringLike": like,
    "ArnEquals": _arn_like,
    "ArnLike": _arn_like,
    "Bool": lambda value, wanted: value == wanted.lower(),
}
_OPERATOR = re.compile(
    r"(?:(ForAllValues|ForAnyValue):)?(String(?:Not)?(?:Equals|EqualsIgnoreCase|Like)|Arn(?:Not)?(?:Equals|Like)|Bool|Null)"
    r"(IfExists)?"
)


def parse(text: str, kind: Literal["identity", "trust", "bucket"]) -> Document:
    try:
        document: Document = json.loads(text)
        _require(document.keys() <= {"Version", "Id", "Statement"}, "the policy has an unknown field")
        _require(document.get("Version", "2008-10-17") in ("2008-10-17", "2012-10-17"), "the version is not valid")
        _require(bool(document["Statement"]), "the policy has no statement")
        ids = [statement["Sid"] for statement in statements(document) if statement.get("Sid")]
        _require(len(ids) == len(set(ids)), "statement ids must be unique")
        for statement in statements(document):
            _check(statement, kind)
    except (ValueError, KeyError, TypeError, AttributeError) as problem:
        code = "MalformedPolicy" if kind == "bucket" else "MalformedPolicyDocument"
        raise ApiError(code, f"Syntax errors in policy: {problem}") from None
    return document


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _check(statement: Statement, kind: str) -> None:
    known = {"Sid", "Effect", "Condition"}
    _require(statement["Effect"] in ("Allow", "Deny"), "the effect is not valid")
    _require(kind == "bucket" or re.fullmatch("[A-Za-z0-9]*", statement.get("Sid", "")), "Sid must be alphanumeric")
    forms = {"Action": r"\*|[\w-]+:[\w*?]+", "Resource": r"\*|arn:[^:]+:[^:*]+:[^:]*:[^:]*:.+"}
    for name in ("Action",) if kind == "trust" else forms:
        known |= {name, f"Not{name}"}
        _require((name in statement) != (f"Not{name}" in statement), f"a statement needs {name} or Not{name}")
        values = listed(statement.get(name, statement.get(f"Not{name}")))
        _require(values and all(re.fullmatch(forms[name], value) for value in values), f"invalid {name} {values}")
    if kind != "identity":
        known.add("Principal")
        named = principals(statement, "AWS") + principals(statement, "Service")
        _require(named and all(isinstance(name, str) for name in named), "the statement has no principal")
    _require(statement.keys() <= known, f"prohibited fields {sorted(statement.keys() - known)}")
    for operator, tests in statement.get("Condition", {}).items():
        _require(_OPERATOR.fullmatch(operator), f"the operator {operator} is not valid, or not modelled")
        _require(all(":" in key for key in tests.keys()), "a condition key needs a service prefix")


def permits(who: Subject, action: str, resource: str, context: Context, on_resource: Document | None = None) -> bool:
    """The decision within one account. `on_resource` is a bucket's policy."""
    keys = {key.lower(): listed(value) for key, value in context.items()}

    def effects(documents: Iterable[Document | None]) -> set[str]:
        return {s["Effect"] for document in documents for s in _applicable(document, action, resource, keys)}

    identity = effects(who.policies)
    boundary = effects([who.boundary]) if who.boundary is not None else {"Allow"}
    if "Deny" in identity | boundary:
        return False
    allowed = bool(identity and boundary)
    for statement in _applicable(on_resource, action, resource, keys):
        named = principals(statement, "AWS")
        directly = "*" in named or who.session_arn in named
        if statement["Effect"] == "Deny":
            if directly or who.arn in named or names_account(named, who.arn):
                return False
        # A boundary limits what is granted to a role, but not what is granted to its session.
        elif directly or (who.arn in named and boundary):
            allowed = True
    return allowed


def names_account(named: list[str], arn: str) -> bool:
    account = arn.split(":")[4]
    return any(name == account or name.endswith(f":iam::{account}:root") for name in named)


def trusted(trust: Document, kind: str, context: Context) -> list[str]:
    """The principals of a kind, AWS or Service, that may assume a role."""
    keys = {key.lower(): listed(value) for key, value in context.items()}
    found = list(_applicable(trust, "sts:AssumeRole", "*", keys))
    denied = {name for s in found if s["Effect"] == "Deny" for name in principals(s, kind)}
    return [] if "*" in denied else [name for s in found for name in principals(s, kind) if name not in denied]


def _applicable(
    document: Document | None, action: str, resource: str, keys: dict[str, list[str]]
) -> Iterator[Statement]:
    for statement in statements(document):
        if (
            _covers(statement, "Action", lambda pattern: like(action.lower(), pattern.lower()))
            and _covers(statement, "Resource", lambda pattern: _arn_like(resource, _expand(pattern, keys)))
            and all(
                _holds(operator, keys.get(key.lower(), []), [_expand(value, keys) for value in listed(wanted)])
                for operator, tests in statement.get("Condition", {}).items()
                for key, wanted in tests.items()
            )
        ):
            yield statement


def _covers(statement: Statement, name: str, matches: Callable[[str], bool]) -> bool:
    if f"Not{name}" in statement:
        return not any(map(matches, listed(statement[f"Not{name}"])))
    return any(map(matches, listed(statement.get(name, "*"))))


def _expand(value: object, keys: dict[str, list[str]]) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return re.sub(r"\$\{([^}]+)\}", lambda found: (keys.get(found[1].lower()) or [found[0]])[0], text)


def _holds(operator: str, values: list[str], wanted: list[str]) -> bool:
    parts = _OPERATOR.fullmatch(operator)
    assert parts
    quantifier, name, if_exists = parts.groups()
    if name == "Null":
        return ("false" if values else "true") in wanted
    negated = "Not" in name
    if not values:
        return bool(if_exists) or quantifier == "ForAllValues" or (negated and not quantifier)
    compare = _COMPARISONS[name.replace("Not", "")]
    results = [any(compare(value, one) for one in wanted) != negated for value in values]
    return all(results) if quantifier == "ForAllValues" else any(results)
