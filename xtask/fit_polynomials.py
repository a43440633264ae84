#!/usr/bin/env python3
"""Fits the polynomials of the math library, and writes crates/cxx-library/include/math/polynomials.h.

    python3 xtask/fit_polynomials.py

Each polynomial has the least degree that meets its tolerance. It starts as a truncated Chebyshev series, computed with
mpmath. Lawson's algorithm then levels the weighted error. The coefficients are rounded from the lowest up, and the rest
are levelled again after each, so that they make up for the rounding.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

HEADER = Path(__file__).parent.parent / "crates/cxx-library/include/math/polynomials.h"
NODES = 100
MAX_DEGREE = 32
LAWSON_ROUNDS = 30
mp.mp.dps = 50

Real = Any
Function = Callable[[Real], Real]
Floats = NDArray[np.float64]


class Precision(NamedTuple):
    """A type of result, and the type in which it is computed."""

    name: str
    bits: int
    working: str


HALF, FLOAT, DOUBLE = Precision("half", 11, "float"), Precision("float", 24, "float"), Precision("double", 53, "double")


@dataclass(frozen=True)
class Fit:
    """An approximation of `function`, by one polynomial between each two `bounds`."""

    name: str
    meaning: str
    function: Function
    bounds: tuple[float, ...]
    # The relative error of the caller's result for an error of 1 in the polynomial, from z and the function's value.
    weight: Callable[[Real, Real], Real] = lambda _, value: 1 / value
    precisions: tuple[Precision, ...] = (HALF, FLOAT, DOUBLE)
    # In half ulps of 1.
    tolerance: float = 0.3
    # Whether each polynomial is in the distance from the middle of its interval.
    is_centred: bool = False


def odd(name: str, call: str, function: Function, limit: float, first: Real = 1, **rest: Any) -> Fit:
    """The terms of an odd function from the cube on."""
    meaning = f"{call} = {'x' if first == 1 else 'pi x'} + x z P, where z = x^2"

    def tail(z: Real) -> Real:
        return (function(mp.sqrt(z)) / mp.sqrt(z) - first) / z

    return Fit(name, meaning, tail, (0, limit**2), lambda z, value: z / (first + z * value), **rest)


def after_one(name: str, meaning: str, function: Function, bounds: tuple[float, float], **rest: Any) -> Fit:
    """The terms that follow 1 in a function of z."""
    return Fit(name, meaning, lambda z: (function(z) - 1) / z, bounds, lambda z, value: z / (1 + z * value), **rest)


def of_root(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def absolute(_z: Real, _value: Real) -> Real:
    return 1


def erfcx(x: Real) -> Real:
    return mp.erfc(x) * mp.exp(x * x)


def scaled_erfc(t: Real) -> Real:
    x = 4 * (1 + t) / (1 - t)
    return (x / 4 + mp.mpf(1) / 8) * erfcx(x)


def erfinv_ratio(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w * mp.ln2))
    wanted = -w * mp.ln2 - mp.log1p(x)
    y = x * mp.sqrt(w * mp.ln2 + 0.8)
    for _ in range(9):
        y += (mp.log(mp.erfc(y)) - wanted) * erfcx(y) * mp.sqrt(mp.pi) / 2
    return y / x


def stirling(u: Real) -> Real:
    x = 1 / u
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x


def hankel(order: int, x: Real) -> Real:
    """Hankel's P + iQ, over the root of pi."""
    phase = x - (2 * order + 1) * mp.pi / 4
    return mp.hankel1(order, x) * mp.expj(-phase) * mp.sqrt(x / 2)


def bessel_fits(n: int) -> Iterator[Fit]:
    def near_y(x: Real) -> Real:
        return (mp.bessely(n, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(n, x) - n / x)) / x**n

    def far_i(u: Real) -> Real:
        return mp.besseli(n, 1 / u) * mp.exp(-1 / u) / mp.sqrt(u)

    scaled = f"(x/2)^{n} (1 + z P), where z = x^2"
    yield after_one(f"j{n}_near", f"J{n}(x) = {scaled}", of_root(lambda x: mp.besselj(n, x) * (2 / x) ** n), (0, 4))
    yield after_one(f"i{n}_near", f"I{n}(x) = {scaled}", of_root(lambda x: mp.besseli(n, x) * (2 / x) ** n), (0, 64))
    yield Fit(f"i{n}_far", f"I{n}(x) = e^x P / sqrt(x), where z = 1/x", far_i, (0, 1 / 8))
    meaning = f"Y{n}(x) = 2/pi (log(x) J{n}(x) - {n}/x) + x^{n} P, where z = x^2"
    yield Fit(f"y{n}_near", meaning, of_root(near_y), (0, 4), absolute)
    yield Fit(f"j{n}_middle", f"J{n}(z)", lambda x: mp.besselj(n, x), (2, 5), absolute, is_centred=True)
    yield Fit(f"y{n}_middle", f"Y{n}(z)", lambda x: mp.bessely(n, x), (2, 5), absolute, is_centred=True)
    meaning = f"Hankel's {{}} of order {n} over sqrt(pi), where z = 1/x^2"
    yield Fit(f"hankel{n}_even", meaning.format("P(x)"), of_root(lambda u: hankel(n, 1 / u).real), (0, 0.04), absolute)
    odd_part = of_root(lambda u: hankel(n, 1 / u).imag / u)
    yield Fit(f"hankel{n}_odd", meaning.format("x Q(x)"), odd_part, (0, 0.04), lambda z, _: mp.sqrt(z))


