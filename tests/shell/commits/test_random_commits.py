"""Random batches of the agent's, among the user's staged and unstaged edits of the same files.

Every line is unique and begins with its writer's name, so sets of lines tell whose work a file has.
"""

import os
import random
from collections import Counter
from itertools import count
from typing import NamedTuple

import pytest

from shortlog import UserError
from support.repos import repo_of
from support.world import World

SEEDS = range(int(os.environ.get("SHORTLOG_TEST_SEEDS", 12)))


class Change(NamedTuple):
    added: set
    removed: set


def after(lines, changes):
    for change in changes:
        lines = (lines - change.removed) | change.added
    return lines


def is_in_order(lines, others):
    """Whether the lines that both have are in the same order."""
    return [line for line in lines if line in others] == [line for line in others if line in lines]


class Story:
    def __init__(self, repo, seed):
        self.repo = repo
        self.chance = random.Random(seed)
        self.numbers = count()
        self.batches = {}  # the agent's changes, by number
        self.by_user = []
        self.requests = []  # the numbers of each request's batches
        for name in ("a", "b"):
            (repo.root / name).write_text("".join(self.new_lines("base", 40)))
        repo.sh("git init -q; git add .; git commit -qm Start")
        self.base = self.lines_on_disk()
        for _ in range(self.chance.randint(1, 3)):
            self.user_edits()
            self.request()
        self.user_edits()

    def new_lines(self, writer, how_many):
        return [f"{writer} {next(self.numbers)}\n" for _ in range(how_many)]

    def files(self):
        return sorted(path for path in self.repo.root.iterdir() if path.is_file())

    def lines_on_disk(self):
        return [line for path in self.files() for line in path.read_text().splitlines(keepends=True)]

    def lines_in(self, what):
        return self.repo.sh(f"git grep -h -e '' {what} --").splitlines(keepends=True)

    def edit(self, writer, path):
        lines = path.read_text().splitlines(keepends=True)
        start = self.chance.randint(0, len(lines))
        removed = lines[start : start + self.chance.randint(0, 2)]
        # If the user only deleted the agent's lines, that would discard them, and no longer be the agent's change.
        may_only_delete = removed and (writer == "agent" or "agent" not in "".join(removed))
        added = self.new_lines(writer, self.chance.randint(0 if may_only_delete else 1, 2))
        lines[start : start + len(removed)] = added
        path.write_text("".join(lines))
        return Change(set(added), set(removed))

    def user_edits(self):
        for _ in range(self.chance.randint(0, 2)):
            path = self.chance.choice(self.files())
            self.by_user.append(self.edit("user", path))
            if self.chance.random() < 0.4:
                self.repo.sh(f"git add {path.name}")

    def request(self):
        first = len(self.batches) + 1
        self.repo.ask("Do more", *[self.batch] * self.chance.randint(1, 3))
        self.requests.append(range(first, len(self.batches) + 1))

    def batch(self):
        path = self.chance.choice(self.files())
        other = self.repo.root / f"file{next(self.numbers)}"
        change = Change(set(), set())
        match self.chance.choices(["edit", "create", "move", "chmod"], weights=[10, 1, 1, 1])[0]:
            case "edit":
                change = self.edit("agent", path)
            case "create":
                change = Change(set(self.new_lines("agent", 3)), set())
                other.write_text("".join(change.added))
            case "move":
                path.rename(other)
            case "chmod":
                path.chmod(path.stat().st_mode ^ 0o111)
        self.batches[len(self.batches) + 1] = change

    def changes_in(self, numbers):
        return [self.batches[number] for number in numbers]

    def some_range(self):
        first = self.chance.choice(list(self.batches))
        return range(first, self.chance.randint(first, min(first + 1, len(self.batches))) + 1)


def refuses(repo, action):
    before = repo.state()
    try:
        action()
    except UserError as error:
        assert "\n" not in str(error)
        assert repo.state() == before
        return True
    return False


def commit_everything(repo, story):
    staged = set(story.lines_in("--cached"))
    if refuses(repo, repo.commit):
        return False
    agents = list(story.batches.values())
    committed = story.lines_in("HEAD")
    assert sorted(committed) == sorted(after(set(story.base), agents))
    # What `git diff HEAD` shows is the user's, and all of it.
    on_disk = set(story.lines_on_disk())
    users_added = {line for change in story.by_user for line in change.added}
    users_removed = {line for change in story.by_user for line in change.removed}
    assert on_disk - set(committed) == users_added & on_disk
    assert set(committed) - on_disk == users_removed - users_added
    # What was staged of the user's is staged still, and nothing else is.
    in_index = set(story.lines_in("--cached"))
    assert users_added & staged & on_disk <= in_index
    assert users_added & in_index <= staged
    assert set(committed) - in_index <= users_removed
    assert set(story.base) & in_index <= staged
    assert {line for line in in_index if line.startswith("agent")} & on_disk <= set(committed)
    for path in story.files():
        assert is_in_order(repo.at(f"HEAD:{path.name}").splitlines(), path.read_text().splitlines())
    assert refuses(repo, repo.commit)  # nothing is left
    return True


def commit_a_range_then_the_rest(repo, story):
    numbers = story.some_range()
    if refuses(repo, lambda: repo.commit(f"{numbers[0]}-{numbers[-1]}")):
        return False
    assert sorted(story.lines_in("HEAD")) == sorted(after(set(story.base), story.changes_in(numbers)))
    if not refuses(repo, repo.commit):
        assert sorted(story.lines_in("HEAD")) == sorted(after(set(story.base), story.batches.values()))
    return True


def revert_a_range(repo, story):
    numbers = story.some_range()
    tree, *in_git = repo.state()
    lines = set(story.lines_on_disk())
    if refuses(repo, lambda: repo.revert(f"{numbers[0]}-{numbers[-1]}")):
        return False
    backwards = [Change(change.removed, change.added) for change in reversed(story.changes_in(numbers))]
    assert sorted(story.lines_on_disk()) == sorted(after(lines, backwards))
    assert list(repo.state()[1:]) == in_git
    if story.chance.random() < 0.5:
        repo.undo()
        assert repo.state()[0] == tree
    elif not refuses(repo, repo.commit):
        others = story.changes_in(number for number in story.batches if number not in numbers)
        assert sorted(story.lines_in("HEAD")) == sorted(after(set(story.base), others))
    return True


@pytest.mark.parametrize("action", [commit_everything, commit_a_range_then_the_rest, revert_a_range])
def test_it_takes_exactly_the_agents_work_or_changes_nothing(tmp_path, action):
    went_ahead = Counter()
    for seed in SEEDS:
        print("seed", seed)
        world = World(tmp_path / str(seed))
        with world.provider, repo_of(world) as repo:
            went_ahead[action(repo, Story(repo, seed))] += 1
    print(went_ahead)
    assert went_ahead[True] > went_ahead[False]  # refusing everything must not pass
