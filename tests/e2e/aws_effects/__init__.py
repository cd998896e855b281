"""For each key that docs/keys.md calls supported on aws, a value and the sign of its effect.

Each module here has a list CASES, and test_aws_keys.py tries them all. A case is the rig's small `aws_file` with some
keys set, spelt as in docs/keys.md. `[]` is a list's first item, and `[1]` its second. Each costs an `up` and a `down`,
so put into one all the keys that go together.

A case on paper gets `up --no-wait`, a `plan` that must be empty, and `down`; then its signs are read. They must all be
missing from the same run without its keys. In a case that boots, they are read while the cluster runs.
"""

import importlib
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote_plus

from cloud_rig import Cloud, aws_file
from rig import Cluster, Document, eventually

HEAD = "HeadNode"
POOL = "LoginNodes.Pools[]"
QUEUE = "Scheduling.SlurmQueues[]"
RESOURCE = f"{QUEUE}.ComputeResources[]"
SLURM = "Scheduling.SlurmSettings"
ACCOUNT = "123456789012"


@dataclass
class Run:
    cloud: Cloud
    cluster: Cluster
    boots: bool
    result: Document = field(default_factory=dict)  # of `up`, in a case that boots
    _requests: list[tuple[str, str]] = field(default_factory=list)

    def requests(self) -> list[tuple[str, str]]:
        """The action and the decoded text of each that succeeded."""
        if self.boots or not self._requests:
            calls = [call for call in self.cloud.control("GET", "calls?wire=1") if not call["error"]]
            self._requests = [(call["action"], text_of(call)) for call in calls]
        return self._requests


def text_of(call: Document) -> str:
    request = call["request"]
    is_form = "x-www-form-urlencoded" in str(request["headers"])
    body = unquote_plus(request["body"]) if is_form else request["body"]
    # What the CLI stores repeats the whole file, and so proves nothing.
    return f"{unquote_plus(request['target'])} {'' if call['action'] == 'PutObject' else body}&"


Sign = Callable[[Run], object]


def sent(action: str, *patterns: str) -> Sign:
    """One request of that action holds all the shell patterns. In a form, each parameter ends with &."""

    def is_there(run: Run) -> bool:
        texts = (text for name, text in run.requests() if name == action)
        return any(all(fnmatchcase(text, f"*{pattern}*") for pattern in patterns) for text in texts)

    return lambda run: eventually(f"{action} with {patterns}", lambda: is_there(run)) if run.boots else is_there(run)


def unsent(action: str, *patterns: str) -> Sign:
    """For a key that turns something off. Only on paper."""
    return lambda run: not sent(action, *patterns)(run)


def prints(script: str, pattern: str, node: str = "head", root: bool = False) -> Sign:
    """Only in a case that boots."""

    def sign(run: Run) -> bool:
        printed = run.cluster.sh(script, node=node, root=root)
        assert fnmatchcase(printed, pattern), printed
        return True

    return sign


@dataclass(frozen=True)
class Case:
    name: str
    effects: dict[str, tuple[object, Sign]]  # by key
    beside: Document = field(default_factory=dict)  # keys that those need; an effect's value overrides one's
    boots: bool = False
    fails: bool = False  # its `up`
    prepare: Callable[[Cloud], object] | None = None  # after --assume, before `up`

    def file(self, with_effects: bool) -> Document:
        file = aws_file()
        values = {key: value for key, (value, _) in self.effects.items()} if with_effects else {}
        for key, value in (self.beside | values).items():
            put(file, key, value)
        return file


def put(file: Document, key: str, value: object) -> None:
    """None takes the key out."""
    *steps, last = key.split(".")
    here: Any = file
    for step in steps:
        name, bracket, index = step.rstrip("]").partition("[")
        if value is None and name not in here:
            return
        here = here.setdefault(name, [] if bracket else {})
        if bracket:
            here.extend({} for _ in range(len(here), int(index or 0) + 1))
            here = here[int(index or 0)]
    here[last] = value
    if value is None:
        del here[last]


def in_reference(key: str) -> str:
    return re.sub(r"\[\d+]", "[]", key)


def all_cases() -> list[Case]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [case for module in modules for case in module.CASES]
