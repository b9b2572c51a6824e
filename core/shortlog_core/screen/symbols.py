"""ASCII stand-ins for our symbols, for a locale that lacks them. Each takes the same cells, so layouts hold."""

from unicodedata import east_asian_width

_STAND_INS = {
    # A batch's marks
    "✓": "+",
    "✗": "x",
    "⊘": "/",
    "■": "!",
    "○": "o",
    # The checklist
    "☐": "o",
    "▸": ">",
    "☑": "+",
    # Rules and boxes
    "─": "-",
    "│": "|",
    "╭": ".",
    "╮": ".",
    "╰": "'",
    "╯": "'",
    # Bullets, pointers and punctuation
    "●": "*",
    "•": "*",
    "∴": ":",
    "❯": ">",
    "→": ">",
    "↑": "^",
    "↓": "v",
    "⏎": ";",
    "×": "x",
    "·": "-",
    "…": "~",
    # The spinner
    **dict(zip("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", r"||//---\\|", strict=True)),
}


def stand_in(character: str) -> str:
    """What is shown for a character that cannot be encoded. One that is not ours is a `?` for each cell."""
    is_wide = east_asian_width(character) in ("W", "F")
    unknown = "??" if is_wide else "?"
    return _STAND_INS.get(character, unknown)
