"""A short study of heat in a rod, and a perceptron in NumPy to compare its networks with."""

import numpy as np

import reprise

ROD = {
    "unknowns": ["T"],
    "domain": ["2 <= x <= 5", "0 <= t <= 40"],
    "parameters": {"k": 0.01},
    "equations": ["T_t = k*T_xx"],
    "conditions": ["T(x, 0) = 300 + 20*(x - 2)*(5 - x)", "T(2, t) = 300", "T(5, t) = 300"],
}
POINTS = np.random.default_rng(0).uniform([2, 0], [5, 40], (5000, 2))
FUNCTIONS = {"tanh": np.tanh, "sin": np.sin, "sigmoid": lambda z: 1 / (1 + np.exp(-z))}


def trained(network: dict, out: str = "a.h5", ranks: int = 1, **tables):
    study = {"study": {"seeds": 2, "epochs": 5}, "network": network, "problem": {"rod": ROD}}
    return reprise.run(study | tables, out, ranks, quiet=True)


def perceptron(layers, activations, points):
    for (matrix, biases), name in zip(layers[:-1], activations, strict=True):
        points = FUNCTIONS[name](points @ matrix.T + biases)
    return points @ layers[-1][0].T + layers[-1][1]
