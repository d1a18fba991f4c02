"""A tuned JAX opponent for deep.py.

Derivatives are carried forward by hand, with the highest ones as one component, and all that
depends on the points alone is computed beforehand. It is timed in several layouts, with and without
XLA's library fusions, and the fastest counts.
"""

import time
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise, product
from math import comb

import jax
import jax.numpy as jnp
import numpy as np
import scipy.linalg
import sympy as sp
from deep_cases import Case, Orders, x, y
from jax import Array, lax
from jax.flatten_util import ravel_pytree

jax.config.update("jax_enable_x64", True)
Layers = list[tuple[Array, Array]]
PENALTY, RATE, DAMPING, TIMED_EPOCHS = 10, 1e-3, 1e-3, 4
TOP = "top"
WIDE = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": True}
OPTIONS = (WIDE, WIDE | {"xla_cpu_experimental_ynn_fusion_type": ""})


def unpack(case: Case, weights: np.ndarray, precision: str) -> Layers:
    layers = []
    for inputs, units in pairwise([2, *case.hidden, len(case.equations.exact)]):
        matrix, bias, weights = np.split(weights, [inputs * units, (inputs + 1) * units])
        matrix = matrix.reshape(units, inputs).T
        layers.append((jnp.asarray(matrix, precision), jnp.asarray(bias, precision)))
    return layers


def below(orders: Orders) -> list[Orders]:
    return list(product(range(orders[0] + 1), range(orders[1] + 1)))


def activate(activation: str, z: dict, operator: dict[Orders, int]) -> dict:
    """The jet of f(z), by Leibniz's rule. Components that z lacks are 0."""
    value = jnp.tanh(z[0, 0]) if activation == "tanh" else jnp.sin(z[0, 0])

    @cache
    def derivative(k: int) -> Array:
        if k < 2:
            return value if k == 0 else 1 - value**2 if activation == "tanh" else jnp.cos(z[0, 0])
        if activation == "sin":
            return -derivative(k - 2)
        return -sum(comb(k - 1, j) * derivative(j) * derivative(k - 1 - j) for j in range(k))

    @cache
    def composed(k: int, orders: Orders) -> Array:
        if orders == (0, 0):
            return derivative(k)
        i, j = (orders[0] - 1, orders[1]) if orders[0] else (0, orders[1] - 1)
        return sum(
            comb(i, a) * comb(j, b) * z[orders[0] - a, orders[1] - b] * composed(k + 1, (a, b))
            for a, b in below((i, j))
            if z.get((orders[0] - a, orders[1] - b)) is not None
        )

    jet = {orders: composed(0, orders) for orders in z if orders != TOP}
    if operator:
        jet[TOP] = sum(factor * composed(0, orders) for orders, factor in operator.items())
        if z[TOP] is not None:
            jet[TOP] += derivative(1) * z[TOP]
    return jet


def network(case: Case, stacked: bool, keys: list, layers: Layers, points: Array) -> dict:
    matrix, bias = layers[0]
    first = {(0, 0): points[:, :1] * matrix[0] + points[:, 1:] * matrix[1] + bias}
    z = {key: (first | {(1, 0): matrix[0], (0, 1): matrix[1]}).get(key) for key in keys}
    for matrix, bias in layers[1:]:
        jet = activate(case.activation, z, case.equations.operator if TOP in keys else {})
        parts = [jet[key] for key in keys]
        if stacked and bias.size:
            parts = jnp.split(jnp.concatenate(parts) @ matrix, len(parts))
        else:
            parts = [part @ matrix for part in parts]
        z = dict(zip(keys, parts, strict=True))
        if bias.size:
            z[0, 0] += bias
    return z


def compile_equations(case: Case, grid: np.ndarray) -> tuple[Callable[..., list[Array]], list]:
    """The residuals as polynomials in the jet, and their coefficients at the points."""
    problem = case.equations
    lower = {key for orders in problem.operator for key in below(orders)} - set(problem.operator)
    keys = [*sorted(lower | {(1, 0), (0, 1)}), TOP]
    factor = problem.factor if case.method == "trial" else sp.Integer(1)
    outputs = list(problem.exact)
    symbols = {(name, key): sp.Dummy() for name in outputs for key in [*keys, *problem.operator]}
    leading, *others = problem.operator
    for name in outputs:
        rest = sum(problem.operator[orders] * symbols[name, orders] for orders in others)
        symbols[name, leading] = (symbols[name, TOP] - rest) / problem.operator[leading]

    def in_jet(name: str, orders: Orders) -> sp.Expr:
        i, j = orders
        return sum(
            comb(i, a) * comb(j, b) * sp.diff(factor, x, i - a, y, j - b) * symbols[name, (a, b)]
            for a, b in below(orders)
        )

    carried = list(product(outputs, keys))
    data, polynomials = [], []
    for side in problem.sides:
        formula = sp.sympify(side)
        formula = formula.subs({s: in_jet(*problem.symbol(s.name)) for s in formula.free_symbols})
        terms = sp.Poly(formula, *(symbols[each] for each in carried)).terms()
        polynomials.append([])
        for powers, coefficient in [*terms, ((), -problem.exactly(side))]:
            constant = float(coefficient) if coefficient.is_number else None
            polynomials[-1].append((powers, constant, len(data)))
            if constant is None:
                data.append(sp.lambdify((x, y), coefficient)(*grid.T))

    def residuals(stacked: bool, layers: Layers, points: Array, *columns: Array) -> list[Array]:
        jet = network(case, stacked, keys, layers, points)
        sums = []
        for polynomial in polynomials:
            total = 0
            for powers, constant, column in polynomial:
                term = columns[column] if constant is None else constant
                for power, (name, key) in zip(powers, carried, strict=False):
                    term = term * jet[key][:, outputs.index(name)] ** power if power else term
                total += term
            sums.append(total)
        return sums

    return residuals, [grid, *data]


