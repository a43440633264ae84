#!/usr/bin/env python3
"""Compares the modelled cycles of each math function with those of ROCm's `ocml.bc` through clang.

    python3 xtask/math_cycles.py BITCODE_FOLDER [--errors FILE] [--only REGEX]

BITCODE_FOLDER holds ROCm's device library; conda-forge has it as `rocm-device-libs`. Each work-item calls the function
four times, on random arguments from the function's usual range, and the cycles are those of the whole kernel. FILE
holds the table that `cargo test -p wavesmith --test math -- --nocapture` prints. The result is the table in
docs/math.md. The status is 1 if the geometric mean is over 1.0, or if a function is over 1.5.
"""

import argparse
import hashlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

TARGETS = ["gfx1100", "gfx942"]
TYPES = {"half": "f16", "float": "f32", "double": "f64"}
WORK_ITEMS = 256
CALLS = 4
MEAN_LIMIT, WORST_LIMIT = 1.0, 1.5
# The emulator's checks that LLVM 22's code does not pass. They change no cycle.
LLVM_22_FAULTS = ["--allow", "dual-issue-parity", "--allow", "trans-use"]

Range = tuple[float, float]


class Function(NamedTuple):
    """A function of OCML, and the ranges of its arguments."""

    name: str
    x: Range
    y: Range | None = None
    takes_integer: bool = False


def unary(names: str, low: float, high: float) -> list[Function]:
    return [Function(name, (low, high)) for name in names.split()]


FUNCTIONS = sorted(
    [
        *unary("acos acospi asin asinpi atanh erfinv", -1, 1),
        *unary("asinh atan atanpi cbrt rcbrt cos cospi sin sinpi tan tanpi cosh sinh exp exp2 expm1", -10, 10),
        *unary("erf erfc exp10 ncdf tanh", -4, 4),
        *unary("log log2 log10 log1p logb rsqrt", 0, 100),
        *unary("erfcx i0 i1 lgamma tgamma", 0, 10),
        *unary("j0 j1 y0 y1", 0, 30),
        Function("acosh", (1, 100)),
        Function("erfcinv", (0, 2)),
        Function("ncdfinv", (0, 1)),
        *(
            Function(name, (-10, 10), (-10, 10))
            for name in ["atan2", "atan2pi", "fdim", "hypot", "rhypot", "nextafter"]
        ),
        *(Function(name, (-100, 100), (0.1, 10)) for name in ["fmod", "remainder"]),
        *(Function(name, (0, 10), (-4, 4)) for name in ["pow", "powr"]),
        *(Function(name, (0, 10), (1, 5), takes_integer=True) for name in ["pown", "rootn"]),
    ]
)


def kernel(function: Function, ty: str) -> str:
    symbol = f"__ocml_{function.name}_{TYPES[ty]}"
    second = "int" if function.takes_integer else ty
    parameters, rest = (f"{ty}, {second}", ", y[i]") if function.y else (ty, "")
    calls = "".join(f"x[{call}] = {symbol}(x[{call}]{rest.replace('[i]', f'[{call}]')}); " for call in range(CALLS))
    return f"""{ty} {symbol}({parameters});
        kernel void k_{function.name}(global {ty}{CALLS} *xs, global {second}{CALLS} *ys) {{
          uint item = __builtin_amdgcn_workitem_id_x();
          {ty}{CALLS} x = xs[item];
          {second}{CALLS} y = ys[item];
          {calls}
          xs[item] = x;
        }}\n"""


def source(functions: list[Function], ty: str) -> str:
    return "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + "".join(kernel(it, ty) for it in functions)


class Bench:
    """Compiles and runs in one folder."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder

    def by_clang(self, ty: str, target: str) -> Path:
        text = source(FUNCTIONS, ty)
        stem = self.folder / hashlib.sha256((target + text).encode()).hexdigest()[:16]
        code = stem.with_suffix(".hsaco")
        if not code.exists():
            stem.with_suffix(".cl").write_text(text)
            options = ["-O3", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}"]
            library = f"--rocm-device-lib-path={self.arguments.bitcode}"
            subprocess.run([self.arguments.clang, *options, library, stem.with_suffix(".cl"), "-o", code], check=True)
        return code

    def by_wavesmith(self, functions: list[Function], ty: str, target: str) -> Path:
        text, code = self.folder / "ours.cl", self.folder / "ours.hsaco"
        text.write_text(source(functions, ty))
        subprocess.run([self.arguments.wavesmith, "compile", text, "--mcpu", target, "-o", code], check=True)
        return code

    def cycles(self, code: Path, function: Function, ty: str, options: list[str]) -> int:
        random = np.random.default_rng(1)
        number = np.dtype(f"float{TYPES[ty][1:]}")
        x, y, stats = (self.folder / name for name in ["x.bin", "y.bin", "stats.json"])
        random.uniform(*function.x, WORK_ITEMS * CALLS).astype(number).tofile(x)
        second = random.uniform(*(function.y or function.x), WORK_ITEMS * CALLS)
        second.astype(np.int32 if function.takes_integer else number).tofile(y)
        launch = ["--kernel", f"k_{function.name}", "--block", str(WORK_ITEMS), "--stats", str(stats)]
        subprocess.run([self.arguments.wavesmith, "run", code, *launch, *options, f"inout={x}", f"in={y}"], check=True)
        return int(json.loads(stats.read_text())["cycles"])

    def ratios(self, functions: list[Function], ty: str, target: str) -> list[float]:
        ours, theirs = self.by_wavesmith(functions, ty, target), self.by_clang(ty, target)
        return [self.cycles(ours, it, ty, []) / self.cycles(theirs, it, ty, LLVM_22_FAULTS) for it in functions]


def read_errors(path: Path | None) -> dict[str, list[str]]:
    """Each function's error for each type."""
    rows = re.findall(r"^\| `(\w+)` \| (.*) \|$", path.read_text(), re.MULTILINE) if path else []
    return {name: cells.split(" | ") for name, cells in rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bitcode", type=Path)
    parser.add_argument("--errors", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the functions' names")
    parser.add_argument("--wavesmith", default="target/release/wavesmith")
    parser.add_argument("--clang", default="clang-22")
    arguments = parser.parse_args()
    functions = [it for it in FUNCTIONS if re.search(arguments.only, it.name)]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments, Path(folder))
        columns = {(ty, target): bench.ratios(functions, ty, target) for ty in TYPES for target in TARGETS}

    errors = read_errors(arguments.errors)
    print("| Function |", " | ".join(f"`{ty}` ulps | {' | '.join(TARGETS)}" for ty in TYPES), "|")
    print("|---" * (1 + len(TYPES) + len(columns)) + "|")

    def row(title: str, ulps: list[str], ratios: dict[tuple[str, str], float]) -> None:
        cells = (
            [error, *(f"{ratios[ty, target]:.2f}" for target in TARGETS)] for ty, error in zip(TYPES, ulps, strict=True)
        )
        print("|", title, "|", " | ".join(cell for group in cells for cell in group), "|")

    blank = [""] * len(TYPES)
    for index, function in enumerate(functions):
        row(f"`{function.name}`", errors.get(function.name, blank), {key: it[index] for key, it in columns.items()})
    means = {key: statistics.geometric_mean(it) for key, it in columns.items()}
    worst = {key: max(it) for key, it in columns.items()}
    row("Geometric mean", blank, means)
    row("Worst", blank, worst)
    return int(max(means.values()) > MEAN_LIMIT or max(worst.values()) > WORST_LIMIT)


if __name__ == "__main__":
    sys.exit(main())
