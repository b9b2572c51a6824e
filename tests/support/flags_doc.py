"""Writes the reference in docs/flags.md from the parser.

It does not copy `--help`, whose layout depends on the version of Python and on the terminal's width.
"""

import argparse
import re
from pathlib import Path

from shortlog.flags import parser

PAGE = Path(__file__).parents[2] / "docs/flags.md"
START = "<!-- Generated from here: (cd tests && uv run python -m support.flags_doc) -->\n"
END = "<!-- End of the generated part. -->\n"


def usage_of(flag):
    if not flag.option_strings:
        return f"`{flag.metavar}`"
    names = ", ".join(flag.option_strings)
    if flag.nargs == 0:
        return f"`{names}`"
    value = flag.metavar or "\\|".join(flag.choices)
    forms = {None: value, "?": f"[{value}]", "*": f"[{value} ...]"}
    return f"`{names} {forms[flag.nargs]}`"


def help_of(flag):
    text = flag.help % {"choices": ", ".join(flag.choices or ())}
    return re.sub(r"'([^' ]+\(.*\))'|(?<!\S)(--?[a-z][a-z-]*)", lambda code: f"`{code[1] or code[2]}`", text)


def reference():
    flags = parser()
    lines = ["```", f"usage: {flags.usage}", "", flags.description, "```", ""]
    for group in flags._action_groups:
        shown = [flag for flag in group._group_actions if flag.help != argparse.SUPPRESS]
        if shown:
            lines += [f"## {group.title}", "", "| Flag | Meaning |", "|---|---|"]
            lines += [f"| {usage_of(flag)} | {help_of(flag)} |" for flag in shown]
            lines.append("")
    return "\n".join(lines) + "\n"


def up_to_date(page):
    before, rest = page.split(START)
    _, after = rest.split(END)
    return f"{before}{START}\n{reference()}{END}{after}"


if __name__ == "__main__":
    PAGE.write_text(up_to_date(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
