"""The schemas that are the same for every seed."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from schemas import compiled

ODD = Path(__file__).resolve().parent / "odd"
# An editor or a checkout would tidy these bytes.
UNTIDY = (
    b'\xef\xbb\xbfsyntax = "proto3";\r\n// caf\xe9 \r no end yet\r\nmessage\fM\v{\tint32\ra = 1; } // no line break'
)


def write(folder: Path) -> Iterator[Path]:
    shutil.copytree(ODD, folder)
    (folder / "untidy.proto").write_bytes(UNTIDY)
    googles = sorted(compiled.INCLUDE.rglob("*.proto"))
    if not googles:
        raise SystemExit(f"{compiled.INCLUDE} lacks Google's files")
    for file in googles:
        (folder / f"google_{file.name}").write_text(_user_of(file))
    yield from sorted(folder.glob("*.proto"))


def _user_of(file: Path) -> str:
    """A message that reaches each of the file's top-level types."""
    source = file.read_text()
    (package,) = re.findall(r"^package (.*);", source, re.MULTILINE)
    names = re.findall(r"^(?:message|enum) (\w+)", source, re.MULTILINE)
    # The columns would be thousands if each type that another holds had a field too.
    if len(names) > 10:
        names = [name for name in names if not re.search(rf"(optional|repeated) {name} ", source)]
    fields = "".join(f"  optional {package}.{name} f{number} = {number};\n" for number, name in enumerate(names, 1))
    return f'syntax = "proto2";\nimport "{file.relative_to(compiled.INCLUDE)}";\nmessage M {{\n{fields}}}\n'
