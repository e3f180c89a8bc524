"""Random files and the types that they declare, with no fields yet. Names are few, so that many shadow others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

SYNTAXES = ("proto2", "proto3", "2023", "2024")
PACKAGES = ("", "p", "p.q", "p.q.p", "q", "q.p")
NAMES = ("A", "B", "C", "D", "E")
FEATURES = {
    "field_presence": ["EXPLICIT", "IMPLICIT"],
    "enum_type": ["OPEN", "CLOSED"],
    "repeated_field_encoding": ["PACKED", "EXPANDED"],
    "utf8_validation": ["VERIFY", "NONE"],
    "message_encoding": ["LENGTH_PREFIXED", "DELIMITED"],
    "json_format": ["ALLOW", "LEGACY_BEST_EFFORT"],
}


@dataclass(eq=False)
class File:
    name: str
    syntax: str
    package: str
    imports: dict["File", bool] = field(default_factory=dict)  # whether each is public
    features: dict[str, str] = field(default_factory=dict)
    types: list["Type"] = field(default_factory=list)

    @property
    def is_edition(self) -> bool:
        return self.syntax.isdigit()

    def seen(self, public_only: bool = False) -> list["File"]:
        """Itself, and the files whose names it may use."""
        imports = [file for file, public in self.imports.items() if public or not public_only]
        return list(dict.fromkeys([self, *(seen for file in imports for seen in file.seen(public_only=True))]))


@dataclass(eq=False)
class Type:
    file: File
    name: str  # in full
    kind: str  # message, enum or group
    visibility: str = ""
    is_exported: bool = True
    is_closed: bool = False
    features: dict[str, str] = field(default_factory=dict)
    values: list[tuple[str, int]] = field(default_factory=list)
    types: list["Type"] = field(default_factory=list)
    extension_numbers: list[int] = field(default_factory=list)  # those still free

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


def files(random: Random, syntaxes: Sequence[str]) -> list[File]:
    """The last imports the others, directly or not, and its last type is the message `M`."""
    made: list[File] = []
    taken: set[str] = set()
    for name in [*random.sample(["a.proto", "in/b.proto", "in/side/c.proto"], random.randint(1, 3)), "main.proto"]:
        file = File(name, random.choice(syntaxes), random.choice(PACKAGES))
        file.imports = {other: random.random() < 0.5 for other in made if other is made[-1] or random.random() < 0.4}
        if file.is_edition:
            file.features = some_features(random, *FEATURES)
        file.types = list(_types(random, file, file.package, taken, 0))
        made.append(file)
    root = Type(file, joined(file.package, "M"), "message")
    root.types = list(_types(random, file, root.name, taken, 1))
    file.types.append(root)
    return made


def some_features(random: Random, *names: str) -> dict[str, str]:
    return {name: random.choice(FEATURES[name]) for name in names if random.random() < 0.5}


def _types(random: Random, file: File, scope: str, taken: set[str], depth: int) -> Iterator[Type]:
    for short_name in random.sample(NAMES, random.randint(*[(2, 3), (0, 2), (0, 1), (0, 0)][depth])):
        if (name := joined(scope, short_name)) in taken:
            continue
        taken.add(name)
        kinds = ["message", "enum"] + ["group"] * (depth > 0 and file.syntax == "proto2")
        made = Type(file, name, random.choice(kinds))
        if file.syntax == "2024":
            made.visibility = random.choice(["", "", "export ", "export ", "local "])
            made.is_exported = made.visibility == "export " or not (made.visibility or depth)
        if file.is_edition:
            made.features = some_features(random, "json_format", *["enum_type"] * (made.kind == "enum"))
        if made.kind == "enum":
            made.is_closed = file.syntax == "proto2" or (file.features | made.features).get("enum_type") == "CLOSED"
            others = [0, 1, 2, 5, -1, -7, 300, 2**31 - 1, -(2**31)]
            numbers = [random.choice([0, 0, *others]) if made.is_closed else 0, *random.choices(others, k=3)]
            # The values are their enum's siblings, so each needs a name of its own.
            made.values = [(f"{letter}{len(taken)}", number) for letter, number in zip("ZYWX", numbers, strict=True)]
        else:
            made.types = list(_types(random, file, name, taken, depth + 1))
            if file.syntax != "proto3" and random.random() < 0.5:
                made.extension_numbers = [100, 150, 199, 2**28, 2**29 - 1]
        yield made


def within(types: list[Type]) -> Iterator[Type]:
    for outer in types:
        yield outer
        yield from within(outer.types)


def joined(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def spellings(target: Type, scope: str, file: File) -> list[str]:
    """The names that mean `target` inside `scope`. The innermost scope that has a name's first part decides."""
    known = {known.name for seen in file.seen() for known in within(seen.types)}
    known.update(package for seen in file.seen() for package in _outwards(seen.package))

    def meaning(name: str) -> str:
        first = name.partition(".")[0]
        return next((joined(outer, name) for outer in _outwards(scope) if joined(outer, first) in known), "")

    parts = target.name.split(".")
    tails = (".".join(parts[start:]) for start in range(len(parts)))
    return [f".{target.name}", *(tail for tail in tails if meaning(tail) == target.name)]


def _outwards(scope: str) -> list[str]:
    parts = scope.split(".")
    return [".".join(parts[:end]) for end in range(len(parts), -1, -1)]
