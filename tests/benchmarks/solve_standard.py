#!/usr/bin/env python3
"""Runs `reprise solve` on the problems of solve_standard.toml, and prints a table.

True errors are against `exact`, or else against the spectral solvers below, which share nothing
with the program. Fails if exit status 0 comes with a true error over the tolerance.
Needs NumPy. Options after `--` go to `solve`.
"""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import timed

Array = NDArray[np.float64]
Complex = NDArray[np.complex128]
Truth = tuple[Array, list[Array]]  # points, and the first unknowns at them

STUDY = Path(__file__).with_suffix(".toml")
TOLERANCES = {
    "burgers": 1e-5,
    "allen_cahn": 1e-4,
    "kdv": 1e-5,
    "schrodinger": 1e-4,
    "kuramoto": 1e-3,
    "cavity": 1e-3,
    "helmholtz": 1e-7,
    "wave": 1e-8,
    "convection": 1e-8,
    "heat_two_scales": 1e-5,
}


def periodic(
    ends: tuple[float, float, float],
    start: Callable[[Array], Array],
    linear: Callable[[Array], Array | Complex],
    nonlinear: Callable[[Complex, Array], Complex],
    modes: int,
    steps: int,
) -> tuple[Array, Complex]:
    """Fourier modes and the ETDRK4 of Cox and Matthews, sampled at 25 times.

    `ends` are those of x, and the last time. `nonlinear` gives modes, from values and wavenumbers.
    """
    low, high, end = ends
    k = 2 * np.pi / (high - low) * np.fft.fftfreq(modes, 1 / modes)
    h = end / steps
    whole, half = np.exp(h * linear(k)), np.exp(h / 2 * linear(k))
    z = h * linear(k)[:, None] + np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)
    q, first, middle, last = (
        h * np.mean(f, axis=1)  # on a circle, since they cancel near 0
        for f in (
            (np.exp(z / 2) - 1) / z,
            (np.exp(z) * (4 - 3 * z + z**2) - 4 - z) / z**3,
            (np.exp(z) * (z - 2) + 2 + z) / z**3,
            (np.exp(z) * (4 - z) - 4 - 3 * z - z**2) / z**3,
        )
    )
    # The start is sampled finely, so that the modes of a kink are not aliased.
    fine = np.fft.fft(start(np.linspace(low, high, 64 * modes, endpoint=False))) / 64
    u = np.concatenate([fine[: modes // 2], fine[-modes // 2 :]])
    random = np.random.default_rng(0)
    points, values = [], []
    for step in range(1, steps + 1):
        at_u = nonlinear(np.fft.ifft(u), k)
        a = half * u + q * at_u
        at_a = nonlinear(np.fft.ifft(a), k)
        at_b = nonlinear(np.fft.ifft(half * u + q * at_a), k)
        at_c = nonlinear(np.fft.ifft(half * a + q * (2 * at_b - at_u)), k)
        u = whole * u + first * at_u + 2 * middle * (at_a + at_b) + last * at_c
        if step % (steps // 25) == 0:
            x = random.uniform(low, high, 200)
            points.append(np.column_stack([x, np.full_like(x, step / steps * end)]))
            values.append(np.exp(1j * np.outer(x - low, k)) @ u / modes)
    return np.concatenate(points), np.concatenate(values)


def advection(speed: float) -> Callable[[Complex, Array], Complex]:
    return lambda u, k: -0.5j * speed * k * np.fft.fft(u.real**2)


def evolution(name: str) -> Truth:
    if name == "schrodinger":
        points, u = periodic(
            (-5, 5, np.pi / 2),
            lambda x: 2 / np.cosh(x),
            lambda k: -0.5j * k**2,
            lambda u, _: 1j * np.fft.fft(np.abs(u) ** 2 * u),
            1024,
            20000,
        )
        return points, [u.real, u.imag]
    points, u = {
        "burgers": lambda: periodic(
            (-1, 1, 1),
            lambda x: -np.sin(np.pi * x),
            lambda k: -0.01 / np.pi * k**2,
            advection(1),
            2048,
            5000,
        ),
        "allen_cahn": lambda: periodic(
            (-1, 1, 1),
            lambda x: x**2 * np.cos(np.pi * x),
            lambda k: 5 - 1e-4 * k**2,
            lambda u, _: -5 * np.fft.fft(u.real**3),
            4096,
            1000,
        ),
        "kdv": lambda: periodic(
            (-1, 1, 1),
            lambda x: np.cos(np.pi * x),
            lambda k: 0.022**2 * 1j * k**3,
            advection(1),
            512,
            10000,
        ),
        "kuramoto": lambda: periodic(
            (0, 2 * np.pi, 1),
            lambda x: np.cos(x) * (1 + np.sin(x)),
            lambda k: 100 * ((k / 16) ** 2 - (k / 16) ** 4),
            advection(100 / 16),
            512,
            20000,
        ),
    }[name]()
    return points, [u.real]


def cavity(count: int = 40) -> Truth:
    """Galerkin's method for the stream function, with `count` polynomials along each axis."""
    legendre = np.polynomial.Legendre
    wall = legendre.fromroots([0, 0, 1, 1], domain=[0, 1])
    # The last polynomial has a slope at the lid, and its factors are given.
    basis = [wall * legendre.basis(i, domain=[0, 1]) for i in range(count)]
    basis.append(legendre.fromroots([0, 0, 1], domain=[0, 1]))

    def derivative(order: int, at: Array) -> Array:
        return np.column_stack([polynomial.deriv(order)(at) for polynomial in basis])

    nodes, weights = np.polynomial.legendre.leggauss(3 * count // 2)
    nodes = (nodes + 1) / 2
    d = [derivative(order, nodes) for order in range(5)]
    by_x, by_y = np.kron(d[1], d[0]), np.kron(d[0], d[1])
    curl_x = np.kron(d[3], d[0]) + np.kron(d[1], d[2])
    curl_y = np.kron(d[2], d[1]) + np.kron(d[0], d[3])
    viscous = (np.kron(d[4], d[0]) + 2 * np.kron(d[2], d[2]) + np.kron(d[0], d[4])) / 100
    along = d[0][:, :-1].T * weights
    tests = np.kron(along, along)
    c = np.zeros((count + 1, count + 1))
    c[:-1, -1] = np.linalg.solve(along @ d[0][:, :-1], along @ (4 * nodes * (1 - nodes)))
    free = np.pad(np.ones((count, count), bool), (0, 1))
    for inertia in (0, 1, 1, 1, 1, 1):  # from Stokes' flow
        v, u, w_x, w_y = (inertia * m @ c.ravel() for m in (-by_x, by_y, curl_x, curl_y))
        residual = u * w_x + v * w_y - viscous @ c.ravel()
        jacobian = (u * curl_x.T + w_x * by_y.T + v * curl_y.T - w_y * by_x.T).T - viscous
        c[free] -= np.linalg.solve(tests @ jacobian[:, free.ravel()], tests @ residual)
    points = np.random.default_rng(0).uniform(0, 1, (2000, 2))
    x, y = points.T
    return points, [
        np.sum(derivative(0, x) @ c * derivative(1, y), axis=1),
        -np.sum(derivative(1, x) @ c * derivative(0, y), axis=1),
    ]


def true_error(program: str, name: str, out: Path) -> float:
    """The RMS error of the worst unknown, over its standard deviation."""
    points, wanted = cavity() if name == "cavity" else evolution(name)
    listed = out.with_suffix(".csv")
    np.savetxt(
        listed, points, delimiter=",", header="x,y" if name == "cavity" else "x,t", comments=""
    )
    printed = subprocess.check_output([program, "eval", out, "--points", listed], text=True)
    found = np.loadtxt(printed.splitlines(), delimiter=",", skiprows=1).T[2 : 2 + len(wanted)]
    return float(np.max(np.sqrt(np.mean((found - wanted) ** 2, axis=1)) / np.std(wanted, axis=1)))


def measure(program: str, name: str, options: list[str]) -> bool:
    """Prints the problem's row, and gives whether its claim was honest."""
    tolerance = TOLERANCES.get(name, 1e-5)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.h5")
        command = [program, "solve", str(STUDY), "--problem", name, "-o", str(out), "--threads=1"]
        done, seconds = timed(
            [*command, f"--tolerance={tolerance}", "--seconds=60", *options], check=False
        )
        report = {line[:17].strip(): line[17:] for line in done.stdout.splitlines()}
        error = np.nan
        if "true error" in report:
            error = float(report["true error"].split()[0])
        elif name in TOLERANCES:
            error = true_error(program, name, out)
    reference = re.match(r"(\S+) s of that.* about (\S+)", report["reference"])
    cells = [
        name,
        f"{tolerance:.0e}",
        str(done.returncode),
        report["estimated error"].split()[0],
        f"{error:.1e}",
        f"{seconds:.2f}",
        f"{reference[2]} in {reference[1]} s" if reference else "none",
        report["network"],
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return not (done.returncode == 0 and error > tolerance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/reprise")
    parser.add_argument(
        "--problems", nargs="+", default=re.findall(r"\[problem\.(\w+)\]", STUDY.read_text())
    )
    parser.add_argument("options", nargs="*")
    args = parser.parse_args()
    print("| Problem | Tolerance | Exit | Estimate | True error | CPU s | Reference | Network |")
    print("|---" * 8 + "|")
    honest = [measure(args.program, name, args.options) for name in args.problems]
    raise SystemExit(not all(honest))


if __name__ == "__main__":
    main()
