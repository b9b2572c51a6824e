"""Commits of a saved session, in real repositories."""

import shutil

import pytest

from shortlog import UserError
from support.repos import repo_of


def numbers(changed=(), end="\n"):
    """The file `a`, with these lines changed."""
    return "".join(f"{dict(changed).get(number, number)}{end}" for number in range(1, 10))


def put(number, text):
    return f"sed -i '{number}s/.*/{text}/' a"


def test_each_request_is_a_commit_and_the_users_edits_stay_as_they_were(repo):
    repo.sh(f"{put(1, 'staged')}; git add a; {put(9, 'unstaged')}; echo x > other; git add other")
    repo.ask("fix the third line", put(3, "fixed"))
    repo.ask("what now?", "true")
    repo.ask("Please rename the fifth line.", put(5, "renamed"))
    repo.commit()
    assert repo.subjects() == ["Start", "Fix the third line", "Rename the fifth line"]
    assert repo.at("HEAD~:a") == numbers({3: "fixed"})
    assert repo.at("HEAD:a") == numbers({3: "fixed", 5: "renamed"})
    assert repo.at(":a") == numbers({1: "staged", 3: "fixed", 5: "renamed"})
    assert repo.status() == ["MM a", "A  other"]


def test_ranges_are_committed_in_the_order_given(repo):
    repo.ask("go", put(3, "first"), put(4, "second"))
    repo.commit("2 1")
    assert repo.at("HEAD~:a") == numbers({4: "second"})
    assert repo.status() == []


@pytest.mark.parametrize("take_back", ["undo", "revert", "by hand"])
def test_a_wrong_turn_is_left_out(repo, take_back):
    repo.ask("fix the third line", put(3, "fixed"))
    repo.ask("try something else", f"{put(3, 'wrong')}; touch junk")
    if take_back == "undo":
        repo.undo()
    repo.ask("rename the fifth line", *[f"{put(3, 'fixed')}; rm junk"] * (take_back == "by hand"), put(5, "renamed"))
    if take_back == "revert":
        repo.revert("2")
    assert "Left out, as taken back: #2" in repo.propose().question().preview.text
    repo.commit()
    assert repo.subjects() == ["Start", "Fix the third line", "Rename the fifth line"]
    assert repo.status() == []


def test_a_file_that_later_comes_back_is_still_in_the_commit_between(repo):
    repo.ask("add the helper", "echo helper >> a; echo caller > b")
    repo.ask("move the helper", "sed -i /helper/d a; echo helper > c")
    repo.commit()
    assert repo.at("HEAD~:a").endswith("helper\n")


def test_and_once_the_user_has_committed_that_only_new_work_is_left(repo):
    repo.ask("add the helper", "echo helper >> a; echo caller > b")
    repo.ask("move the helper", "echo helper > c", "sed -i /helper/d a")
    repo.sh("git add .; git commit -qm Mine")
    repo.ask("fix the third line", put(3, "fixed"))
    repo.commit()
    assert repo.subjects() == ["Start", "Mine", "Fix the third line"]


@pytest.mark.parametrize(
    "then",
    [
        "git commit -qam Mine",
        f"{put(8, 'mine')}; git commit -qam Mine; {put(1, 'mine')}",
        f"{put(3, 'mine')}; git commit -qam Mine; {put(1, 'mine')}",
        f"git commit -qam Mine; {put(3, 'reworked')}; git commit -qam Again; {put(3, 'mine')}",
        f"git commit -qam Mine; {put(3, 3)}; {put(7, 'mine')}; git commit -qam Again; {put(1, 'mine')}",
        "git checkout a",
        "git checkout a; echo mine >> a",
    ],
)
def test_what_the_user_committed_or_discarded_is_left_out(repo, then):
    repo.ask("go", put(3, "once"))
    repo.ask("go", put(3, "twice"))
    repo.sh(then)
    assert "nothing to commit" in repo.refusal(repo.commit)
    repo.ask("fix the fifth line", put(5, "fixed"))
    assert [commit.batches for commit in repo.commit().made] == [(3,)]


