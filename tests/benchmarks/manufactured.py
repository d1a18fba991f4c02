"""Seeded problems whose solutions are known, because sources and data are made from them.

SymPy does the calculus, so nothing here relies on the program under test. Every family has one
solution: nonlinear terms are monotone, or the problem is one of initial values.
"""

import json
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import sympy as sp

X, Y, Z, T = sp.symbols("x y z t", real=True)
Range = tuple[float, float]
ENDS = ("value", "flux", "robin")


def text(formula: sp.Expr) -> str:
    return re.sub(r"\bE\b", "exp(1)", sp.sstr(formula))


@dataclass
class Case:
    """A problem under construction. Its unknowns are u, v, w."""

    rng: random.Random
    domain: dict[sp.Symbol, Range] = field(default_factory=dict)
    solution: dict[str, sp.Expr] = field(default_factory=dict)
    fields: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    equations: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    def number(self, low: float, high: float) -> sp.Rational:
        return sp.Rational(f"{self.rng.uniform(low, high):.3g}")

    def axis(self, variable: sp.Symbol, shortest: float = 0.7, longest: float = 2.5) -> None:
        low = self.rng.choice([0, 0, self.number(-1, 1)])
        self.domain[variable] = (low, low + self.number(shortest, longest))

    def unit(self, variable: sp.Symbol) -> sp.Expr:
        low, high = self.domain[variable]
        return (variable - low) / (high - low)

    def profile(self, variable: sp.Symbol, wavenumber: float) -> sp.Expr:
        s, n = self.unit(variable), self.number
        return self.rng.choice(
            [
                sp.sin(n(wavenumber / 2, wavenumber) * s + n(0, 3)),
                sp.sin(n(1, wavenumber / 2 + 1) * s**2 + n(0, 3)),
                sp.exp(-n(0.5, wavenumber) * (s - n(0, 1)) ** 2),
                sp.cos(n(1, wavenumber) * s) + n(-1, 1) * s,
                sp.exp(n(-2, 1) * s),
                1 / (1 + n(0.1, wavenumber / 2) * s**2),
                sp.log(n(1.5, 3) + s),
                sp.tanh(n(0.5, wavenumber / 2) * (s - n(0.2, 0.8))) + n(0, 1),
                1 + n(-2, 2) * s + n(-1, 1) * s**3,
            ]
        )

    def smooth(self, wavenumber: float, periodic: sp.Symbol | None = None) -> sp.Expr:
        """A product of profiles, and a wave that runs across the axes."""
        product, phase = sp.Integer(1), self.number(0, 3)
        for variable in self.domain:
            if variable == periodic:
                angle = 2 * sp.pi * self.unit(variable)
                product *= sp.exp(self.number(0.2, 1) * sp.sin(angle + self.number(0, 3)))
                phase += angle
            else:
                product *= self.profile(variable, wavenumber)
                phase += self.number(-wavenumber / 2, wavenumber / 2) * self.unit(variable)
        return product + self.number(0.1, 0.6) * sp.sin(phase)

    def positive(self) -> sp.Expr:
        """A coefficient, constant or not."""
        variable = self.rng.choice(list(self.domain))
        return self.number(0.5, 2) * self.rng.choice(
            [1, 1 + self.unit(variable) ** 2, 2 + sp.sin(variable)]
        )

    def d(
        self, unknown: str, *by: sp.Symbol, at: tuple[sp.Symbol, float] | None = None
    ) -> sp.Symbol:
        """A symbol for a derivative of an unknown, perhaps on a face."""
        name = unknown + ("_" + "".join(map(str, by)) if by else "")
        value = sp.diff(self.solution[unknown], *by) if by else self.solution[unknown]
        if at:
            name += (
                "("
                + ", ".join(repr(float(at[1])) if v == at[0] else str(v) for v in self.domain)
                + ")"
            )
            value = value.subs(*at)
        self.fields[sp.Symbol(name)] = value
        return sp.Symbol(name)

    def statement(self, left: sp.Expr) -> str:
        right = left.xreplace(self.fields)
        return f"{text(left)} = {text(right.evalf(17) if right.is_number else right)}"

    def equation(self, left: sp.Expr) -> None:
        self.equations.append(self.statement(left))

    def condition(self, left: sp.Expr) -> None:
        self.conditions.append(self.statement(left))

    def start(
        self, unknown: str, variable: sp.Symbol, order: int, where: float | None = None
    ) -> None:
        face = (variable, self.domain[variable][0] if where is None else where)
        for k in range(order):
            self.condition(self.d(unknown, *[variable] * k, at=face))

    def ends(self, unknown: str, variable: sp.Symbol, kinds: Sequence[str] = ENDS) -> None:
        for outward, end in zip((-1, 1), self.domain[variable], strict=True):
            value, slope = (
                self.d(unknown, at=(variable, end)),
                self.d(unknown, variable, at=(variable, end)),
            )
            transfer = self.number(0.3, 4)
            left = {
                "value": value,
                "flux": slope,
                "robin": outward * slope + transfer * value,
                "varying": outward * slope + self.positive().subs(variable, end) * value,
                "radiating": outward * slope + value + transfer * value**3,
            }
            self.condition(left[self.rng.choice(kinds)])

    def periodic(self, unknown: str, variable: sp.Symbol) -> None:
        for by in ((), (variable,)):
            low, high = (self.d(unknown, *by, at=(variable, end)) for end in self.domain[variable])
            self.conditions.append(f"{low} = {high}")

    def reaction(self, unknown: str) -> sp.Expr:
        """A term that rises with the unknown, nonlinear half the time."""
        u = self.d(unknown)
        return self.positive() * u + self.number(0.3, 3) * self.rng.choice(
            [0, 0, 0, u**3, sp.exp(u), sp.sinh(u)]
        )

    def laplacian(self, unknown: str, variables: Sequence[sp.Symbol]) -> sp.Expr:
        return sum(self.d(unknown, v, v) for v in variables)

    def study(self) -> str:
        """The study file, without the solution."""
        keys = {
            "unknowns": list(self.solution),
            "domain": [
                f"{float(low)!r} <= {v} <= {float(high)!r}"
                for v, (low, high) in self.domain.items()
            ],
            "equations": self.equations,
            "conditions": self.conditions,
        }
        return "[problem.p]\n" + "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in keys.items()
        )


