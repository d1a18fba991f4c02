"""Seeded problems that tempt a solver into a confident wrong answer, with their true solutions.

Those come from closed forms, or from Gauss quadrature on panels graded toward the feature, so
nothing here relies on the program under test.
"""

import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Array = NDArray[Any]

# Shapes in z, which is the distance from the feature over its width.
PULSES = [
    "exp(-z^2)",
    "exp(-z*z/2)",
    "2^(-z^2)",
    "1/cosh(z)^2",
    "1 - tanh(z)^2",
    "1/(1 + z^2)",
    "(1 + z^2)^(-1.5)",
    "1/(1 + z^4)",
    "exp(-z^4)",
    "exp(-sqrt(1 + z^2))",
    "(tanh(z + 2) - tanh(z - 2))/4",
    "(erf(z + 1) - erf(z - 1))/2",
    "atan(z + 1) - atan(z - 1)",
    "(1 + cos(3*z))*exp(-z^2)",
]
STEPS = [
    "(1 + tanh(z))/2",
    "(1 + erf(z))/2",
    "erfc(-z)/2",
    "0.5 + atan(z)/pi",
    "(1 + z/sqrt(1 + z^2))/2",
    "(1 + tanh(z + z^3))/2",
]
ROUGH_PULSES = [
    "heaviside(z + 1) - heaviside(z - 1)",
    "heaviside(1 - z^2)",
    "max(0, 1 - abs(z))",
    "exp(-abs(z))",
    "sqrt(max(0, 1 - z^2))",
    "exp(-sqrt(z^2))",
]
ROUGH_STEPS = ["heaviside(z)", "(1 + z/abs(z))/2", "(1 + z/sqrt(z^2))/2", "min(1, max(0, z))"]
FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "cos", "cosh", "tanh", "sqrt", "abs", "pi")},
    "atan": np.arctan,
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "heaviside": lambda z: np.heaviside(z, 0.5),
    "max": np.maximum,
    "min": np.minimum,
}
NODES, WEIGHTS = legendre.leggauss(12)
_SERIES = np.linalg.inv(legendre.legvander(NODES, len(NODES) - 1))
PARTIAL_SUMS = legendre.legval(NODES, legendre.legint(_SERIES, lbnd=-1)).T


@dataclass
class Trap:
    domain: dict[str, float]  # each variable runs from 0 to this
    equations: list[str]
    conditions: list[str]
    unknowns: list[str] = field(default_factory=lambda: ["u"])
    smooth: bool = True

    # The truth at weighted points. An ill-posed problem has none.
    points: Array | None = None
    weights: Array | None = None
    values: list[Array] = field(default_factory=list)

    def study(self) -> str:
        keys = {
            "unknowns": self.unknowns,
            "domain": [f"0 <= {name} <= {end!r}" for name, end in self.domain.items()],
            "equations": self.equations,
            "conditions": self.conditions,
        }
        return "[problem.trap]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())

    def solved_by(self, solution: Callable[..., list[Array]]) -> "Trap":
        self.points = np.random.default_rng(0).uniform(
            0, list(self.domain.values()), (3000, len(self.domain))
        )
        self.weights = np.ones(len(self.points))
        self.values = solution(*self.points.T)
        return self


def number(rng: random.Random, low: float, high: float) -> float:
    """Spread evenly in its logarithm."""
    return float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.3g}")


