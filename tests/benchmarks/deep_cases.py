"""Manufactured problems on the unit square, for deep.py."""

from dataclasses import dataclass, field

import sympy as sp

x, y = sp.symbols("x y")
Orders = tuple[int, int]


@dataclass(frozen=True)
class Equations:
    exact: dict[str, sp.Expr]
    sides: list[str]  # left sides; the right ones follow from the solution
    conditions: list[tuple[str, float | None, float | None]]  # a derivative, held at x and y

    # What the peer carries as one component, besides the slopes and all that lies below it.
    operator: dict[Orders, int]

    # The trial solution is this times the network.
    factor: sp.Expr | None = None

    def symbol(self, name: str) -> tuple[str, Orders]:
        unknown, _, axes = name.partition("_")
        return unknown, (axes.count("x"), axes.count("y"))

    def exactly(self, side: str) -> sp.Expr:
        formula = sp.sympify(side)
        values = {}
        for each in formula.free_symbols:
            unknown, (i, j) = self.symbol(each.name)
            values[each] = sp.diff(self.exact[unknown], x, i, y, j)
        return formula.subs(values)


@dataclass(frozen=True)
class Case:
    equations: Equations
    method: str
    hidden: list[int]
    points: int
    epochs: int
    activation: str = "tanh"
    optimizer: dict[str, object] = field(default_factory=lambda: {"name": "adam"})

    def study(self, precision: str) -> str:
        problem = self.equations
        conditions = []
        for name, *site in problem.conditions:
            held = {axis: at for axis, at in zip((x, y), site, strict=True) if at is not None}
            place = ", ".join(str(held.get(axis, axis)) for axis in (x, y))
            conditions.append(f"{name}({place}) = {problem.exactly(name).subs(held)}")
        optimizer = ", ".join(f"{key} = {value!r}" for key, value in self.optimizer.items())
        return f"""
study = {{ methods = ["{self.method}"], seeds = 1 }}
optimizer = {{ {optimizer} }}
error.points = "training"
[network]
hidden = {self.hidden}
activation = "{self.activation}"
precision = "{precision}"
scale = "none"
[problem.p]
unknowns = {list(problem.exact)}
domain = ["0 <= x <= 1", "0 <= y <= 1"]
equations = {[f"{side} = {problem.exactly(side)}" for side in problem.sides]}
conditions = {conditions}
exact = {[str(value) for value in problem.exact.values()]}
points = {self.points}
""".replace("**", "^")


def on_all_sides(name: str) -> list[tuple[str, float | None, float | None]]:
    return [(name, 0, None), (name, 1, None), (name, None, 0), (name, None, 1)]


BUMP = sp.sin(sp.pi * x) * sp.sin(sp.pi * y)
LAPLACIAN = {(2, 0): 1, (0, 2): 1}
REACTION = Equations(
    {"u": BUMP}, ["u_xx + u_yy - u**3"], on_all_sides("u"), LAPLACIAN, x * (x - 1) * y * (y - 1)
)
BURGERS = Equations(
    {"u": sp.sin(sp.pi * x) * y},
    ["u_y + u*u_x - u_xx/10"],
    on_all_sides("u")[:3],
    {(2, 0): 1},
    x * (x - 1) * y,
)
KDV = Equations(
    {"u": sp.sin(3 * x - y)},
    ["u_y + u*u_x + u_xxx/100"],
    [*on_all_sides("u")[:3], ("u_x", 1, None)],
    {(3, 0): 1},
)
PLATE = Equations(
    {"u": BUMP**2},
    ["u_xxxx + 2*u_xxyy + u_yyyy"],
    [*on_all_sides("u"), *on_all_sides("u_x")[:2], *on_all_sides("u_y")[2:]],
    {(4, 0): 1, (2, 2): 2, (0, 4): 1},
)
FLOW = Equations(
    {"u": sp.sin(x) * sp.cos(y), "v": -sp.cos(x) * sp.sin(y), "p": sp.cos(2 * x) + sp.cos(2 * y)},
    [
        "u*u_x + v*u_y + p_x - (u_xx + u_yy)/40",
        "u*v_x + v*v_y + p_y - (v_xx + v_yy)/40",
        "u_x + v_y",
    ],
    [*on_all_sides("u"), *on_all_sides("v"), ("p", 0, 0)],
    LAPLACIAN,
)

CASES = {
    "width-17": Case(REACTION, "trial", [17] * 5, 48, 800),
    "width-40": Case(BURGERS, "trial", [40] * 4, 48, 400),
    "width-256": Case(REACTION, "trial", [256] * 3, 32, 30),
    "penalty": Case(BURGERS, "penalty", [30] * 4, 48, 500),
    "sin": Case(REACTION, "trial", [32] * 4, 48, 400, "sin"),
    "kdv": Case(KDV, "penalty", [30] * 5, 48, 400),
    "plate": Case(PLATE, "penalty", [30] * 3, 32, 400),
    "navier-stokes": Case(FLOW, "penalty", [50] * 4, 48, 200),
}

# 1,008 weights and 3,969 points.
LM_CASE = Case(BURGERS, "trial", [21] * 3, 63, 20, optimizer={"name": "lm"})