WIDE = (FLOAT, DOUBLE)
NARROW = (HALF, FLOAT)
# A reduced argument can lie a little outside its interval.
HALF_LN2, EIGHTH_TURN = 0.347, 0.79

FITS = [
    Fit("exp_series", "e^z = 1 + z + z^2 P", lambda z: (mp.expm1(z) - z) / z**2, (-HALF_LN2, HALF_LN2),
        lambda z, _: z, WIDE),
    after_one("exp2_series", "2^z = 1 + z P", lambda z: 2**z, (-0.5, 0.5), precisions=(DOUBLE,)),
    after_one("exp10_series", "10^z = 1 + z P", lambda z: 10**z, (-0.151, 0.151), precisions=(DOUBLE,)),
    odd("sinh_series", "sinh x", mp.sinh, 1, precisions=WIDE),
    odd("tanh_series", "tanh x", mp.tanh, 0.625, precisions=(FLOAT,)),
    odd("atanh_series", "atanh x", mp.atanh, 0.1716, precisions=WIDE),
    # A power multiplies the error of its logarithm by up to 745.
    Fit("atanh_tail", "atanh x = x + x z (1/3 + z P), where z = x^2",
        of_root(lambda x: (mp.atanh(x) - x - x**3 / 3) / x**5), (0, 0.1716**2), lambda z, _: z * z, WIDE, 0.001),
    odd("sin_series", "sin x", mp.sin, EIGHTH_TURN),
    after_one("cos_series", "cos x = 1 + z P, where z = x^2", of_root(mp.cos), (0, EIGHTH_TURN**2)),
    Fit("sin_ratio", "sin x = x P, where z = x^2", of_root(mp.sinc), (0, 1.58**2), precisions=(HALF,)),
    odd("tan_series", "tan x", mp.tan, EIGHTH_TURN, precisions=NARROW, tolerance=0.4),
    odd("sinpi_series", "sin(pi x)", mp.sinpi, 0.25, mp.pi),
    after_one("cospi_series", "cos(pi x) = 1 + z P, where z = x^2", of_root(mp.cospi), (0, 1 / 16)),
    odd("asin_series", "asin x", mp.asin, 0.5),
    odd("atan_series", "atan x", mp.atan, 1, tolerance=0.5),
    Fit("erf_near", "erf x = x + x P, where z = x^2", of_root(lambda x: mp.erf(x) / x - 1), (0, 1),
        lambda _, value: 1 / (1 + value), tolerance=0.5),
    Fit("log2_erfc", "log2(erfc z)", lambda z: mp.log(mp.erfc(z), 2), (1, 4), lambda _, value: 2**value + 1e-5, NARROW),
    Fit("erfcx_series", "e^(x^2) erfc x = P / (x/4 + 1/8), where z = (x - 4) / (x + 4)", scaled_erfc, (-1, 1),
        tolerance=0.6),
    Fit("erfinv_near", "erfinv x = x P, where z = -log2(1 - x^2)", erfinv_ratio, (0, 8), is_centred=True),
    Fit("erfinv_far", "erfinv x = x P, where z^2 = -log2(1 - x^2)", lambda z: erfinv_ratio(z * z),
        (2.82, 4.5, 7.5, 14, 33), is_centred=True),
    after_one("inverse_gamma", "1 / gamma(1 + z) = 1 + z P", lambda z: mp.rgamma(1 + z), (-0.5, 0.5)),
    Fit("stirling_factor", "gamma x = x^(x - 1/2) e^-x P, where z = 1/x", lambda u: mp.exp(stirling(u)), (0, 1 / 16)),
    Fit("stirling_term", "lgamma x = (x - 1/2) (log x - 1) + P, where z = 1/x", lambda u: stirling(u) - 0.5,
        (0, 1 / 16), lambda _z, _value: 1 / 27),
    Fit("lgamma_near_1", "lgamma(1 + z) = z P", lambda z: mp.loggamma(1 + z) / z, (-0.5, 0.5), tolerance=0.6),
    Fit("lgamma_near_2", "lgamma(2 + z) = z P", lambda z: mp.loggamma(2 + z) / z, (-0.5, 0.5), tolerance=0.6),
    *bessel_fits(0),
    *bessel_fits(1),
]  # fmt: skip


