#!/usr/bin/env python3
"""Runs the package `schemas` with the protoc and the protobuf library that it pins. Try --help."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import cache

HERE = Path(__file__).resolve().parent


def agrees(arguments: Iterable[str] = ()) -> bool:
    """Prints each difference."""
    path = os.pathsep.join(map(str, [HERE, cache.pip(HERE / "schemas" / "requirements.txt")]))
    # Without the site's packages, no other protobuf can be taken for the pinned one.
    command = [sys.executable, "-S", "-m", "schemas", *arguments]
    return subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, check=False).returncode == 0


if __name__ == "__main__":
    sys.exit(0 if agrees(sys.argv[1:]) else 1)
