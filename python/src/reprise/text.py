"""Numbers as words, and a study's names as harmless text in each kind of output."""

import math
import re
import unicodedata
from collections.abc import Sequence

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_RAISE = str.maketrans("0123456789-", _RAISED)
_LOWER = str.maketrans(_RAISED, "0123456789-")


def number(value: float) -> str:
    """Such as 0.25, 340 or 3.4×10⁻⁴. Something unmeasured gives no text."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        text = "∞"
    elif value == 0:
        text = "0"
    else:
        mantissa, _, exponent = f"{abs(value):.1e}".partition("e")
        power = int(exponent)
        text = (
            f"{float(mantissa) * 10**power:,.{max(0, 1 - power)}f}"
            if -2 <= power <= 4
            else f"{mantissa}×10{str(power).translate(_RAISE)}"
        )
    return f"−{text}" if value < 0 else text


def power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_RAISE)}"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b and 12 more"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def brief_tables(setting: str, separator: str = " → ") -> str:
    """A setting with its TOML tables cut short, as in `adam(epochs=100) → lbfgs`."""

    def brief(table: str) -> str:
        entries = dict(re.findall(r'(\w+) = "?([^",]*)', table))
        name = entries.pop("name", "")
        rest = ", ".join(f"{key}={value}" for key, value in entries.items())
        return f"{name}({rest})" if name and rest else name or rest

    return re.sub(
        r"\[?\{ (.*?) \}(?!, \{)\]?",
        lambda tables: separator.join(map(brief, tables[1].split(" }, { "))),
        setting,
    )


def for_plot(text: str, most: int = 48) -> str:
    """Cuts the middle from long text, and keeps matplotlib from reading the rest as mathematics."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    # A legend leaves out a label that starts with an underscore.
    return re.sub("^_", "\N{ZERO WIDTH SPACE}_", text.replace("$", r"\$"))


def for_file(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower())[:80].strip("-")


_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def for_csv(text: str) -> str:
    """A spreadsheet shows a cell as text if it starts with an apostrophe."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_csv(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
            "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)
_LATEX = (
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    # After a row's end, [ and * would be taken as its options; the others form ligatures.
    | {sign: f"{{{sign}}}" for sign in "[]*-`'"}
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "<": "$<$",
        ">": "$>$",
        "×": r"$\times$",
        "−": "$-$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "≈": r"$\approx$",
        "∞": r"$\infty$",
    }
)


def _latex_of(match: re.Match[str]) -> str:
    text = match.group()
    if text[0] in _RAISED:
        return f"$^{{{text.translate(_LOWER)}}}$"
    if text in _LATEX:
        return _LATEX[text]
    if text.isspace() or not text.isprintable():
        return " "
    if text.isascii() or re.fullmatch("[À-ÏÑ-Ýß-ïñ-ýÿ]", text):
        return text
    # pdfLaTeX stops at a character that it does not know; the Unicode engines do not.
    return f"\\ifdefined\\Umathcode {text}\\else U+{ord(text):04X}\\fi{{}}"


def for_latex(text: str) -> str:
    return re.sub(f"[{_RAISED}]+|[^A-Za-z0-9 .,]", _latex_of, text)