def first_order(c: Case) -> None:
    c.axis(T, 1, 30)
    c.solution["u"] = c.smooth(25)
    c.equation(c.d("u", T) + c.rng.choice([1, 1, 200]) * c.reaction("u"))
    c.start("u", T, 1)


def two_point(c: Case) -> None:
    c.axis(X)
    c.solution["u"] = c.smooth(20)
    c.equation(-c.positive() * c.d("u", X, X) + c.number(-2, 2) * c.d("u", X) + c.reaction("u"))
    c.ends("u", X, (*ENDS, "radiating"))


def wide_range(c: Case) -> None:
    c.domain[X] = (c.number(0.005, 0.2), c.number(5, 100))
    c.solution["u"] = sp.Integer(10) ** c.rng.randint(-6, 6) * (
        X ** c.number(-1.5, -0.3) + sp.log(X) + sp.sqrt(X)
    )
    c.equation(
        X**2 * c.d("u", X, X) + c.number(0, 2) * X * c.d("u", X) - c.number(0.5, 4) * c.d("u")
    )
    c.ends("u", X, ("value",))


def layer(c: Case) -> None:
    c.axis(X)
    thickness, s = sp.Rational(1, round(10 ** c.rng.uniform(1.3, 3))), c.unit(X)
    c.solution["u"] = c.smooth(4) + c.rng.choice(
        [sp.exp(-s / thickness), sp.tanh((s - c.number(0.3, 0.7)) / thickness / 4)]
    )
    c.equation(-thickness * c.d("u", X, X) - c.rng.choice([0, 1]) * c.d("u", X) + c.reaction("u"))
    c.ends("u", X, ("value",))


def many_periods(c: Case) -> None:
    c.axis(X, 2, 10)
    k = c.number(5, 40)
    c.solution["u"] = sp.sin(k * X + c.number(0, 3)) + c.smooth(4) / 5
    c.equation(c.d("u", X, X) + k**2 * c.d("u"))
    if c.rng.random() < 0.5:
        c.ends("u", X)
    else:
        c.start("u", X, 2, c.rng.choice([None, sum(c.domain[X]) / 2]))


def beam(c: Case) -> None:
    c.axis(X)
    c.solution["u"] = c.smooth(10) / c.rng.choice([1, 10**4])
    c.equation(c.positive() * c.d("u", X, X, X, X) + c.reaction("u"))
    for end in c.domain[X]:
        for order in c.rng.choice([(0, 1), (0, 2), (2, 3)]):
            c.condition(c.d("u", *[X] * order, at=(X, end)))


def ring(c: Case) -> None:
    c.axis(X, 1, 7)
    c.solution["u"] = c.smooth(6, periodic=X)
    c.equation(-c.d("u", X, X) + c.number(-1, 1) * c.d("u", X) + c.reaction("u"))
    c.periodic("u", X)