def test_what_the_model_committed_or_staged_is_not_done_twice(repo):
    repo.ask("go", put(3, "once"), "git commit -qam Own", f"{put(5, 'early')}; git add a", put(5, "late"))
    assert [commit.batches for commit in repo.commit().made] == [(3, 4)]
    assert repo.status() == []


@pytest.mark.parametrize("between", ["true", "echo 1 > new"])
def test_the_users_work_stays_out_though_the_model_stashed_and_popped_it(repo, between):
    repo.sh(f"{put(1, 'mine')}; echo 1 > untracked")
    repo.ask("go", "touch first", "git stash -u")
    repo.ask("go", between, "git stash pop", put(5, "fixed"))
    repo.commit()
    assert repo.at("HEAD:a") == numbers({5: "fixed"})
    assert repo.status() == [" M a", "?? untracked"]


def test_an_untracked_file_that_moves_with_its_folder_stays_untracked(repo):
    repo.sh("mkdir d; git mv a d; git commit -qm Move; echo 1 > d/notes")
    repo.ask("go", "git mv d e")
    assert "your own untracked files: e/notes" in repo.propose().question().preview.text
    repo.commit()
    assert repo.status() == ["?? e/notes"]


def test_a_file_that_was_only_announced_to_git_ends_clean(repo):
    repo.ask("go", "echo 1 > new")
    repo.sh("git add -N new")
    repo.commit()
    assert repo.status() == []


def test_the_user_is_warned_of_lines_that_they_have_since_removed(repo):
    repo.ask("go", "printf 'good\\nsecret\\n' >> a")
    repo.sh("sed -i /secret/d a")
    assert "lines that have since been changed or removed in a" in repo.propose().question().preview.text


@pytest.mark.parametrize("second", [put(3, "twice"), put(5, "other")])
@pytest.mark.parametrize("committer", ["shortlog", "user"])
def test_an_undo_of_committed_and_uncommitted_work_is_one_commit(repo, second, committer):
    repo.ask("go", put(3, "once"))
    repo.commit() if committer == "shortlog" else repo.sh("git commit -qam Mine")
    repo.ask("go", second)
    repo.undo(1)
    assert len(repo.commit().made) == 1
    assert repo.status() == []


def test_a_session_is_not_applied_to_an_unrelated_folder(repo, world):
    repo.ask("go", put(3, "fixed"))
    repo.session.close()
    world.project = world.file("../elsewhere/a", numbers({3: "fixed"})).parent
    for flags in (["--commit"], ["--revert", "1"]):
        assert "That session ran in" in world.run("--session", repo.session.id, "-y", *flags).stderr


def test_work_is_committed_again_after_a_reset(repo):
    repo.ask("fix the third line", put(3, "fixed"))
    repo.commit()
    repo.sh("git reset -q HEAD~")
    repo.commit()
    assert repo.subjects() == ["Start", "Fix the third line"]


def test_a_revert_of_committed_work_is_a_commit_of_its_own(repo):
    repo.ask("fix the third line", put(3, "fixed"))
    repo.commit()
    repo.revert("1")
    repo.commit()
    assert repo.subjects()[-1] == 'Revert "Fix the third line"'
    assert repo.status() == []


def test_moves_modes_links_binary_files_and_odd_names(repo):
    repo.sh("mkdir d; echo 1 > d/f; echo 2 > g; git add .; git commit -qm More; echo mine >> a")
    odd = "printf 'x\\0y' > $':(top)*é \"\\n\\xff'"
    repo.ask("go", "mv a b; ln -s b link", "chmod +x b", odd, "rm -r d; echo 3 > d", "rm g; mkdir g; echo 4 > g/h")
    repo.commit()
    assert repo.status() == [" M b"]
    assert repo.at("HEAD:b") == numbers()
    assert repo.sh("git ls-tree --format='%(objectmode)' HEAD b link").split() == ["100755", "120000"]


@pytest.mark.parametrize("setup", ["git config core.autocrlf true", "echo '* text=auto' > .git/info/attributes"])
def test_line_ends_are_converted_as_git_would(repo, setup):
    repo.sh(f"{setup}; sed -i 's/$/\\r/; 1s/1/mine/' a")
    repo.ask("go", "sed -i 3s/3/fixed/ a")
    repo.commit()
    assert repo.at("HEAD:a") == numbers({3: "fixed"})


