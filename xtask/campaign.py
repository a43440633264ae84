"""Compiles generated kernels, from IR and from source, and compares what they compute with the host's values.

    python xtask/campaign.py FOLDER [--bin target/release/wavesmith] [--first N] [--count N]

Each folder in FOLDER is a case in the checker's format, whose expected buffers must match exactly. The cases take the
processors in turn, and a case's source takes another than its IR. Every pass is verified, and the emulator's checks are on.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

WAVE64 = ["gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"]
BOTH_SIZES = ["gfx1010", "gfx1030", "gfx1100", "gfx1201"]
TARGETS = [[f"--mcpu={name}"] for name in WAVE64 + BOTH_SIZES] + [
    [f"--mcpu={name}", "--mattr=+wavefrontsize64"] for name in BOTH_SIZES
]
TIME_LIMIT_S = 300


class Trial(NamedTuple):
    folder: Path
    form: str
    target: list[str]


class Failure(Exception):
    pass


def call(*command: object) -> None:
    words = list(map(str, command))
    done = subprocess.run(words, check=False, capture_output=True, text=True, timeout=TIME_LIMIT_S)
    if done.returncode:
        raise Failure(f"exit status {done.returncode}: {done.stderr.strip()[:300]}")


def attempt(program: Path, trial: Trial, work: Path) -> None:
    case = json.loads((trial.folder / "case.json").read_text())
    file, code = trial.folder / next(iter(case[trial.form].values())), work / "kernel.hsaco"
    flags = case["flags"] if trial.form == "source" else []
    call(program, "compile", file, *trial.target, *flags, "--verify", "-j1", "-o", code)
    for launch in case["launches"]:
        words = [f"--{key}={','.join(map(str, launch[key]))}" for key in ["grid", "block"]]
        expected = {}
        for index, argument in enumerate(launch["args"]):
            if "value" in argument:
                words.append(f"bytes={argument['value']}")
                continue
            path, initial = work / f"{index}.bin", argument["buffer"]
            path.write_bytes((trial.folder / initial).read_bytes() if initial else bytes(argument["bytes"]))
            words.append(f"inout={path}")
            if "expect" in argument:
                expected[path] = trial.folder / argument["expect"]
        call(program, "run", code, "--kernel", launch["kernel"], "-j1", *words)
        for path, wanted in expected.items():
            if path.read_bytes() != wanted.read_bytes():
                raise Failure(f"the result is not {wanted.name}")


def passes(program: Path, trial: Trial) -> bool:
    with tempfile.TemporaryDirectory() as work:
        try:
            attempt(program, trial, Path(work))
        except (Failure, subprocess.TimeoutExpired) as failure:
            print(f"FAIL {trial.folder.name}, {trial.form}, {' '.join(trial.target)}: {failure}", flush=True)
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("target/release/wavesmith"))
    parser.add_argument("--first", type=int, default=0, help="cases to skip")
    parser.add_argument("--count", type=int, help="cases to try; default: all the rest")
    options = parser.parse_args()
    cases = list(enumerate(sorted(options.folder.glob("*/case.json"))))[options.first :][: options.count]
    if not cases:
        parser.error(f"{options.folder} has no such cases")
    results = [
        passes(options.bin, Trial(case.parent, form, TARGETS[(number + shift) % len(TARGETS)]))
        for number, case in cases
        for form, shift in [("ir", 0), ("source", len(TARGETS) // 2)]
    ]
    print(f"{len(cases)} cases: {results.count(True)} passed, {results.count(False)} failed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
