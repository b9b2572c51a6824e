"""Runs `shortlog --demo` on a pty and draws the screen that it ends on as docs/demo.svg.

python -m bench.picture
"""

import time
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

from bench.measuring import temporary_world

COLUMNS = 84
# In pixels:
CELL_WIDTH = 9
ROW_HEIGHT = 21
MARGIN = 20
FONT_SIZE = 15

COLOURS = {"default": "#e6edf3", "red": "#ff7b72", "green": "#56d364", "brown": "#e3b341", "cyan": "#56d4dd"}
DIM = "#8b949e"
DIM_CODE = 2  # in an escape sequence


def demo_screen():
    pyte.graphics.TEXT[DIM_CODE] = "+blink"  # pyte has no "dim", and shortlog never blinks
    with temporary_world() as world, world.repl("--demo", cols=COLUMNS) as screen:
        screen.idle("/commit.")
        time.sleep(1)
        return screen.cells()


def style(cell):
    is_dim = cell.blink and cell.fg == "default"
    colour = DIM if is_dim else COLOURS[cell.fg]
    weight = ' font-weight="bold"' if cell.bold else ""
    return f'fill="{colour}"{weight}'


def text_elements(row, y):
    """One element for each run of cells that look alike."""
    column = 0
    for look, run in groupby(row, style):
        cells = list(run)
        spaced = "".join(cell.data for cell in cells)
        indent = len(spaced) - len(spaced.lstrip())  # renderers drop leading spaces
        text = spaced.strip().replace(" ", "\N{NO-BREAK SPACE}")
        if text:
            yield f'<text x="{MARGIN + (column + indent) * CELL_WIDTH}" y="{y}" {look}>{escape(text)}</text>'
        column += len(cells)


def svg(rows):
    width = COLUMNS * CELL_WIDTH + 2 * MARGIN
    height = len(rows) * ROW_HEIGHT + 2 * MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
    yield f'<rect width="{width}" height="{height}" rx="8" fill="#0d1117"/>'
    yield f'<g font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="{FONT_SIZE}">'
    for number, row in enumerate(rows):
        yield from text_elements(row, y=MARGIN + FONT_SIZE + number * ROW_HEIGHT)
    yield "</g></svg>\n"


if __name__ == "__main__":
    (Path(__file__).parents[2] / "docs/demo.svg").write_text("\n".join(svg(demo_screen())))