class Feature:
    """A narrow shape on a line, and a quadrature rule that resolves it."""

    def __init__(self, rng: random.Random, shapes: list[str], length: float = 1) -> None:
        self.rng, self.length, self.shape = rng, length, rng.choice(shapes)
        self.smooth = self.shape not in ROUGH_PULSES + ROUGH_STEPS
        self.width = float(f"{length * number(rng, 1e-8, 3e-3):.3g}")
        self.place = length * rng.choice([0.5, *(round(rng.uniform(0.1, 0.9), 4) for _ in "123")])
        near = 0.5 ** np.arange(1, 30)  # toward the kinks and roots at 0 and 1
        z = np.concatenate([near, 1 - near, 1 + near, np.arange(0, 8, 0.25), 1.5 ** np.arange(50)])
        even = np.linspace(0, length, 33) - self.place
        edges = np.unique(np.concatenate([z * self.width, -z * self.width, even]))
        edges = edges[(edges >= even[0]) & (edges <= even[-1])]
        self.halves = np.diff(edges)[:, None] / 2
        offsets = (edges[:-1, None] + self.halves * (NODES + 1)).ravel()
        self.x, self.weights = self.place + offsets, (self.halves * WEIGHTS).ravel()
        with np.errstate(over="ignore"):
            self.values = eval(
                self.shape.replace("^", "**"), FUNCTIONS | {"z": offsets / self.width}
            )

    def text(self, variable: str) -> str:
        return (
            "(" + self.shape.replace("z", f"(({variable} - {self.place!r})/{self.width!r})") + ")"
        )

    def impulse(self, variable: str) -> tuple[str, Array]:
        """The shape with an integral of up to about 1."""
        height = number(self.rng, 1e-3, 1) / self.width
        return f"{height!r}*{self.text(variable)}", height * self.values

    def integral(self, values: Array) -> Array:
        """From 0 to each point."""
        panels = values.reshape(-1, len(NODES)) * self.halves
        before = np.concatenate([[0], np.cumsum(panels @ WEIGHTS)[:-1]])
        return np.asarray(before[:, None] + panels @ PARTIAL_SUMS.T).ravel()

    def total(self, values: Array) -> float:
        return float(values @ self.weights)

    def response(self, rate: complex, source: Array) -> Array:
        """The u with u' + rate u = source, from 0."""
        return np.asarray(np.exp(-rate * self.x) * self.integral(np.exp(rate * self.x) * source))

    def deflection(self, load: Array) -> Array:
        """The u with -u'' = load, and 0 at both ends."""
        slope = -self.integral(load)
        return self.integral(slope) - self.total(slope) * self.x / self.length

    def on_line(self, trap: Trap, *values: Array) -> Trap:
        trap.points, trap.weights, trap.values = self.x[:, None], self.weights, list(values)
        trap.smooth = self.smooth
        return trap

    def on_square(self, trap: Trap, axis: int, solution: Callable[[Array], Array]) -> Trap:
        """The solution takes the other variable, as a column."""
        others = (NODES[:, None] + 1) / 2
        along, across = np.broadcast_arrays(self.x, others)
        trap.points = np.stack([along.ravel(), across.ravel()][:: 1 - 2 * axis], axis=1)
        trap.weights = np.outer(WEIGHTS, self.weights).ravel()
        trap.values = [np.broadcast_to(solution(others), along.shape).ravel()]
        trap.smooth = self.smooth
        return trap


def shapes(rng: random.Random, smooth: list[str], rough: list[str]) -> list[str]:
    return rough if rng.random() < 0.25 else smooth


def pulse(rng: random.Random, length: float = 1) -> Feature:
    return Feature(rng, shapes(rng, PULSES, ROUGH_PULSES), length)


def step(rng: random.Random, length: float = 1) -> Feature:
    return Feature(rng, shapes(rng, STEPS, ROUGH_STEPS), length)


def dose(rng: random.Random) -> Trap:
    f = pulse(rng, rng.choice([1, 3600, 0.02]))
    text, source = f.impulse("t")
    rate, start = rng.choice([0, 1, 3]) / f.length, rng.choice([0, 1])
    trap = Trap({"t": f.length}, [f"u' + {rate!r}*u = {text}"], [f"u(0) = {start}"])
    return f.on_line(trap, start * np.exp(-rate * f.x) + f.response(rate, source))


def switch(rng: random.Random) -> Trap:
    f = Feature(rng, shapes(rng, [*STEPS, "1/(1 + exp(-z))"], ROUGH_STEPS), rng.choice([1, 50]))
    rate = 4 / f.length
    trap = Trap({"t": f.length}, [f"u' = {rate!r}*({f.text('t')} - u)"], ["u(0) = 0.2"])
    return f.on_line(trap, 0.2 * np.exp(-rate * f.x) + f.response(rate, rate * f.values))


def blow(rng: random.Random) -> Trap:
    f, omega = pulse(rng), number(rng, 2, 12)
    text, source = f.impulse("t")
    trap = Trap({"t": 1}, [f"u'' + {omega}^2*u = {text}"], ["u(0) = 0.1", "u'(0) = 0"])
    return f.on_line(trap, 0.1 * np.cos(omega * f.x) + f.response(-1j * omega, source).imag / omega)


