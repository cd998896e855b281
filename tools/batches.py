"""Groups C++ files that can be compiled as one, because none would see another's private names.

Most of a compiler's time goes into the same templates in every file. As a program, this prints for each file the number
of its batch.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

BATCH = 16


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    text: str
    namespace: str
    words: frozenset[str]
    private: frozenset[str]  # what it declares for itself alone, erring towards too much

    def might_hide_a_name_of(self, other: "Source") -> bool:
        opens_a_namespace = "\nusing namespace " in self.text and "_test." not in self.path.name
        hides = opens_a_namespace or not self.private.isdisjoint(other.words)
        return other.namespace.startswith(self.namespace) and hides


def read_source(path: Path, flags: tuple[str, ...] = ()) -> Source:
    text = path.read_text()
    code = re.sub(r'//.*|"(?:\\.|[^"\\\n])*"', "", text)
    unnamed = "".join(re.findall(r"^namespace \{$(.*?)^\}  // namespace$", text, re.M | re.S))
    heads = re.findall(r"^(?!using \w+::|TEST|template)[A-Za-z].*", re.sub(r"//.*", "", unnamed), re.M)
    private = {name for head in heads for name in re.findall(r"(\w+)(?:\[\])? ?[({=;]", head)[:1]}
    private |= {
        name for names in re.findall(r"^enum \w+ \{(.*?)\}", unnamed, re.M | re.S) for name in names.split(", ")
    }
    namespace = re.findall(r"^namespace ([\w:]+) \{", text, re.M)
    words = frozenset(re.findall(r"\w+", code))
    return Source(path, flags, text, min(namespace, key=len, default=""), words, frozenset(private))


def batches_of(sources: list[Source]) -> list[list[Source]]:
    def suits(source: Source, other: Source) -> bool:
        clash = source.might_hide_a_name_of(other) or other.might_hide_a_name_of(source)
        return source.flags == other.flags and not clash

    batches: list[list[Source]] = []
    for source in sources:
        fitting = (batch for batch in batches if len(batch) < BATCH and all(suits(source, other) for other in batch))
        if (batch := next(fitting, None)) is None:
            batches.append([source])
        else:
            batch.append(source)
    return batches


if __name__ == "__main__":
    given = [read_source(Path(name)) for name in sys.argv[1:]]
    numbers = {source.path: number for number, batch in enumerate(batches_of(given)) for source in batch}
    print(";".join(str(numbers[source.path]) for source in given))