def levelled(basis: Floats, residuals: Floats, weights: Floats) -> Floats:
    """The combination of the basis's columns that leaves the least greatest weighted residual."""
    emphasis = np.ones_like(weights)
    for _ in range(LAWSON_ROUNDS):
        scale = weights * np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * scale[:, None], residuals * scale, rcond=None)[0]
        errors = np.abs(residuals - basis @ solution) * weights
        emphasis = emphasis * (errors / errors.max() + 1e-3)
    return np.asarray(solution, dtype=np.float64)


class Piece:
    """A fit's function on one interval, sampled at Chebyshev's nodes."""

    def __init__(self, fit: Fit, low: float, high: float) -> None:
        self.centre = (low + high) / 2 if fit.is_centred else 0
        self.centre = round(self.centre * 4) / 4
        self.domain = [low - self.centre, high - self.centre]
        middle, radius = (mp.mpf(low) + high) / 2, (mp.mpf(high) - low) / 2
        angles = [mp.pi * (node + 0.5) / NODES for node in range(NODES)]
        points = [middle + radius * mp.cos(angle) for angle in angles]
        self.values = [fit.function(point) for point in points]
        self.weights = np.array([abs(float(fit.weight(*both))) for both in zip(points, self.values, strict=True)])
        self.points = [point - self.centre for point in points]
        self.series = [
            mp.fsum(value * mp.cos(order * angle) for value, angle in zip(self.values, angles, strict=True))
            * (2 if order else 1)
            / NODES
            for order in range(MAX_DEGREE + 1)
        ]
        self.unit = Polynomial([(self.centre - middle) / radius, 1 / radius])

    def truncated(self, degree: int) -> list[Real]:
        """The Chebyshev series as the coefficients of powers, from the lowest."""
        lower, upper, total = self.unit**0, self.unit, self.unit * 0
        for coefficient in self.series[: degree + 1]:
            total += lower * Polynomial([coefficient])
            lower, upper = upper, 2 * self.unit * upper - lower
        return list(total.coef)

    def residuals(self, coefficients: list[Real]) -> Floats:
        pairs = zip(self.points, self.values, strict=True)
        return np.array([float(value - mp.polyval(coefficients[::-1], point)) for point, value in pairs])

    def level(self, coefficients: list[Real], fixed: int) -> float:
        """Improves all but the `fixed` lowest coefficients, and gives the error that remains."""
        points, residuals = np.array(self.points, dtype=float), self.residuals(coefficients)
        terms = [Chebyshev.basis(order, self.domain) for order in range(len(coefficients) - fixed)]
        basis = np.stack([term(points) * points**fixed for term in terms], axis=1)
        solution = levelled(basis, residuals, self.weights)
        for power, change in enumerate(Chebyshev(solution, self.domain).convert(kind=Polynomial).coef):
            coefficients[fixed + power] += change
        return float(np.max(np.abs(residuals - basis @ solution) * self.weights))

    def polynomial(self, precision: Precision, tolerance: float) -> list[str]:
        """The coefficients as literals, from the highest."""
        allowed = tolerance * 2.0**-precision.bits
        # The next term of the series is about the error, which rules out most degrees at once.
        least = next(it for it in range(MAX_DEGREE) if abs(self.series[it + 1]) * self.weights.min() < 4 * allowed)
        candidates = (self.truncated(degree) for degree in range(least, MAX_DEGREE))
        coefficients = next(it for it in candidates if self.level(it, 0) <= allowed)
        number, suffix = (np.float32, "f") if precision.working == "float" else (np.float64, "")
        for power in range(len(coefficients)):
            self.level(coefficients, power)
            coefficients[power] = mp.mpf(float(number(float(coefficients[power]))))
        return [str(number(float(coefficient))) + suffix for coefficient in reversed(coefficients)]


def definitions(fit: Fit) -> Iterator[str]:
    intervals = list(pairwise(fit.bounds))
    pieces = [Piece(fit, *interval) for interval in intervals]
    yield f"\n// {fit.meaning}, for z from {fit.bounds[0]:.4g} to {fit.bounds[-1]:.4g}."
    for precision in fit.precisions:
        suffix = "f" if precision.working == "float" else ""
        yield f"{precision.working} {fit.name}({precision.name}, {precision.working} z) {{"
        for piece, (_, high) in zip(pieces, intervals, strict=True):
            condition = "" if piece is pieces[-1] else f"if (z < {float(high)}{suffix}) "
            variable = f"z - {piece.centre}{suffix}" if piece.centre else "z"
            line = f"  {condition}return horner({variable}, {', '.join(piece.polynomial(precision, fit.tolerance))});"
            yield textwrap.fill(line, 120, subsequent_indent=" " * 16, break_on_hyphens=False)
        yield "}"


def main() -> None:
    heading = [
        "// Made by xtask/fit_polynomials.py. Change that script, and not this file.",
        "//",
        "// Each function is a polynomial P in z. Its first parameter's type says how accurate it is.",
    ]
    HEADER.write_text("\n".join([*heading, *(line for fit in FITS for line in definitions(fit))]) + "\n")


if __name__ == "__main__":
    main()