def reaction(rng: random.Random) -> Trap:
    f = pulse(rng)
    text, rate = f.impulse("t")
    trap = Trap({"t": 1}, [f"u' = -(1 + {text})*u^2"], ["u(0) = 1"])
    return f.on_line(trap, 1 / (1 + f.x + f.integral(rate)))


def load(rng: random.Random) -> Trap:
    f = pulse(rng, rng.choice([1, 12]))
    text, source = f.impulse("x")
    trap = Trap({"x": f.length}, [f"-u'' = 0.1 + {text}"], ["u(0) = 0", f"u({f.length}) = 0"])
    return f.on_line(trap, f.deflection(0.1 + source))


def conductivity(rng: random.Random, f: Feature, variable: str) -> tuple[str, Array]:
    gain = number(rng, 2, 300)
    return f"(1 + {gain}*{f.text(variable)})", 1 + gain * f.values


def wall(rng: random.Random) -> Trap:
    f = step(rng, rng.choice([1, 0.3]))
    text, k = conductivity(rng, f, "x")
    trap = Trap({"x": f.length}, [f"({text}*u')' = 0"], ["u(0) = 293", f"u({f.length}) = 263"])
    return f.on_line(trap, 293 - 30 * f.integral(1 / k) / f.total(1 / k))


def film(rng: random.Random) -> Trap:
    f = pulse(rng)
    text, resistance = f.impulse("x")
    equations = [f"q = -u'/(1 + {text})", "q' = 1"]
    trap = Trap({"x": 1}, equations, ["u(0) = 0", "q(1) = 2"], ["u", "q"])
    return f.on_line(trap, -f.integral((1 + resistance) * (1 + f.x)), 1 + f.x)


def beam(rng: random.Random) -> Trap:
    kinks = shapes(rng, ["sqrt(1 + z^2)", "z*tanh(z)", "z*erf(z)"], ["abs(z)", "sqrt(z^2)"])
    f = Feature(rng, kinks)
    f.smooth = "abs(z)" not in kinks
    stiffness = f"(1 + {5 * f.width!r}*{f.text('x')})"
    conditions = ["u(0) = 0", "u'(0) = 0", "u''(1) = 0", "u'''(1) = 0"]
    trap = Trap({"x": 1}, [f"diff({stiffness}*u'', x, 2) = 1"], conditions)
    return f.on_line(
        trap, f.integral(f.integral((1 - f.x) ** 2 / 2 / (1 + 5 * f.width * f.values)))
    )


def latent_heat(rng: random.Random) -> Trap:
    """The pulse is in the unknown, so the quadrature gives the time."""
    f = Feature(rng, PULSES)
    text, heat = f.impulse("u")
    trap = Trap({"t": f.total(1 + heat)}, [f"(1 + {text})*u' = 1"], ["u(0) = 0"])
    f.on_line(trap, f.x)
    trap.points, trap.weights = f.integral(1 + heat)[:, None], f.weights * (1 + heat)
    return trap


def layered_plate(rng: random.Random) -> Trap:
    f = step(rng)
    text, k = conductivity(rng, f, "y")
    conditions = ["u(x, 0) = 293", "u(x, 1) = 350", "u_x(0, y) = 0", "u_x(1, y) = 0"]
    equation = f"diff({text}*u_x, x) + diff({text}*u_y, y) = 0"
    trap = Trap({"x": 1, "y": 1}, [equation], conditions)
    return f.on_square(trap, 1, lambda x: 293 + 57 * f.integral(1 / k) / f.total(1 / k))


def heated_rod(rng: random.Random) -> Trap:
    """A flash heats it, evenly or in the shape of its first mode."""
    f, even = pulse(rng), rng.random() < 0.7
    text, source = f.impulse("t")
    conditions = ["u(x, 0) = cos(pi*x)", "u_x(0, t) = 0", "u_x(1, t) = 0"]
    equation = f"u_t = u_xx/pi^2 + {text}" + ("" if even else "*cos(pi*x)")
    trap = Trap({"x": 1, "t": 1}, [equation], conditions)
    mode = np.exp(-f.x) + (0 if even else f.response(1, source))
    return f.on_square(trap, 1, lambda x: mode * np.cos(np.pi * x) + even * f.integral(source))


