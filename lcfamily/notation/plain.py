"""A line of our own LaTeX as text for a terminal."""

import re
import unicodedata

_SIGNS = {
    "sum": "Σ",
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "in": "∈",
    "forall": "∀",
    "top": "ᵀ",
    "infty": "∞",
    "cdot": "·",
    "circ": "∘",
    "pm": "±",
    "succeq": "⪰",
    "sqrt": "√",
    "quad": " ",
    "varepsilon": "ε",
    "lambda": "λ",
    "Lambda": "Λ",
}
_ESCAPED = {
    "\\\\": "",
    " & ": " ",
    "operatorname*": "mathrm",
    r"\|": "‖",
    r"\,": " ",
    "\\ ": " ",
    r"\{": "⦃",
    r"\}": "⦄",
    r"\_": "＿",
}
_RESTORED = str.maketrans("⦃⦄＿", "{}_")
_ACCENTS = {"tilde": "\u0303", "bar": "\u0304", "hat": "\u0302"}
_RAISED = {"^ᵀ ": "ᵀ", "^ᵀ": "ᵀ", "^(-1)": "⁻¹", "^2": "²"}
# A group in braces that holds no other, with the command or sign that it belongs to.
_INNERMOST = r"(\\[a-z]+|[_^])?\{([^{}]*)\}"
_OVER = "\\over"


def plain(tex: str) -> str:
    r"""With Unicode's signs, and brackets for braces.

    >>> plain(r"-\frac{1}{2 C} \sum_{i} \alpha_i^2 \le \|w\|^2")
    '-1/(2 C) Σ_i α_i² ≤ ‖w‖²'
    """
    tex = tex.removeprefix("& ")
    for escaped, sign in _ESCAPED.items():
        tex = tex.replace(escaped, sign)
    tex = re.sub(r"\\(tilde|bar|hat) (\w)", lambda m: m[2] + _ACCENTS[m[1]], tex)
    tex = re.sub(r"\\([a-zA-Z]+)", _sign, re.sub(r"\\[bB]ig[lr]?(?![a-z])", "", tex))
    while (simpler := re.sub(_INNERMOST, _group, tex, count=1)) != tex:
        tex = simpler
    for power, sign in _RAISED.items():
        tex = tex.replace(power, sign)
    return " ".join(tex.replace("\\", "").translate(_RESTORED).split())


def _sign(command: re.Match) -> str:
    name = command[1]
    if name in _SIGNS:
        return _SIGNS[name]
    try:
        return unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}")
    except KeyError:
        return command[0]


def _group(match: re.Match) -> str:
    """A numerator hands its denominator the command that finishes the fraction."""
    before, inside = match.groups()
    if before == r"\frac":
        return f"{_bracketed(inside)}/{_OVER}"
    if before in ("_", "^", _OVER):
        return before.removeprefix(_OVER) + _bracketed(inside)
    return inside


def _bracketed(text: str) -> str:
    return text if re.fullmatch(r"[\w＿]+", text) else f"({text})"
