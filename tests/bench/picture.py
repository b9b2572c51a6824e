"""Runs `shortlog --demo` on a pty and draws the screen that it ends on as docs/demo.svg.

python -m bench.picture
"""

import tempfile
import time
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

from support.world import World

COLUMNS, CELL, ROW, MARGIN = 84, 9, 21, 20
COLOURS = {"default": "#e6edf3", "red": "#ff7b72", "green": "#56d364", "brown": "#e3b341", "cyan": "#56d4dd"}
DIM = "#8b949e"


def demo_screen():
    pyte.graphics.TEXT[2] = "+blink"  # pyte has no "dim", and shortlog never blinks
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        with world.provider, world.repl("--demo", cols=COLUMNS) as screen:
            screen.idle("/undo.")
            time.sleep(1)
            return screen.cells()


def style(cell):
    colour = DIM if cell.blink and cell.fg == "default" else COLOURS[cell.fg]
    return f'fill="{colour}"' + ' font-weight="bold"' * cell.bold


def svg(rows):
    width, height = COLUMNS * CELL + 2 * MARGIN, len(rows) * ROW + 2 * MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
    yield f'<rect width="{width}" height="{height}" rx="8" fill="#0d1117"/>'
    yield '<g font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="15">'
    for y, row in enumerate(rows):
        for look, run in groupby(enumerate(row), lambda at: style(at[1])):
            places, cells = zip(*run, strict=True)
            spaced = "".join(cell.data for cell in cells)
            x = MARGIN + (places[0] + len(spaced) - len(spaced.lstrip())) * CELL  # renderers drop leading spaces
            if text := spaced.strip().replace(" ", "\N{NO-BREAK SPACE}"):
                yield f'<text x="{x}" y="{MARGIN + 15 + y * ROW}" {look}>{escape(text)}</text>'
    yield "</g></svg>\n"


if __name__ == "__main__":
    (Path(__file__).parents[2] / "docs/demo.svg").write_text("\n".join(svg(demo_screen())))