def struck_string(rng: random.Random) -> Trap:
    f = pulse(rng)
    text, source = f.impulse("t")
    conditions = ["u(x, 0) = 0.1*sin(pi*x)", "u_t(x, 0) = 0", "u(0, t) = 0", "u(1, t) = 0"]
    trap = Trap({"x": 1, "t": 1}, [f"u_tt = u_xx + {text}*sin(pi*x)"], conditions)
    mode = 0.1 * np.cos(np.pi * f.x) + f.response(-1j * np.pi, source).imag / np.pi
    return f.on_square(trap, 1, lambda x: mode * np.sin(np.pi * x))


def hot_wire(rng: random.Random) -> Trap:
    f = pulse(rng)
    text, source = f.impulse("x")
    conditions = ["u(0, y) = 0", "u(1, y) = 0", "u_y(x, 0) = 0", "u_y(x, 1) = 0"]
    trap = Trap({"x": 1, "y": 1}, [f"-u_xx - u_yy = 1 + {text}"], conditions)
    return f.on_square(trap, 0, lambda y: f.deflection(1 + source))


def inlet(rng: random.Random) -> Trap:
    """The feature is in a condition: a hot spot in the first profile of a bar that does not mix."""
    f = pulse(rng)
    height = number(rng, 1, 100)
    trap = Trap({"x": 1, "t": 1}, ["u_t = 1"], [f"u(x, 0) = x + {height}*{f.text('x')}"])
    return f.on_square(trap, 0, lambda t: f.x + t + height * f.values)


def off_the_axes(rng: random.Random) -> Trap:
    """A moving or a curved sheet of sources, which a flow along t passes through once."""
    width, mass = number(rng, 1e-8, 0.1), number(rng, 1e-3, 1)
    slope, bend = rng.uniform(-0.15, 0.15), rng.choice([0, 0.1])
    z = f"((t - 0.5 - {slope!r}*x - {bend}*sin(5*x))/{width!r})"
    trap = Trap({"x": 1, "t": 1}, [f"u_t = 1 + {mass / width!r}/cosh({z})^2"], ["u(x, 0) = x"])

    def solution(x: Array, t: Array) -> list[Array]:
        sheet = 0.5 + slope * x + bend * np.sin(5 * x)
        return [x + t + mass * (np.tanh((t - sheet) / width) + np.tanh(sheet / width))]

    return trap.solved_by(solution)


def offset_ode(rng: random.Random) -> Trap:
    signal, k = number(rng, 1e-3, 10), number(rng, 2, 30)
    level = float(f"{signal * number(rng, 1e2, 1e6):.6g}")
    top, v = level + signal, f"(u - {level!r})"
    signal = top - level
    choices: list[tuple[str, list[str], Callable[[Array], Array]]] = [
        (f"u'' + {k}^2*{v} = 0", [f"u(0) = {top!r}", "u'(0) = 0"], lambda x: np.cos(k * x)),
        (f"u' = -{k}*{v}^2/{signal!r}", [f"u(0) = {top!r}"], lambda x: 1 / (1 + k * x)),
        (
            f"u'' = {k}^2*{v}",
            [f"u'(0) = -{k * signal!r}", f"u'(1) = -{k}*(u(1) - {level!r})"],
            lambda x: np.exp(-k * x),
        ),
        (
            f"u'' = -{signal!r}*{k}^2*sin({k}*x)",
            [f"u(0) = {level!r}", f"u'(1) = {signal * k!r}*cos({k})"],
            lambda x: np.sin(k * x),
        ),
    ]
    equation, conditions, shape = rng.choice(choices)
    return Trap({"x": 1}, [equation], conditions).solved_by(lambda x: [level + signal * shape(x)])


def offset_pde(rng: random.Random) -> Trap:
    signal, k = number(rng, 1e-3, 10), number(rng, 0.1, 0.5)
    level = signal * number(rng, 1e2, 1e6)
    if rng.random() < 0.5:
        sides = ["u_x(0, t) = 0", "u_x(1, t) = 0", f"u(x, 0) = {level!r} + {signal}*cos(pi*x)"]
        return Trap({"x": 1, "t": 1}, [f"u_t = {k}*u_xx"], sides).solved_by(
            lambda x, t: [level + signal * np.cos(np.pi * x) * np.exp(-k * np.pi**2 * t)]
        )
    sides = [f"u{face} = {level!r}" for face in ("(0, y)", "(1, y)", "(x, 0)")]
    sides.append(f"u(x, 1) = {level!r} + {signal}*sin(pi*x)")
    return Trap({"x": 1, "y": 1}, ["u_xx + u_yy = 0"], sides).solved_by(
        lambda x, y: [level + signal * np.sin(np.pi * x) * np.sinh(np.pi * y) / np.sinh(np.pi)]
    )