def sphere(c: Case) -> None:
    c.domain[X] = (0, c.number(1, 6))
    c.solution["u"] = (1 + c.number(0.2, 2) * X**2) ** c.number(-1, -0.3) + sp.cos(
        c.number(0.5, 3) * X
    ) / 4
    c.equation(
        c.d("u", X, X)
        + c.rng.choice([1, 2]) * c.d("u", X) / X
        + c.d("u") ** c.rng.choice([1, 3, 5])
    )
    c.start("u", X, 2)


def ode_system(c: Case) -> None:
    c.axis(T, 2, 40)
    c.solution.update({name: c.smooth(20) for name in "uvw"})
    u, v, w = map(c.d, "uvw")
    c.equation(c.d("u", T) + c.number(0.1, 1) * u - v * w)
    c.equation(c.d("v", T) + c.number(0.5, 1) * v + u * w)
    c.equation(c.d("w", T) + c.reaction("w") + sp.sin(u) / 4)
    for name in "uvw":
        c.start(name, T, 1)


def elliptic(c: Case, space: Sequence[sp.Symbol], wavenumber: float) -> None:
    for variable in space:
        c.axis(variable)
    c.solution["u"] = c.smooth(wavenumber)
    mixed = c.rng.choice([0, c.number(-0.8, 0.8)])
    principal = c.positive() * (c.laplacian("u", space) + mixed * c.d("u", X, Y))
    c.equation(-principal + c.number(-2, 2) * c.d("u", X) + c.reaction("u"))
    for variable in space:
        c.ends("u", variable, (*ENDS, "value", "varying") if len(space) == 2 else (*ENDS, "value"))


def evolution(c: Case, space: Sequence[sp.Symbol], wavenumber: float, order: int) -> None:
    for variable in (*space, T):
        c.axis(variable)
    wraps = len(space) < 3 and c.rng.random() < 0.25
    c.solution["u"] = c.smooth(wavenumber, periodic=X if wraps else None)
    lower = c.rng.choice(
        [0, c.reaction("u"), c.d("u") * c.d("u", X) if order == 1 else sp.sin(c.d("u"))]
    )
    c.equation(c.d("u", *[T] * order) - c.number(0.05, 1.5) * c.laplacian("u", space) + lower)
    for variable in space:
        if wraps and variable == X:
            c.periodic("u", X)
        else:
            c.ends("u", variable)
    c.start("u", T, order)


def plate(c: Case) -> None:
    c.axis(X)
    c.axis(Y)
    c.solution["u"] = c.smooth(7)
    c.equation(c.d("u", X, X, X, X) + 2 * c.d("u", X, X, Y, Y) + c.d("u", Y, Y, Y, Y))
    for variable, ends in c.domain.items():
        for end in ends:
            for order in (0, c.rng.choice([1, 2])):
                c.condition(c.d("u", *[variable] * order, at=(variable, end)))


def pde_system(c: Case) -> None:
    c.axis(X)
    c.axis(T)
    c.solution.update({name: c.smooth(7) for name in "uv"})
    c.equation(c.d("u", T) - c.number(0.1, 1) * c.d("u", X, X) + c.d("u") * c.d("v"))
    c.equation(c.d("v", T) - c.number(0.1, 1) * c.d("v", X, X) - c.d("u") ** 2 + c.d("v"))
    for name in "uv":
        c.ends(name, X)
        c.start(name, T, 1)


FAMILIES: dict[str, Callable[[Case], None]] = {
    **{
        f.__name__: f
        for f in (first_order, two_point, wide_range, layer, many_periods, beam, ring, sphere)
    },
    **{f.__name__: f for f in (ode_system, plate, pde_system)},
    "elliptic_2": lambda c: elliptic(c, (X, Y), 16),
    "parabolic_2": lambda c: evolution(c, (X,), 16, 1),
    "wave_2": lambda c: evolution(c, (X,), 16, 2),
    "elliptic_3": lambda c: elliptic(c, (X, Y, Z), 7),
    "parabolic_3": lambda c: evolution(c, (X, Y), 7, 1),
    "wave_3": lambda c: evolution(c, (X, Y), 7, 2),
    "parabolic_4": lambda c: evolution(c, (X, Y, Z), 4.5, 1),
}


def make_case(seed: int) -> tuple[str, Case]:
    """Consecutive seeds go through the families in turn."""
    family = list(FAMILIES)[seed % len(FAMILIES)]
    case = Case(random.Random(seed))
    FAMILIES[family](case)
    return family, case
