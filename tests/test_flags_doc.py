import re

from shortlog.flags import parser
from support import flags_doc

PAGE = flags_doc.PAGE.read_text(encoding="utf-8")


def test_the_reference_of_flags_is_up_to_date():
    assert flags_doc.up_to_date(PAGE) == PAGE, "Run: (cd tests && uv run python -m support.flags_doc)"


def test_the_reference_has_every_flag_of_the_help(monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    monkeypatch.setenv("PYTHON_COLORS", "0")
    flag = r"(?<![\w-])--[a-z][a-z-]+"
    in_help = set(re.findall(flag, parser().format_help()))
    assert "--resume" in in_help
    assert set(re.findall(flag, flags_doc.reference())) == in_help
