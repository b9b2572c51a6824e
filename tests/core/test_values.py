import pytest

from shortlog_core.events import Notice
from shortlog_core.screen.blocks import Note


def test_fields_by_position_and_by_name_make_the_same_value():
    assert Note("a", "error") == Note(level="error", text="a")


@pytest.mark.parametrize(
    "make",
    [
        lambda: Notice("a"),
        lambda: Note("a", "error", "more"),
        lambda: Note("a", text="b"),
        Note,
        lambda: Note("a", x=1),
    ],
)
def test_fields_that_do_not_fit_are_refused(make):
    with pytest.raises(TypeError):
        make()
