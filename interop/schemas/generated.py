"""Random schemas that protoc accepts: an outline, filled with fields and written as source."""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random

from schemas import literals, outline
from schemas.outline import File, Type

KEYS = [*literals.RANGES, "bool", "string", "string"]
SCALARS = [*KEYS, "string", "bytes", "bytes", "float", "float", "double", "double"]
GOOGLES = {"timestamp": "Timestamp", "duration": "Duration", "struct": "Value", "wrappers": "UInt64Value"}
# None lies in an extension range. Their tags take one to five bytes.
NUMBERS = [*range(1, 70), 2047, 2048, 18999, 20000, 2**28 - 1]
# A search for a type or a package has to pass over fields of its name.
DECOYS = ("A", "B", "p", "q")


def sources(random: Random, syntaxes: Sequence[str]) -> dict[str, str]:
    """By path. `main.proto` has the message `M`."""
    names = (f"f{number}" for number in count())
    return {file.name: Writer(random, file, names).source() for file in outline.files(random, syntaxes)}


class Writer:
    def __init__(self, random: Random, file: File, names: Iterator[str]) -> None:
        self.random, self.file, self.names = random, file, names
        seen = (known for other in file.seen() for known in outline.within(other.types))
        self.usable = [known for known in seen if known.is_exported or known.file is file]
        if file.syntax == "proto3":
            self.usable = [known for known in self.usable if not known.is_closed]
        self.google = random.choice(list(GOOGLES))
        self.has_any_names = file.syntax != "2024" or self.chance(0.5)
        if self.has_any_names and file.syntax == "2024":
            file.features["enforce_naming_style"] = "STYLE_LEGACY"

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def source(self) -> str:
        file = self.file
        parts = [f'import {"public " * public}"{other.name}";' for other, public in file.imports.items()]
        parts += [f'import "google/protobuf/{self.google}.proto";', *[f"package {file.package};"] * bool(file.package)]
        parts += [self.options(file.features), *map(self.definition, file.types), *self.extensions(file.package)]
        # Only the syntax has a fixed place: an option governs the definitions above it too.
        self.random.shuffle(parts)
        return _lines([f'{"edition" if file.is_edition else "syntax"} = "{file.syntax}";', *parts]) + "\n"

    def options(self, features: dict[str, str]) -> str:
        return " ".join(f"option {option};" for option in literals.features(self.random, features))

    def definition(self, of: Type) -> str:
        body = self.enum(of) if of.kind == "enum" else self.message(of)
        return f"{of.visibility}{of.kind} {of.short_name} {body}"

    def enum(self, of: Type) -> str:
        parts = [f"{name} = {literals.integer(self.random, number)};" for name, number in of.values]
        has_alias = len({number for _, number in of.values}) < len(of.values)
        for option in (self.options(of.features), "option allow_alias = true;" * has_alias):
            parts.insert(self.random.randint(0, len(parts)), option)
        return _block(parts)

    def message(self, of: Type) -> str:
        numbers = self.random.sample(NUMBERS, len(NUMBERS))
        decoys = [name for name in DECOYS if self.has_any_names and name not in (it.short_name for it in of.types)]
        kinds = [self.kind(of) for _ in range(self.random.randint(1, 5))]
        if of.short_name == "M":
            kinds += self.random.sample(SCALARS, 8)
            kinds += [known for known in self.usable if known is not of][:16]
        kinds += [inner for inner in of.types if inner.kind == "group"]
        declared = set()
        parts: list[str] = []
        members: list[str] = []
        for kind in kinds:
            name = decoys.pop(self.random.randrange(len(decoys))) if decoys and self.chance(0.1) else next(self.names)
            place = self.random.choice(["single"] * 4 + ["repeated", "repeated", "map", "oneof", "oneof"])
            is_group = kind in of.types and isinstance(kind, Type) and kind.kind == "group" and kind not in declared
            declared.add(kind)
            (members if place == "oneof" else parts).append(
                self.field(of.name, kind, place, name, numbers.pop(), is_group)
            )
        cut = self.random.randint(0, len(members))
        parts += [f"oneof {next(self.names)} {_block(some)}" for some in (members[:cut], members[cut:]) if some]
        parts += [self.definition(inner) for inner in of.types if inner.kind != "group"]
        parts += [self.options(of.features), *self.extensions(of.name)]
        if self.file.syntax != "proto3":
            parts.append(f"extensions 100 to 199, {2**28} to max;")
        self.random.shuffle(parts)
        return _block(parts)

    def extensions(self, scope: str) -> Iterator[str]:
        targets = [known for known in self.usable if known.extension_numbers]
        if targets and self.file.syntax != "proto3" and self.chance(0.6):
            target = self.random.choice(targets)
            numbers = target.extension_numbers
            number = numbers.pop(self.random.randrange(len(numbers)))
            place = self.random.choice(["extension", "repeated"])
            field = self.field(scope, self.kind(target), place, next(self.names), number, False)
            # Here alone, protoc stops at a field of the type's name.
            names = [name for name in outline.spellings(target, scope, self.file) if name not in DECOYS]
            yield f"extend {self.random.choice(names)} {{ {field} }}"

    def kind(self, owner: Type) -> str | Type:
        """Messages are rare, since each path through them becomes columns."""
        enums = [known for known in self.usable if known.kind == "enum"]
        others = [known for known in self.usable if known.kind != "enum" and known.short_name != "M"]
        pools: list[Sequence[str | Type]] = [
            SCALARS,
            enums,
            others,
            [owner],
            [f".google.protobuf.{GOOGLES[self.google]}"],
        ]
        return self.random.choice(self.random.choices(pools, [12, 4, 2, 0.5, 1])[0] or SCALARS)

    def field(self, scope: str, kind: str | Type, place: str, name: str, number: int, is_group: bool) -> str:
        random, file = self.random, self.file
        enum = kind if isinstance(kind, Type) and kind.kind == "enum" else None
        is_closed = bool(enum and enum.is_closed)
        is_message = not enum and kind not in SCALARS
        is_packable = not is_message and kind not in ("string", "bytes")
        is_implicit = file.syntax == "proto3" or file.features.get("field_presence") == "IMPLICIT"
        if place == "map" and (is_group or (enum and enum.values[0][1]) or (is_closed and is_implicit)):
            place = "repeated"
        key = random.choice(KEYS) if place == "map" else ""

        # A required message could contain itself.
        presence = random.choice(["", "", "EXPLICIT", *["IMPLICIT", "LEGACY_REQUIRED"] * (not is_message)])
        if is_closed and (presence == "IMPLICIT" or (is_implicit and not presence)):
            presence = "EXPLICIT"
        label, options, features = "repeated " * (place == "repeated"), [], {}
        if file.is_edition:
            allowed = {
                "repeated_field_encoding": place == "repeated" and is_packable,
                "utf8_validation": "string" in (kind, key),
                "message_encoding": is_message and not key,
            }
            features = outline.some_features(random, *(feature for feature in allowed if allowed[feature]))
            if presence and place == "single":
                features["field_presence"] = presence
                is_implicit = presence == "IMPLICIT"
        elif place == "repeated" and is_packable and self.chance(0.6):
            options.append(f"packed = {random.choice(['true', 'false'])}")
        elif place in ("single", "extension") and file.syntax == "proto2":
            label = "required " if presence == "LEGACY_REQUIRED" and place == "single" else "optional "
        elif place == "single" and presence == "EXPLICIT":
            label = "optional "

        has_presence = place in ("oneof", "extension") or (place == "single" and not is_implicit)
        if has_presence and not is_message and file.syntax != "proto3" and self.chance(0.6):
            options.append(
                f"default = {random.choice(enum.values)[0] if enum else literals.default(random, str(kind))}"
            )
        options += literals.features(random, features)
        tail = f"= {literals.integer(random, number)}" + f" [{', '.join(options)}]" * bool(options)
        if isinstance(kind, Type) and is_group:
            return f"{label}group {kind.short_name} {tail} {self.message(kind)}"
        spelt = kind if isinstance(kind, str) else random.choice(outline.spellings(kind, scope, file))
        return f"map<{key}, {spelt}> {name} {tail};" if key else f"{label}{spelt} {name} {tail};"


def _lines(parts: list[str]) -> str:
    return "\n".join(part for part in parts if part)


def _block(parts: list[str]) -> str:
    return "{\n  " + _lines(parts).replace("\n", "\n  ") + "\n}"
