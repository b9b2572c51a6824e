"""ASCII replacements for the screen's symbols, for a locale whose encoding lacks them.

Each replacement is as wide as its symbol, so the layout does not shift.
"""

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
    "›": ">",
    "«": "<",
    "»": ">",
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
    """The replacement for a character that cannot be encoded: from the table, or else a `?` for each terminal cell."""
    is_wide = east_asian_width(character) in ("W", "F")
    unknown = "??" if is_wide else "?"
    return _STAND_INS.get(character, unknown)