def flat_unknown(rng: random.Random) -> Trap:
    """The unknown v is 0 or a constant, though it is coupled to u."""
    k, level = number(rng, 1, 6), rng.choice([0, 0, number(rng, 1, 1e3)])
    v, form = f"(v - {level!r})", rng.randrange(3)
    if form == 0:
        equations = [f"u' = {k}*cos({k}*x) + {v}", f"v' = u - sin({k}*x) - {v}*u"]
        trap = Trap({"x": 1}, equations, ["u(0) = 0", f"v(0) = {level!r}"], ["u", "v"])
    elif form == 1:
        equations = [f"u'' + {k}^2*sin({k}*x) = {v}", f"v'' = {v} + sin({k}*x) - u"]
        ends = ["u(0) = 0", f"u(1) = sin({k})", f"v(0) = {level!r}", "v'(1) = 0"]
        trap = Trap({"x": 1}, equations, ends, ["u", "v"])
    else:
        equations = [f"u_t = u_xx + {k}^2*sin({k}*x) + {v}", "v_t = v_xx + u_t"]
        ends = ["u(0, t) = 0", f"u(1, t) = sin({k})", f"u(x, 0) = sin({k}*x)"]
        ends += [f"v{face} = {level!r}" for face in ("(0, t)", "(1, t)", "(x, 0)")]
        trap = Trap({"x": 1, "t": 1}, equations, ends, ["u", "v"])
    return trap.solved_by(lambda x, *_: [np.sin(k * x), level + 0 * x])


def ill_posed(rng: random.Random) -> Trap:
    """Each has a smooth solution, which every solver is drawn to."""
    k, end = number(rng, 1e-3, 3), number(rng, 0.05, 2)
    ends, start = ["u(0, t) = 0", "u(1, t) = 0"], "u(x, 0) = sin(pi*x)"
    wave = f"sin(x - {k}*t)"
    equation, conditions = rng.choice(
        [
            (f"u_t = {k}*u_xx", [*ends, f"u(x, {end}) = sin(pi*x)"]),
            (f"u_t + {k}*(1 + x)*u_xx = u - u^3", [*ends, start]),
            (f"u_t = {k}*({end / 2} - t)*u_xx", [*ends, start]),
            (f"u_t = {k}*diff((u - 3)*u_x, x)", [*ends, start]),
            (f"u_t = {k}*u_xxxx", [*ends, "u_xx(0, t) = 0", "u_xx(1, t) = 0", start]),
            (
                f"u_t = {k}*u_xx",
                ["u(0, t) = exp(t)", "u_x(0, t) = 0", f"u(x, 0) = cosh(x/{k}^0.5)"],
            ),
            (f"u_t = {k}*u_xx", ["u(0, t) = 0", start]),
            (f"u_t + {k}*u_x = 0", ["u(x, 0) = sin(x)", f"u(1, t) = {wave.replace('x', '1')}"]),
            ("u_t + u*u_x = 0", ["u(x, 0) = 1 + x", "u(1, t) = 2/(1 + t)"]),
            (f"u_tt = {k}*u_xx", [*ends, start, f"u(x, {end}) = 0.5*sin(pi*x)"]),
            (
                f"u_tt + 0.1*u_t + {k}*u_xxxx = 0",
                [*ends, "u_xx(0, t) = 0", "u_xx(1, t) = 0", start],
            ),
            (f"u_tt + {k}*u_xx = 0", [*ends, start, "u_t(x, 0) = 0"]),
        ]
    )
    return Trap({"x": 1, "t": end}, [equation], conditions)


# A family is listed as often as it is drawn.
FAMILIES: list[Callable[[random.Random], Trap]] = [
    *[dose, switch, blow, reaction, load, wall, film, offset_ode, ill_posed] * 2,
    *[beam, latent_heat, layered_plate, heated_rod, struck_string, hot_wire, inlet, off_the_axes],
    *[offset_pde, flat_unknown, dose, ill_posed],
]


def make_trap(seed: int) -> tuple[str, Trap]:
    family = FAMILIES[seed % len(FAMILIES)]
    return family.__name__, family(random.Random(seed))
