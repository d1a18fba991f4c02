#!/usr/bin/env python3
"""Checks `reprise solve` on manufactured problems on boxes. Needs NumPy and SymPy."""

import numpy as np
import sympy as sp
from manufactured import make_case
from solve_claims import KnownProblem, main


def make(seed: int) -> KnownProblem:
    family, case = make_case(seed)
    low, high = np.array(list(case.domain.values()), dtype=float).T
    columns = np.random.default_rng(0).uniform(low, high, (2000, len(low))).T
    solution = [sp.lambdify(list(case.domain), u)(*columns) for u in case.solution.values()]
    points = dict(zip(map(str, case.domain), columns))
    return KnownProblem(family, case.study(), points, np.array(solution))


if __name__ == "__main__":
    main(__doc__, make, first=91000, count=216, share=0.95)
