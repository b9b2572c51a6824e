"""Random edits, patches, commands, subagents, hooks, user's edits, undos and kills, held against the disk and git.

After each step: --diff applies and gives the tree, the receipt counts what git counts, an undo restores the tree and
a second brings it back, and no contents are gone that the user was not told of. SHORTLOG_TEST_SEEDS sets how many run.
"""

import asyncio
import gzip
import os
import random
import shutil
import stat
import subprocess
from itertools import count
from unittest import mock

import pytest

from shortlog.verbs.verbs import Verbs
from shortlog_core import limits
from shortlog_core.changes import git_patch
from shortlog_core.errors import UserError
from support import killed
from support.projects import Listener, contents_in, tree_of
from support.world import calls, edit, read, shell, write

LARGE = 5000
NAMES = ["a.txt", "with space", "src/b.py", "src/deep/c.py", "é.md", "new/d", ".env", "dist/out"]
IGNORED = (".env", "dist/")
COMMANDS = [
    "echo {line} >> {old}",
    "sed -i '1s/$/ {line}/' {old}",
    "mkdir -p $(dirname {new}) && echo {line} > {new}",
    "mkdir -p $(dirname {new}) && mv {old} {new}",
    "mkdir -p $(dirname {new}) && cp {old} {new}",
    "rm {old}",
    "rm -rf src",
    "chmod 755 {old}",
    "ln -sfn {line} link",
    "printf '\\0{line}' > binary",
    "(echo {line}; seq 2000) > dump.sql",
    "mv dump.sql dump.old",
    "rm -f dump.old",
]


def in_patch(tree):
    """What a patch can say of a tree: for each of the project's own files, whether it runs, and its contents."""
    return {
        name: (stat.S_ISREG(mode) and bool(mode & stat.S_IXUSR), data)
        for name, (mode, data) in tree.items()
        if data is not None and len(data) <= LARGE and not name.startswith(IGNORED)
    }


def build(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, (runs, data) in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, str):
            path.symlink_to(data)
        else:
            path.write_bytes(data)
            path.chmod(0o755 if runs else 0o644)
    return folder


def differing(first, second):
    return {name for name in {*first, *second} if first.get(name) != second.get(name)}


def totals(numstat):
    counts = [line.split("\t")[:2] for line in numstat.splitlines()]
    return [sum(int(row[column]) for row in counts if row[column] != "-") for column in (0, 1)]


