import pytest

from shortlog_core.bash.looking import surely_only_looks
from shortlog_core.bash.programs import script_only_looks
from shortlog_core.bash.syntax import parse


@pytest.mark.parametrize(
    "command",
    [
        "ls -la src",
        "cd a && git log --oneline -5 | head -3; git status",
        "rg -n 'def (a|b)>' src 2>/dev/null || echo none",
        "sed -n '10,40p' a.py",
        'find . -name "*.py" | wc -l',
    ],
)
def test_a_command_that_only_looks(command):
    assert surely_only_looks(command)
    assert script_only_looks(parse(command))  # or else the receipt would call it uncaptured


@pytest.mark.parametrize(
    "command",
    [
        "",
        "cat a > b",
        "ls; rm a",
        "ls\nrm a",
        "ls & rm a",
        'echo "$(rm a)"',
        "echo `rm a`",
        "echo \\'; rm a; echo \\'",
        "echo # '\nrm a\n# '",
        "sed -n 1p a -i",
        "sed -n 1p *",
        "sed -n '1w b' a",
        "find . -delete",
        "find . -de'le'te",
        "rg --pre ./x a",
        "git diff --output=b",
        "git stash",
        "cat a | tee b",
        "ls 2>/dev/null.txt",
    ],
)
def test_a_command_that_may_do_more(command):
    assert not surely_only_looks(command)
