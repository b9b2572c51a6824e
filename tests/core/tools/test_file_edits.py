import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.errors import ToolError
from shortlog_core.tools.file_edits import apply_edit, as_text, encoded_like

AROUND = st.lists(
    st.sampled_from([b"a", b" ", b"\n", b"\r\n", b"\r", b"\xe9", b"\xef\xbb\xbf", "é".encode(), b"\xe2\x82"])
).map(b"".join)


@given(AROUND, AROUND, st.text("xyé\\$1"))
def test_an_edit_changes_no_byte_outside_its_match(before, after, new):
    data = before + b"<OLD>" + after
    assert apply_edit(data, "<OLD>", new, False, "f") == before + new.encode() + after
    # The same with all the file as context, as the model read it.
    assert apply_edit(data, as_text(data), as_text(data).replace("OLD", new), False, "f") == data.replace(
        b"OLD", new.encode()
    )


@pytest.mark.parametrize(
    ("data", "old", "new", "result"),
    [
        (b"a\r\nb\r\nc", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\r\nb\r\n", "a\r\nb", "c\r\nd", b"c\r\nd\r\n"),
        (b"1 caf\xe9 1", "1 caf\ufffd 1", "2 caf\ufffd 2", b"2 caf\xe9 2"),
    ],
)
def test_new_lines_follow_the_file(data, old, new, result):
    assert apply_edit(data, old, new, False, "f") == result


@pytest.mark.parametrize(
    ("data", "old", "message"),
    [
        (b"x\ny\nx\n", "x", r"occurs 2 times in f \(lines 1, 3\)"),
        (b"aaa", "aa", "occurs 2 times"),
        (b"\tcall(a)", "    call(a)", "white space"),
        (b"x", "", "is empty"),
        ("x".encode("utf-16"), "x", "UTF-16"),
    ],
)
def test_a_bad_edit_says_what_to_do(data, old, message):
    with pytest.raises(ToolError, match=message):
        apply_edit(data, old, "new", False, "f")


def test_replace_all_and_overwriting():
    assert apply_edit(b"x x", "x", "y", True, "f") == b"y y"
    assert encoded_like(b"\xef\xbb\xbfa\r\n", "b\nc\n") == b"\xef\xbb\xbfb\r\nc\r\n"
