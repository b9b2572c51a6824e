import pytest

from support.repos import repo_of


@pytest.fixture
def repo(world):
    """A repository whose one commit has the file `a`, with the lines 1 to 9."""
    with repo_of(world) as repo:
        repo.sh("git init -qb main; seq 9 > a; git add a; git commit -qm Start")
        yield repo