def test_a_file_that_was_committed_with_crlf_keeps_it(repo):
    repo.sh("sed -i 's/$/\\r/' a; git commit -qam CRLF; git config core.autocrlf true")
    repo.ask("go", "sed -i 3s/3/fixed/ a")
    repo.commit()
    assert repo.at("HEAD:a") == numbers({3: "fixed"}, end="\r\n")


def test_a_clean_filter_runs(repo):
    repo.sh("git config filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' > .git/info/attributes")
    repo.ask("go", put(3, "fixed"))
    repo.commit()
    assert repo.at("HEAD:a") == numbers({3: "FIXED"})
    assert repo.status() == []


def test_a_mode_that_git_is_told_to_ignore_is_no_change(repo):
    repo.sh("git config core.fileMode false")
    repo.ask("go", "chmod +x a")
    assert "nothing to commit" in repo.refusal(repo.commit)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_repository_with_no_commit_yet(world, hashes):
    with repo_of(world) as repo:
        repo.sh(f"git init -q --object-format={hashes}; echo 1 > mine; git add mine")
        repo.ask("add the first file", "echo 2 > new")
        repo.commit()
        assert repo.subjects() == ["Add the first file"]
        assert repo.status() == ["A  mine"]


def test_a_subfolder_of_a_linked_worktree(repo, world):
    repo.sh("mkdir sub; seq 3 > sub/b; git add .; git commit -qm Sub; git worktree add -q ../linked")
    with repo_of(world, world.project.with_name("linked") / "sub") as linked:
        linked.ask("go", "echo 4 >> b")
        linked.commit()
        assert linked.at("HEAD:sub/b") == "1\n2\n3\n4\n"
        assert linked.status() == []
    assert repo.subjects() == ["Start", "Sub"]


def test_what_git_would_not_take_is_left_out(repo):
    repo.sh("echo 1 > local; echo '*.log' > .gitignore; git add .; git commit -qm More; git init -q inner")
    repo.sh("git update-index --skip-worktree local")
    repo.ask("go", f"{put(3, 'fixed')}; echo 2 > local; echo 3 > inner/x; echo 4 > out.log")
    listing = repo.propose().question().preview.text
    assert "Left out, as marked for git to skip: local" in listing
    assert "Left out, as in a repository of its own: inner/x" in listing
    repo.commit()
    assert repo.sh("git show --name-only --format=").split() == ["a"]


def test_a_new_file_of_secrets_is_pointed_out(repo):
    repo.ask("go", "touch $(seq 20) x.pem")
    assert "x.pem (new, and by its name it holds secrets!)" in repo.propose().question().preview.text


# Refusals


@pytest.mark.parametrize("second", [put(3, "twice"), "sed -i 3d a", "mv a b"])
def test_a_range_that_builds_on_another_batch_names_it(repo, second):
    repo.ask("go", put(3, "once"), put(7, "elsewhere") if second != "mv a b" else "touch c", second)
    assert repo.refusal(repo.commit, "3").startswith("#3 cannot be committed: it builds on what #1 did to a.")


def test_work_that_builds_on_the_users_lines_stops_every_commit(repo):
    repo.sh(put(3, "mine"))
    repo.ask("go", "touch b")
    repo.ask("go", put(7, "fine"), put(3, "theirs"))
    assert repo.refusal(repo.commit).startswith("#3 cannot be committed: it builds on uncommitted edits to a")


def test_the_users_untracked_file_is_never_committed(repo):
    repo.sh("echo 1 > mine")
    repo.ask("go", "echo 2 >> mine")
    assert "it changes mine, which is not in HEAD" in repo.refusal(repo.commit)


