"""Checks osmia's rows and files against protoc and Google's library, on fixed schemas and on random ones."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import osmia
from schemas import fixed, generated, outline
from schemas.trial import Trial, trials


def main() -> int:
    parser = argparse.ArgumentParser(prog="interop/protoc.py", description=__doc__)
    parser.add_argument("--osmia", metavar="FILE", help="the binary; by default $OSMIA, or else Cargo's debug build")
    parser.add_argument("--seed", type=int, default=1, help="of the first random schema; the next has one more")
    parser.add_argument("--schemas", type=int, default=24, metavar="N", help="how many random schemas")
    parser.add_argument("--syntaxes", nargs="+", choices=outline.SYNTAXES, default=outline.SYNTAXES, help="for those")
    parser.add_argument("--no-fixed", action="store_true", help="leave out the fixed schemas")
    args = parser.parse_args()
    if args.osmia:
        os.environ["OSMIA"] = args.osmia
    if args.no_fixed and args.schemas < 1:
        parser.error("there is nothing to check")
    osmia.binary()

    work = Path(tempfile.mkdtemp(prefix="osmia-schemas-")).resolve()
    sources = [] if args.no_fixed else fixed.write(work / "fixed")
    waiting = [trial for source in sources for trial in trials(Random(args.seed), source)]
    for seed in range(args.seed, args.seed + args.schemas):
        random, folder = Random(seed), work / f"seed-{seed}"
        for name, text in generated.sources(random, args.syntaxes).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        waiting += trials(random, folder / "main.proto")

    failures = 0
    for trial, problem in outcomes(work, waiting):
        if problem:
            failures += 1
            print(f"{trial.schema}: {problem}")
    print(f"{len(waiting)} sources and descriptor sets checked, {failures} with differences", file=sys.stderr)
    if not failures:
        shutil.rmtree(work)
    return 1 if failures else 0


def outcomes(work: Path, all_trials: list[Trial]) -> Iterator[tuple[Trial, str | None]]:
    """Each one's first difference. One run of osmia serves all, until an error ends it and another takes the rest."""
    done = 0
    while rest := all_trials[done:]:
        scripts = [[*trial.statements(f"t{at}"), "SELECT 1 AS `the end`"] for at, trial in enumerate(rest, done)]
        script = ";\n".join(statement for script in scripts for statement in script)
        result = osmia.attempt(work, script, "--format", "jsonl", "--threads", "1", stderr=subprocess.STDOUT)
        *outputs, last = re.split(r'\{"the end":1\}\n', result.stdout.decode(errors="replace"))
        for trial, output in zip(rest, outputs, strict=False):
            yield trial, next(trial.problems(output.split("\n")[:-1]), None)
        done += len(outputs)
        if len(outputs) < len(rest):
            said = " ".join(line for line in last.split("\n") if not line.startswith("{"))
            yield all_trials[done], f"osmia ended with status {result.returncode}: {said[-600:]}"
            done += 1


if __name__ == "__main__":
    sys.exit(main())
