"""Numbers and names as text."""

import numpy as np

from reprise.text import brief_tables, for_latex, number


def test_numbers() -> None:
    numbers = [number(each) for each in (0.25, 338, -3.44e-4, np.inf, np.nan)]
    assert numbers == ["0.25", "340", "−3.4×10⁻⁴", "∞", ""]


def test_latex() -> None:
    assert for_latex(r"\input{a_b}%") == r"\textbackslash{}input\{a\_b\}\%"


def test_settings_are_cut_short() -> None:
    setting = 'a=[{ epochs = 9, name = "adam" }, { name = "lm" }],b={ interior = 5 },c=[1, 2]'
    assert brief_tables(setting) == "a=adam(epochs=9) → lm,b=interior=5,c=[1, 2]"
