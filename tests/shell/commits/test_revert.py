"""Taking back some batches alone."""

import shutil

import pytest

from shortlog import UserError
from shortlog_core.permissions.questions import Answer


def lines(repo):
    return (repo.root / "a").read_text().split()


def test_later_work_and_the_users_edits_stay_and_an_undo_takes_it_back(repo):
    repo.ask("go", "sed -i s/3/wrong/ a; mkdir new; touch new/file; chmod +x a", "sed -i s/4/later/ a")
    repo.sh("sed -i s/1/mine/ a")
    before = repo.state()
    repo.revert("1")
    assert lines(repo)[:4] == ["mine", "2", "3", "later"]
    assert [(path.name, path.stat().st_mode & 0o100) for path in repo.root.glob("[!.]*")] == [("a", 0)]
    log = [(line.title, line.undone) for request in repo.verbs.log() for line in request.batches]
    assert [undone for _, undone in log] == ["undone", "", ""]
    assert log[-1][0] == "Reverted #1"
    repo.undo()
    assert repo.state() == before


def test_the_model_is_told_what_was_taken_back(repo):
    repo.ask("go", "sed -i s/3/wrong/ a", "touch b")
    repo.revert("1")
    told = repo.session.conversation.turns()[-1].text
    assert "s/3/wrong/" in told
    assert "touch" not in told


def test_a_range_may_hold_a_batch_that_is_reverted_already(repo):
    repo.ask("go", "sed -i s/3/x/ a", "sed -i s/5/y/ a", "sed -i s/7/z/ a")
    repo.revert("2")
    assert "no longer there" in repo.refusal(repo.revert, "2")
    repo.revert("1-3")
    assert repo.status() == []


def test_a_rewritten_cache_or_ignored_file_is_no_obstacle(repo):
    repo.sh("echo out > .git/info/exclude; mkdir __pycache__")
    repo.ask("go", "sed -i s/3/x/ a; echo 1 | tee out __pycache__/a.pyc", "echo 2 | tee out __pycache__/a.pyc")
    assert "Left alone, since changed by someone else: out\n" in repo.revert("1")
    assert repo.status() == ["?? __pycache__/"]


@pytest.mark.parametrize("later", ["sed -i s/x/y/ a", "rm a"])
def test_a_later_batch_that_builds_on_it_is_named(repo, later):
    repo.ask("go", "sed -i s/3/x/ a; touch b", "sed -i s/7/z/ a", later)
    assert repo.refusal(repo.revert, "1").startswith("#1 cannot be reverted: #3 builds on its change to a.")


def test_the_users_edit_of_the_same_line_is_a_conflict(repo):
    repo.ask("go", "sed -i s/3/x/ a")
    repo.sh("sed -i s/x/mine/ a")
    assert "you or another program changed the same part of a" in repo.refusal(repo.revert, "1")


@pytest.mark.parametrize("then", ["true", "echo mine >> a"])
def test_a_version_that_is_no_longer_kept(repo, world, then):
    repo.ask("go", "sed -i s/3/x/ a; touch b")
    repo.sh(then)
    shutil.rmtree(world.data / "checkpoints/versions")
    assert "#1 cannot be reverted: a: its old contents are no longer kept" in repo.refusal(repo.revert, "1")


def test_a_declined_revert_is_called_a_revert(repo):
    async def decline(question):
        return Answer("no")

    repo.ask("go", "touch b")
    repo.user.approve = decline
    assert "Nothing was reverted." in repo.revert("1")


def test_an_edit_while_the_user_is_asked_stops_all_of_it(repo):
    repo.ask("go", "sed -i s/3/x/ a; touch b")
    repo.user.while_asked = lambda: repo.sh("echo mine >> a")
    with pytest.raises(UserError, match="a changed while you were asked"):
        repo.revert("1")
    assert repo.status() == [" M a", "?? b"]
