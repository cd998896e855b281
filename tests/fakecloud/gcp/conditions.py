"""The part of CEL that simple IAM conditions use. It is nearly Python, so Python's parser reads it."""

import ast
import re
from functools import cache

from .errors import unmodelled

_OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}
ATTRIBUTES = ("resource.name", "resource.type", "resource.service")


@cache
def _parse(expression: str) -> ast.expr:
    tokens = r""""[^"]*"|'[^']*'|&&|\|\||!=|!|\b(?:and|or|not)\b|\s+"""

    def translate(token: re.Match[str]) -> str:
        if token[0].isalpha():
            raise SyntaxError
        return " " if token[0].isspace() else _OPERATORS.get(token[0], token[0])

    try:
        return ast.parse(re.sub(tokens, translate, expression).strip(), mode="eval").body
    except SyntaxError:
        raise unmodelled(f"the condition {expression!r}, which does not parse") from None


def holds(expression: str, attributes: dict[str, str]) -> bool:
    """Evaluates every branch, so that one call also proves the whole expression known."""

    def text(node: ast.expr) -> str:
        match node:
            case ast.Constant(value=str(value)):
                return value
            case ast.Attribute() if ast.unparse(node) in ATTRIBUTES:
                return attributes.get(ast.unparse(node), "")
            case ast.Call(func=function, args=[name, default]) if ast.unparse(function) == "api.getAttribute":
                return attributes.get(text(name), text(default))
        raise unmodelled(f"{ast.unparse(node)!r} in a condition")

    def truth(node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(op=operator, values=values):
                return (all if isinstance(operator, ast.And) else any)([truth(value) for value in values])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not truth(operand)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as comparison], comparators=[right]):
                return (text(left) == text(right)) == isinstance(comparison, ast.Eq)
            case ast.Call(func=ast.Attribute(value=subject, attr="startsWith"), args=[part]):
                return text(subject).startswith(text(part))
            case ast.Call(func=ast.Attribute(value=subject, attr="endsWith"), args=[part]):
                return text(subject).endswith(text(part))
        raise unmodelled(f"{ast.unparse(node)!r} in a condition")

    return truth(_parse(expression))
