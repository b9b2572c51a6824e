import pytest

from shortlog_core.errors import ToolError
from shortlog_core.tools.patches import parse
from shortlog_core.tools.patching import patched


def applied(data, *lines):
    [file] = parse("\n".join(["*** Begin Patch", "*** Update File: f", *lines, "*** End Patch"]))
    return patched(data, file.hunks, "f")


@pytest.mark.parametrize(
    ("data", "lines", "result"),
    [
        (b"x\nx\nx\n", ["@@", "-x", "+a", "@@", "-x", "+b"], b"a\nb\nx\n"),
        (b"x\nx\n", ["-x", "+a", "*** End of File"], b"x\na\n"),
        (b"def a():\n  x\ndef b():\n  x\n", ["@@ def b", "-  x", "+  y"], b"def a():\n  x\ndef b():\n  y\n"),
        (b"def a():\n  x\n  z\n", ["@@ def a():", "-  x", "@@ def a():", "-  z"], b"def a():\n"),
        (b"x \nx\n", ["-x", "+a"], b"x \na\n"),
        (b"x \ny\n", ["-x", "+a"], b"a\ny\n"),
        (b"\n\nrare\n\n", [" ", "-rare", "+a"], b"\n\na\n\n"),
        (b"a\r\nb", ["+c"], b"a\r\nb\r\nc"),
    ],
)
def test_where_a_hunk_goes(data, lines, result):
    assert applied(data, *lines) == result


@pytest.mark.parametrize(
    ("data", "lines", "message"),
    [
        (b"x\nx\n", ["-x", "+a"], "fits f at lines 1, 2"),
        (b"a\nb\n", ["@@", "-b", "@@", "-a"], "They come earlier"),
        (b"a\n", ["@@ def b", "-a"], "given after @@, is not in f"),
        (b"a\xff\n", ["-a\ufffd", "+b\ufffd"], "not UTF-8"),
        (b"a\xff \xef\xbf\xbd\n", ["-a\ufffd \ufffd", "+b\ufffd \ufffd"], "not UTF-8"),
    ],
)
def test_a_hunk_that_does_not_fit_says_why(data, lines, message):
    with pytest.raises(ToolError, match=message):
        applied(data, *lines)