@pytest.mark.parametrize(
    ("setup", "ranges", "cause"),
    [
        ("git rev-parse HEAD > .git/MERGE_HEAD", "", "a merge is in progress"),
        ("mkdir .git/rebase-merge", "", "a rebase is in progress"),
        ("rm ~/.gitconfig; git config user.useConfigOnly true", "", "git has no identity"),
        (
            "rm -r ~/.local/share/shortlog/checkpoints/versions; echo mine >> a",
            "",
            "#1 cannot be committed: a: its old",
        ),
        ("true", "7", "There is no batch #7"),
        ("true", "1 1-2", "#1 is given twice"),
        ("true", "x", "x is not a batch's number"),
        ("true", "2", "#2 changed no file"),
    ],
)
def test_bad_input_names_its_cause(repo, setup, ranges, cause):
    repo.ask("go", put(3, "fixed"), "true")
    repo.sh(setup)
    assert cause in repo.refusal(repo.commit, ranges)


def test_no_repository(repo):
    repo.ask("go", put(3, "fixed"))
    shutil.rmtree(repo.root / ".git")
    with pytest.raises(UserError, match="not in a git repository"):
        repo.commit()


@pytest.mark.parametrize("meanwhile", ["git commit -q --allow-empty -m Mine", "git add a", "touch .git/index.lock"])
def test_what_happens_while_the_user_is_asked_is_not_overwritten(repo, meanwhile):
    repo.ask("go", put(3, "fixed"))
    proposal = repo.propose()
    repo.sh(f"{put(1, 'mine')}; {meanwhile}")
    before = repo.state()
    assert proposal.make().problem.endswith("Nothing was committed.")
    assert repo.state() == before


# Git's hooks


def test_a_hook_that_refuses_leaves_the_index_as_it_was(repo):
    repo.sh(f"{put(1, 'staged')}; git add a; touch later; git add -N later")
    repo.ask("go", put(3, "fixed"))
    repo.hook("pre-commit", "echo no way; exit 1")
    before = repo.state()
    assert repo.commit().output == "no way"
    assert repo.state() == before


def test_the_commits_before_a_refused_one_are_named_and_the_rest_can_follow(repo):
    repo.ask("fix the third line", put(3, "fixed"))
    repo.ask("add the bad file", "touch bad")
    repo.hook("pre-commit", "! git diff --cached --name-only | grep bad")
    report = repo.commit()
    assert f"refused the commit of #2. Made so far: {report.made[0].hash[:7]}." in report.problem
    assert repo.status() == ["?? bad"]
    repo.hook("pre-commit", "true")
    repo.commit()
    assert repo.subjects() == ["Start", "Fix the third line", "Add the bad file"]


def test_a_hook_that_rewrites_a_file_and_refuses_is_told_of(repo):
    repo.ask("go", put(3, "fixed"))
    repo.hook("pre-commit", "sed -i s/fixed/formatted/ a; exit 1")
    assert "A git hook changed a on disk" in repo.propose().make().problem


def test_a_hook_that_changes_the_commit_stops_the_rest(repo):
    repo.ask("go", put(3, "fixed"))
    repo.ask("go", put(5, "later"))
    repo.hook("pre-commit", "git add a")
    report = repo.commit()
    assert len(report.made) == 1
    assert report.problem.startswith("A git hook changed what the last commit has of a:")
    assert repo.status() == []


@pytest.mark.parametrize("hook", ["pre-commit", "post-commit"])
def test_a_kill_loses_nothing_and_the_next_run_finishes(repo, world, hook):
    repo.sh(f"{put(1, 'staged')}; git add a; {put(9, 'unstaged')}")
    repo.ask("fix the third line", put(3, "fixed"))
    repo.ask("rename the fifth line", put(5, "renamed"))
    repo.hook(hook, "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat) $PPID")
    assert world.run("--commit", "-y").returncode == -9
    assert repo.at(":a") == numbers({1: "staged", 3: "fixed"})
    repo.hook(hook, "true")
    assert world.run("--commit", "-y").returncode == 0
    assert repo.subjects() == ["Start", "Fix the third line", "Rename the fifth line"]
    assert repo.at(":a") == numbers({1: "staged", 3: "fixed", 5: "renamed"})
    assert (repo.root / "a").read_text() == numbers({1: "staged", 3: "fixed", 5: "renamed", 9: "unstaged"})
