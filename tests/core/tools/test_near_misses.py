import pytest

from shortlog_core.tools.near_misses import hint

LONG = "x" * 500


@pytest.mark.parametrize(
    ("text", "old", "quoted"),
    [
        ("a\n\tcall(a)\n", "    call(a)", r'line 1 is "    call(a)", where line 2 of the file is "\tcall(a)"'),
        ("if a:  \n  b\n", "a:\n  b", 'line 1 of the file is "if a:  "'),
        ("if a:\n    b = 1\n", "a:\n  b", 'Its line 2 is "  b", where line 2 of the file is "    b = 1"'),
        ("a\n\nb\n", "a\nb\n", 'Its line 2 is "b", where line 2 of the file is ""'),
        ("z\na\n\tb\n", "\na\n  b", r'Its line 3 is "  b", where line 3 of the file is "\tb"'),
        ("é\u00a0b\n", "é b", r'of the file is "é\u00a0b"'),
        ("a\nb", "a\nb\n", "The file ends with line 2, which has no line break after it."),
        (f"{LONG}\ty", f"{LONG} y", r'xxx\ty"'),
        ("a\n", "\t\t", "Read the file again"),
        ("a\n  total = price * 2\n", "total = price * 3", "line 2 of the file, `  total = price * 2`"),
        ("def f():\n    return 2\n", "def f():\n    return 1\n", "line 2 of the file is `    return 2`"),
        ("z\ndef f():\n    return 2\n", "\ndef f():\n    return 1", "line 3 of the file is `    return 2`"),
        (f"a\n{LONG}1\n", f"a\n{LONG}2\n", "xxx1`"),
        ("a\n", "nothing like it", "Read the file again"),
        ("a\nb\n", "1\ta\n2\tb", "line numbers"),
    ],
)
def test_a_near_miss_quotes_the_real_line(text, old, quoted):
    assert quoted in hint(text, old)
