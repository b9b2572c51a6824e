"""Which words of a search are its pattern and which are paths, also with options that need a question."""

import pytest

from shortlog_core.bash import files
from shortlog_core.bash.sweeps import sweeps
from shortlog_core.bash.syntax import parse


@pytest.mark.parametrize(
    ("command", "is_a_path"),
    [
        ("grep .env notes", False),
        ("grep -A 3 -d skip .env notes", False),
        ("ag -g name .env", False),
        ("grep KEY .env", True),
        ("grep -e KEY .env", True),
        ("grep -ieKEY .env", True),
        ("grep --regex=KEY .env", True),
        ("grep -f patterns .env", True),
        ("grep -ifpatterns .env", True),
        ("grep --file=patterns .env", True),
        ("grep -f .env notes", True),
    ],
)
def test_a_searchs_pattern_is_not_taken_for_a_path(command, is_a_path):
    [search] = parse(command).commands
    assert (".env" in files.named(search)) == is_a_path


@pytest.mark.parametrize(
    ("command", "folders"),
    [
        ("grep -rn KEY src", ("src",)),
        ("grep -rT KEY src", ("src",)),
        ("grep -d recurse KEY", (".",)),
        ("grep -r -f patterns src", ("src",)),
        ("grep -r --file patterns", (".",)),
        ("rg -j 2 --max-filesize 1M KEY", (".",)),
        ("rg -E utf8 KEY src", ("src",)),
        ("rg -nE utf8 KEY", (".",)),
        ("grep -r --max-c 3 KEY", ("KEY", ".")),
        ("grep -r --max-c 3 KEY src", ("KEY", "src")),
        ("rg --pcre2 -T js --color never KEY -- src", ("src",)),
        ("ack --type python KEY src", ("src",)),
    ],
)
def test_the_folders_that_a_search_sweeps(command, folders):
    [sweep] = sweeps(parse(command))
    assert sweep.folders == folders
