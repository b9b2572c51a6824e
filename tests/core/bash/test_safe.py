import pytest

from shortlog_core.bash.safe import cannot_change_files
from shortlog_core.bash.syntax import parse


@pytest.mark.parametrize("command", ["ls |", "cd src &&"])
def test_a_command_that_ends_too_soon_is_not_taken_for_harmless(command):
    assert not cannot_change_files(parse(command))
