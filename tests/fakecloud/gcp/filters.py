"""The two dialects of Compute's `filter`."""

import operator
import re
from collections.abc import Callable, Collection
from typing import Any

from .errors import ApiError, Json, invalid

Test = Callable[[Json], bool]

QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
PATTERN_TERM = rf"\(\s*([\w.-]+)\s+(eq|ne)\s+({QUOTED}|[^\s()]+)\s*\)\s*"
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def parse(text: str, known: Collection[str]) -> Test:
    """`known` has the top-level fields that can be asked about."""
    text = text.strip()
    if not text:
        return lambda _: True
    if single := re.fullmatch(r"([\w.-]+)\s+(eq|ne)\s+(.+)", text):
        terms = [single.groups()]
    elif re.fullmatch(f"(?:{PATTERN_TERM})+", text):
        terms = re.findall(PATTERN_TERM, text)
    else:
        return _Comparisons(text, known).parse()
    tests = [_pattern_test(text, known, *term) for term in terms]
    return lambda item: all(test(item) for test in tests)


def _refusal(text: str, why: str) -> ApiError:
    return invalid("filter", text, f"Invalid list filter expression: {why}.")


def _reader(text: str, known: Collection[str], field: str) -> Callable[[Json], str | None]:
    names = field.split(".")
    if names[0] not in known:
        raise _refusal(text, f"fakecloud does not model a filter on {field}")

    def read(item: Json) -> str | None:
        value: Any = item
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    return read


def _unquoted(word: str) -> str:
    return word[1:-1].replace('\\"', '"') if re.fullmatch(QUOTED, word) else word


def _pattern_test(text: str, known: Collection[str], field: str, relation: str, word: str) -> Test:
    read = _reader(text, known, field)
    if not re.fullmatch(QUOTED, word) and re.search(r"\s(AND|OR)\s", word):
        raise _refusal(text, "eq and ne cannot be mixed with AND and OR")
    if re.search(r"\(\?<?[=!]|\\[1-9]", word):
        raise _refusal(text, "RE2 has no look-around and no back-references")
    try:
        pattern = re.compile(_unquoted(word), re.DOTALL)
    except re.error as problem:
        raise _refusal(text, str(problem)) from None
    return lambda item: bool(pattern.fullmatch(read(item) or "")) == (relation == "eq")


class _Comparisons:
    def __init__(self, text: str, known: Collection[str]) -> None:
        self._text, self._known = text, known
        self._tokens = ["", "", "", *re.findall(rf"{QUOTED}|[<>!]=|[\w.*/-]+|\S", text)[::-1]]

    def parse(self, end: str = "") -> Test:
        tests, joints = [self._term()], set()
        while self._tokens[-1] not in ("", ")"):
            joints.add(self._tokens.pop() if self._tokens[-1] in ("AND", "OR") else "AND")
            tests.append(self._term())
        if self._tokens.pop() != end:
            raise _refusal(self._text, "its parentheses do not match")
        if len(joints) > 1:
            raise _refusal(self._text, "fakecloud wants parentheses where AND meets OR")
        combine = any if "OR" in joints else all
        return lambda item: combine(test(item) for test in tests)

    def _term(self) -> Test:
        field = self._tokens.pop()
        if field == "(":
            return self.parse(")")
        relation, word = self._tokens.pop(), self._tokens.pop()
        if relation not in ("=", "!=", ":", *ORDERS) or word in ("", "(", ")"):
            raise _refusal(self._text, "expected a comparison; eq and ne cannot be mixed with those")
        read, wanted = _reader(self._text, self._known, field), _unquoted(word)
        if (relation, word) == (":", "*"):
            return lambda item: read(item) is not None
        if "*" in wanted:
            raise _refusal(self._text, "fakecloud does not model wildcards; use eq")
        if relation in ORDERS:
            return lambda item: _in_order(read(item), relation, wanted)
        return lambda item: (read(item) == wanted) is (relation != "!=")


def _in_order(value: str | None, relation: str, wanted: str) -> bool:
    if value is not None and value.isdecimal() and wanted.isdecimal():
        return bool(ORDERS[relation](int(value), int(wanted)))
    return value is not None and bool(ORDERS[relation](value, wanted))
