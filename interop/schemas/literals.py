"""The ways to spell a constant or an option in a `.proto` file."""

from random import Random

SIGNED_32, SIGNED_64 = (-(2**31), 2**31 - 1), (-(2**63), 2**63 - 1)
RANGES = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], SIGNED_32),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], SIGNED_64),
    **dict.fromkeys(["uint32", "fixed32"], (0, 2**32 - 1)),
    **dict.fromkeys(["uint64", "fixed64"], (0, 2**64 - 1)),
}
REALS = "inf nan 0 0.0 1. .5 0.1 1e3 1E+3 2.5e-3 1.e2 017 0x1F 16777217 18446744073709551615 1e39 1e400 1e-400".split()
TEXTS = r"""a é🐝 \a\b\f\n\r\t\v \\ \? \'\" \0 \7 \101 \1011 \x9 \x41 \x41B \303\251 \u00e9 \U0001F41D \ud83d\udc1d
    // /* */ # ;]}""".split()
# These are not UTF-8.
BYTES = r"\377 \xfE \200\0".split()


def integer(random: Random, value: int) -> str:
    sign = random.choice(["-", "-", "- "]) if value < 0 else ""
    return sign + random.choice(["{}", "{}", "{}", "0x{:x}", "0X{:X}", "0{:o}"]).format(abs(value))


def some_integer(random: Random, kind: str) -> int:
    low, high = RANGES[kind]
    return random.choice([0, 1, low, high, random.randint(max(low, -300), 300), random.randint(low, high)])


def default(random: Random, kind: str) -> str:
    if kind in RANGES:
        return integer(random, some_integer(random, kind))
    if kind in ("float", "double"):
        return random.choice(["", "-"]) + random.choice(REALS)
    if kind == "bool":
        return random.choice(["true", "false"])
    pieces = TEXTS + BYTES * 3 if kind == "bytes" else TEXTS
    quotes = random.choices("'\"", k=random.randint(1, 3))
    return " ".join(quote + " ".join(random.sample(pieces, random.randint(0, 2))) + quote for quote in quotes)


def features(random: Random, chosen: dict[str, str]) -> list[str]:
    """As options. One that sets the whole of `features` has to come before those that set a part."""
    pairs = random.sample(list(chosen.items()), len(chosen))
    cut = random.choice([0, len(pairs), random.randint(0, len(pairs))])
    whole = random.choice([" ", ", ", "; "]).join(f"{name}: {value}" for name, value in pairs[:cut])
    return [f"features = {{ {whole} }}"] * (cut > 0) + [f"features.{name} = {value}" for name, value in pairs[cut:]]
