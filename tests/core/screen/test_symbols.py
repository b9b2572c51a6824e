import ast
from pathlib import Path

import pytest

from shortlog_core.screen.rows import MARKS
from shortlog_core.screen.symbols import stand_in

TOP = Path(__file__).parents[3]
DRAWING = ("core/shortlog_core/screen", "shell/shortlog/screen", "shell/shortlog/frontends", "shell/shortlog/agent")


def symbols_in(path):
    constants = (node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant))
    return {character for text in constants if isinstance(text, str) for character in text if not character.isascii()}


def test_every_symbol_that_is_drawn_has_a_stand_in():
    drawn = {symbol for folder in DRAWING for path in (TOP / folder).rglob("*.py") for symbol in symbols_in(path)}
    assert "✓" in drawn
    assert [symbol for symbol in drawn if "?" in stand_in(symbol)] == []


def test_the_marks_differ():
    assert len({stand_in(mark) for mark, _ in MARKS.values()}) == len(MARKS)


@pytest.mark.parametrize(("character", "shown"), [("…", "~"), ("é", "?"), ("修", "??"), ("\ud800", "?")])
def test_a_stand_in_takes_as_many_cells_as_its_character(character, shown):
    assert stand_in(character) == shown