def compile_conditions(case: Case, grid: np.ndarray, precision: str) -> Callable[[Layers], Array]:
    """E_BC: one mean over the values, and one over the derivatives."""
    problem, groups, taken = case.equations, {}, set()
    for name, *site in problem.conditions if case.method == "penalty" else []:
        unknown, orders = problem.symbol(name)
        target = sp.lambdify((x, y), problem.exactly(name))
        for point in map(tuple, grid):
            on_face = all(at is None or at == own for at, own in zip(site, point, strict=True))
            if on_face and (name, point) not in taken:
                taken.add((name, point))
                row = (point, list(problem.exact).index(unknown), orders, target(*point))
                groups.setdefault(any(orders), []).append(row)

    def loss(layers: Layers) -> Array:
        total = 0
        for rows in groups.values():
            points, outputs, orders, targets = zip(*rows, strict=True)
            keys = sorted({(0, 0), *orders})
            jet = network(case, False, keys, layers, jnp.asarray(points, precision))
            picked = [np.eye(len(problem.exact))[list(outputs)] for _ in keys]
            values = sum(
                jnp.sum(jet[key] * (mask * [[o == key] for o in orders]).astype(precision), 1)
                for key, mask in zip(keys, picked, strict=True)
            )
            total += jnp.mean((values - jnp.asarray(targets, precision)) ** 2)
        return total + jnp.zeros((), precision)

    return loss


def grid_of(case: Case) -> np.ndarray:
    return np.array(list(product(np.linspace(0, 1, case.points), repeat=2)))


def fastest(call: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        jax.block_until_ready(call())
        times.append(time.process_time() - began)
    return min(times)


def adam_epoch(case: Case, precision: str, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Seconds an epoch, and E_DE at the first epochs."""
    grid = grid_of(case)
    residuals, data = compile_equations(case, grid)
    conditions = compile_conditions(case, grid, precision)
    data = [jnp.asarray(column, precision) for column in data]
    start = unpack(case, weights, precision)
    epochs = max(TIMED_EPOCHS, case.epochs // 32)

    def train(stacked: bool, block: int, start: Layers, data: list[Array]) -> Array:
        blocks = [column.reshape(-1, block, *column.shape[1:]) for column in data]
        zeros = jax.tree.map(jnp.zeros_like, start)

        def epoch(state: tuple, step: Array) -> tuple[tuple, Array]:
            layers, first, second = state

            def add(total: tuple, part: list[Array]) -> tuple[tuple, None]:
                def squares(layers: Layers) -> Array:
                    return sum(jnp.sum(r**2) for r in residuals(stacked, layers, *part)) / len(grid)

                return jax.tree.map(jnp.add, total, jax.value_and_grad(squares)(layers)), None

            on_boundary = jax.grad(lambda layers: PENALTY * conditions(layers))(layers)
            (loss, gradient), _ = lax.scan(add, (jnp.zeros((), precision), on_boundary), blocks)
            first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
            second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)

            def move(weight: Array, m: Array, v: Array) -> Array:
                size = jnp.sqrt(v / (1 - 0.999**step)) + 1e-8
                return weight - RATE * m / (1 - 0.9**step) / size

            return (jax.tree.map(move, layers, first, second), first, second), loss

        return lax.scan(epoch, (start, zeros, zeros), jnp.arange(1, epochs + 1, dtype=precision))[1]

    timings = []
    for stacked, block, options in product((False, True), (256, len(grid)), OPTIONS):
        study = jax.jit(partial(train, stacked, block)).lower(start, data).compile(options)
        timings.append(fastest(partial(study, start, data), 2) / epochs)
    return min(timings), np.asarray(study(start, data))[:TIMED_EPOCHS]


def marquardt_step(case: Case, weights: np.ndarray) -> tuple[float, float]:
    """Seconds for a step that is accepted at once, and E_DE after it."""
    grid = grid_of(case)
    residuals, data = compile_equations(case, grid)
    flat, unravel = ravel_pytree(unpack(case, weights, "float64"))

    def at_point(flat: Array, row: list[Array]) -> Array:
        return residuals(False, unravel(flat), *(entry[None] for entry in row))[0][0]

    def linearize(block: int, flat: Array, data: list[Array]) -> tuple[Array, Array]:
        return lax.map(partial(jax.value_and_grad(at_point), flat), data, batch_size=block)

    loss = jax.jit(lambda flat, data: jnp.mean(residuals(False, unravel(flat), *data)[0] ** 2))

    def step(compiled: Callable[..., tuple[Array, Array]]) -> Array:
        values, jacobian = map(np.asarray, compiled(flat, data))
        normal = scipy.linalg.blas.dsyrk(1, jacobian.T)
        normal[np.diag_indices_from(normal)] += DAMPING * normal.diagonal().max()
        factor = scipy.linalg.cho_factor(normal, overwrite_a=True, check_finite=False)
        change = scipy.linalg.cho_solve(factor, values @ jacobian, check_finite=False)
        return loss(flat - change, data)

    timings = []
    for block, options in product((case.points, len(grid)), OPTIONS):
        compiled = jax.jit(partial(linearize, block)).lower(flat, data).compile(options)
        timings.append(fastest(partial(step, compiled), 4))
    return min(timings), float(step(compiled))
