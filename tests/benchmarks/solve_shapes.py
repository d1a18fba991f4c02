#!/usr/bin/env python3
"""Checks `reprise solve` on manufactured problems on random shapes. Needs NumPy."""

import numpy as np
from shape_problems import make_case, values
from solve_claims import KnownProblem, main


def make(seed: int) -> KnownProblem:
    family, case = make_case(seed)
    random = np.random.default_rng(0)
    points = {name: random.uniform(*ends, 6000) for name, ends in case.ranges.items()}
    inside = case.shape.contains(points)
    points = {name: column[inside] for name, column in points.items()}
    solution = np.array([values(u, points) for u in case.solution.values()])
    return KnownProblem(family, case.study(), points, solution)


if __name__ == "__main__":
    main(__doc__, make, first=5000, count=100, share=0.9)
