import pytest

from shortlog_core.attached.originals import found_by_edit

EDIT = {"originalFile": "a\nmine\n", "oldString": "a", "newString": "b"}


@pytest.mark.parametrize(
    ("response", "kept", "edited", "found"),
    [
        (EDIT, b"a\n", b"b\nmine\n", b"a\nmine\n"),
        (EDIT, b"\xef\xbb\xbfa\r\n", b"\xef\xbb\xbfb\r\nmine\r\n", b"\xef\xbb\xbfa\r\nmine\r\n"),
        (EDIT, b"a\r\nmine\n", b"b\nmine\n", b"a\r\nmine\n"),  # the edit evened out the line ends
        (EDIT, b"a\nmine\nmore\n", b"b\nmine\nmore\n", b"a\nmine\nmore\n"),  # the response was cut short
        (EDIT, b"a\xff", b"b\xff", b"a\xff"),
        (EDIT | {"originalFile": None}, b"a", b"b", b"a"),
        ({"originalFile": "other"}, b"a", b"b", b"a"),
    ],
)
def test_the_responses_text_is_taken_only_if_it_explains_the_edit(response, kept, edited, found):
    assert found_by_edit(response, kept, edited) == found
