"""The interface of src/python/core.cpp."""

import numpy as np
from numpy.typing import NDArray

class Network:
    problem: str
    variables: list[str]
    unknowns: list[str]
    warnings: list[str]
    def __init__(self, path: str, run: int, checksum: int | None) -> None: ...
    def evaluate(
        self,
        points: NDArray[np.float64],
        single: bool,
        formulas: list[str],
        into: NDArray[np.float64],
    ) -> int: ...
    def contains(self, points: NDArray[np.float64], into: NDArray[np.bool_]) -> None: ...
    def layers(self) -> list[tuple[list[float], list[float]]]: ...
    def activations(self) -> list[str]: ...
    def formulas(self) -> list[str]: ...