class Trial:
    def __init__(self, world, seed):
        self.world = world
        self.root = world.project
        self.chance = random.Random(seed)
        self.user = Listener()
        self.numbers = count()
        self.story = []  # shown when a check fails
        self.first = {}  # each file that the agent has changed, as it found it
        self.last = {}  # and as it left it
        self.hook = world.home / "hook.sh"
        for name in NAMES[:4] + NAMES[-2:-1]:
            world.file(name, "".join(f"{self.line()}\n" for _ in range(12)))
        world.file(".gitignore", "\n".join(IGNORED))
        hook = [{"hooks": [{"type": "command", "command": f"test ! -f {self.hook} || sh {self.hook}"}]}]
        world.set(hooks={"PostToolUse": hook, "Stop": hook, "SubagentStop": hook})
        world.query()
        self.next_batch = 1

    def line(self):
        return f"line{next(self.numbers)}"

    def text_files(self):
        files = tree_of(self.root)
        return [name for name in NAMES if name in files] or ["a.txt"]

    def in_session(self, action=None):
        self.next_batch = asyncio.run(killed.in_session(self.root, self.user, action)).next_batch

    def git(self, *words, **options):
        return subprocess.run(["git", *words], env=self.world.env, capture_output=True, **options)

    # What the model may do

    def an_edit(self):
        name = self.chance.choice(self.text_files())
        lines = (self.root / name).read_text().split() if (self.root / name).exists() else []
        old = self.chance.choice(lines or ["absent"])
        return [read(name)], [edit(name, f"{old}\n", f"{self.line()}\n{self.line()}\n")]

    def a_write(self):
        name = self.chance.choice(NAMES)
        return [read(name)], [write(name, f"{self.line()}\n")]

    def a_patch(self):
        moved, *others = self.chance.sample(self.text_files(), k=min(2, len(self.text_files())))
        parts = [f"*** Add File: made/{self.line()}/file\n+{self.line()}" for _ in range(3)]
        parts.append(f"*** Update File: {moved}\n*** Move to: moved/{self.line()}")
        parts += [f"*** Update File: {name}\n+{self.line()}" for name in others]
        patch = "\n".join(["*** Begin Patch", *parts, "*** End Patch"])
        return [read(name) for name in (moved, *others)], [("apply_patch", {"patch": patch})]

    def command_text(self):
        old = self.chance.choice(self.text_files())
        new = self.chance.choice([name for name in NAMES if " " not in name])
        return self.chance.choice(COMMANDS).format(old=f"'{old}'", new=new, line=self.line())

    def a_command(self):
        return [], [shell(f"{self.command_text()}; {self.command_text()}")]

    def some_work(self):
        """The batches of one piece of work."""
        reads, changes = self.chance.choice([self.an_edit, self.a_write, self.a_patch, self.a_command])()
        self.story.append(changes)
        return [calls(*batch) for batch in (reads, changes) if batch]

    def script_a_turn(self):
        work = self.some_work() + self.some_work()
        if self.chance.random() < 0.3:
            self.story.append("in a subagent")
            work = [calls(("agent", {"description": "Work", "prompt": "p"})), *work, "Done."]
        self.hook.unlink(missing_ok=True)
        if self.chance.random() < 0.3:
            name = self.chance.choice(self.text_files())
            self.story.append(f"a hook formats {name}")
            # Hooks are watched only once the turn has changed something.
            listing = "find . -printf '%p %s %m %i\\n' ! -type d -printf '%T@\\n' | cksum"
            as_it_was = subprocess.run(listing, shell=True, cwd=self.root, capture_output=True, text=True).stdout
            after_a_read = f'grep -q \'"tool_name": "Read"\' || test "$({listing})" = \'{as_it_was.strip()}\''
            self.hook.write_text(f"{after_a_read} || test ! -f '{name}' || echo formatted >> '{name}'\n")
        self.world.replies.clear()
        self.world.script(*work)

    # The steps

    def turn(self):
        before = in_patch(tree_of(self.root))
        receipts = len(self.world.events("receipt"))
        self.script_a_turn()
        self.in_session(killed.turn)
        new_receipts = self.world.events("receipt")[receipts:]
        self.check_receipt(new_receipts[0]["files"] if new_receipts else [], before)

    def killed_turn(self):
        self.script_a_turn()
        if self.chance.random() < 0.3:
            self.story.append(command := f"{self.command_text()}; kill -9 $PPID")
            self.world.replies.appendleft(calls(shell(command)))
        killed.run_killed(self.world, before_change=self.chance.randint(1, 12))
        self.in_session()

    def undo(self):
        self.try_undo(self.chance.randint(1, self.next_batch))

    def killed_undo(self):
        if not self.first:
            return
        killed.run_killed(self.world, before_change=self.chance.randint(1, 12), undo_from=1)
        self.in_session()

    def users_edit(self):
        name = self.chance.choice([*self.text_files(), "mine"])
        self.story.append(name)
        with (self.root / name).open("a") as file:
            file.write(f"{self.line()}\n")

    def try_undo(self, batch):
        """Returns what the user was told."""
        before = contents_in(self.root)
        try:
            self.in_session(killed.undo(batch))
        except UserError as error:
            return str(error)
        assert before <= self.contents_kept(), self.story
        return self.user.take()

    # The checks

    def step(self, action):
        self.story.append(action.__name__)
        before = tree_of(self.root)
        first_batch = self.next_batch
        action()
        after = tree_of(self.root)
        assert [name for name in after if ".shortlog-" in name] == [], self.story
        if action != self.users_edit:
            self.note_changes(before, after)
            lost = {data for _, data in before.values() if isinstance(data, bytes)} - self.contents_kept()
            assert not lost or action in (self.turn, self.killed_turn), self.story
            self.check_undo_and_redo(first_batch, before, after, lost)
        self.check_patch()

    def note_changes(self, before, after):
        before = in_patch(before)
        after = in_patch(after)
        for name in differing(before, after):
            if self.first.get(name) == self.last.get(name):
                self.first[name] = before.get(name)
            self.last[name] = after.get(name)

    def contents_kept(self):
        stored = (self.world.data / "checkpoints/versions").glob("*.gz")
        in_store = {gzip.decompress(path.read_bytes()) for path in stored}
        return contents_in(self.root) | contents_in(self.world.data / "undone") | in_store

    def check_receipt(self, files, before):
        after = in_patch(tree_of(self.root))
        assert {file["path"] for file in files} == differing(before, after), self.story
        sides = [build(self.world.home / side, tree) for side, tree in (("old", before), ("new", after))]
        numstat = self.git("diff", "--no-index", "--minimal", "-M100%", "--numstat", *sides, text=True).stdout
        assert [sum(file[key] for file in files) for key in ("added", "removed")] == totals(numstat), self.story

    def check_undo_and_redo(self, first_batch, before, after, lost):
        if before == after:
            return
        undo_batch = self.next_batch
        said = self.try_undo(first_batch)
        undone = tree_of(self.root)
        lost_files = {name for name, (_, data) in before.items() if data in lost}
        not_back = differing(before, undone)
        assert lost_files <= not_back
        assert [name for name in not_back if f"cannot restore {name}:" not in said] == [], (self.story, said)
        assert not not_back or any(name.startswith("dump.") for name in not_back), (self.story, said)
        if undone != after:
            said = self.try_undo(undo_batch)
        assert tree_of(self.root) == after, (self.story, said)

    def check_patch(self):
        start = build(self.world.home / "start", {name: file for name, file in self.first.items() if file})
        patch = b"".join(git_patch.patch(Verbs(str(self.root), self.world.data).diff().net, prefix=""))
        applied = self.git("apply", "--allow-empty", input=patch, cwd=start)
        assert applied.returncode == 0, (self.story, applied.stderr, patch)
        assert in_patch(tree_of(start)) == {name: file for name, file in self.last.items() if file}, self.story
        assert not any(name.encode() in patch for name in IGNORED), self.story
        return patch


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHORTLOG_TEST_SEEDS", "6"))))
def test_diff_receipt_and_undo_agree_with_the_disk_and_nothing_is_lost(world, monkeypatch, seed):
    monkeypatch.setattr(limits, "EDIT_BYTES", LARGE)
    trial = Trial(world, seed)
    steps = [trial.turn] * 4 + [trial.killed_turn, trial.undo, trial.killed_undo, trial.users_edit]
    trial.chance.shuffle(steps)
    with mock.patch.dict(os.environ, world.env, clear=True):
        for action in [trial.turn, *steps]:
            trial.step(action)
    assert world.start("--diff").communicate()[0] == trial.check_patch()
