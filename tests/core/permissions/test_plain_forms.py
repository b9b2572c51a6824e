"""`git -C`, `[ … ]`, `if` and `for` run unasked where their plain forms do, and nowhere else."""

import subprocess

import pytest

from shortlog.permissions.disk import DISK
from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.rules import parse_rule
from support.build import use
from support.world import shell

FILES = ("src/a.py", "src/b.py", "docs/my notes.md", "keys/server.pem", "odd/-o", "split/a .env", "nested/.git/HEAD")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for name in (".env", *FILES):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x\n")
    (root / "out").symlink_to(tmp_path_factory.mktemp("outside"))
    (root / "2").symlink_to(".env")
    for words in (["init", "-q"], ["add", "src", "keys"]):
        subprocess.run(["git", *words], cwd=root, check=True)
    return root


@pytest.fixture
def judge(project):
    def judge(command, mode="default", **rules):
        parsed = {kind: (parse_rule(text),) for kind, text in rules.items()}
        policy = Policy(str(project), "/home/someone", mode=mode, **parsed)
        return decide(use(shell(command.replace("ROOT", str(project)))), policy, DISK)

    return judge


@pytest.mark.parametrize("mode", ["default", "plan"])
@pytest.mark.parametrize(
    "command",
    [
        "git -C ROOT status --short",
        "git -C src log --oneline -5 -- a.py",
        "git --no-pager -C src diff",
        "git -C src --no-pager grep x",
        "[ -d src ] && ls src || echo none",
        "[ ! -f 'docs/my notes.md' -a -d src ] 2>/dev/null",
        "[[ -d nodir ]] && ls nodir",
        "if [ -f a ]; then cat a; elif ! grep -q x src/a.py; then ls; else echo no; fi",
        'for f in src/*.py; do echo "== $f =="; head -5 $f; done | head -50',
        'for f in src/a.py "docs/my notes.md"\ndo\n  wc -l "${f}"  # count\ndone',
        'for f in docs/*.md *.none; do [ -f "$f" ] || continue; cat "$f"; done',
        "cd src && for f in *.py; do echo $f; wc -l $f; done",
        "for d in src docs; do for f in $d/*.py; do cat $f; done; git -C $d status; done",
        "for n in 1 5; do head -n $n src/a.py; done",
    ],
)
def test_what_only_looks_runs(judge, command, mode):
    assert judge(command, mode).verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "git -C nested status",
        "git -C .git log",
        "git -C out status",
        "git -C .. status",
        "git -C src -C ../nested status",
        "git -C n* status",
        "git -C $X status",
        "git -C src -c core.pager=x log",
        "git -C src stash",
        "git -C keys grep x",
        "git -C keys blame server.pem",
        "git -C src ls-files | xargs cat",
        "[ -f .env ]",
        "[ -d /etc ]",
        "[ -f a > b ]",
        "[ a | uniq src/a.py ]",
        "[ -v 'a[$(id)]' ]",
        "test -- -a -v 'a[$(id)]'",
        "[[ 'a[$(id)]' -ne 1 ]]",
        '[ -n "$(id)" ]',
        "[ -d src ]#; rm x",
        "[ -d src ] && rm x",
        "if true; then ls; else rm x; fi",
        "if true; then cd nested; fi; git status",
        "for f in src/a.py .env; do cat $f; done",
        "for f in keys/*; do cat $f; done",
        "for f in out/*; do echo $f; done",
        "for f in env; do cat .$f; done",
        "for f in keys/*.p; do cat ${f}em; done",
        "for f in 'src/a.py .env'; do cat $f; done",
        "for f in split/*; do cat $f; done",
        "for f in '.e*'; do cat $f; done",
        "for f in 2; do cat $f>/dev/null; done",
        "for f in -i; do sed $f p src/a.py; done",
        "cd odd && for f in *; do sort $f x; done",
        "for f in 'w x'; do sed -n \"$f\" src/a.py; done",
        "for f in src; do cat ${f/src/.env}; done",
        "for f in src/a.py; do for f in .env; do true; done; cat $f; done",
        "for f in .env; do true; done; cat $f",
        "for f in $(ls); do cat $f; done",
        "for f in `id`; do true; done",
        "for f in {src/a.py,.env}; do cat $f; done",
        "for f in ~/x; do cat $f; done",
        "for f; do cat $f; done",
        "select f in a; do ls; done",
        "for PATH in src; do ls; done",
        "for c in ls; do $c; done",
        "for c in diff; do git $c; done",
        "for d in src nested; do git -C $d status; done",
        "for d in keys; do cd $d; done; for f in *.pem; do cat $f; done",
        "for d in src .; do grep -r x $d; done",
        "for f in a; do ls; done > x",
        "for f in a; do ls; done#; rm x; done",
        "for f in src/*.py; do rm $f; done",
        "ls | while read f; do cat $f; done",
        f"for n in {' 1' * 201}; do true; done",
    ],
)
def test_what_may_do_more_asks(judge, command):
    assert judge(command).verdict == "ask"


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("git -C src blame a.py", "Read(src/a.py)"),
        ("git --no-pager -C src blame a.py", "Read(src/a.py)"),
        ("git -C src log", "Bash(git log *)"),
        ("[ -f src/a.py ]", "Read(src/a.py)"),
        ("for f in a b; do cat src/$f.py; done", "Read(src/b.py)"),
        ("for f in src/*; do echo $f; done", "Read(src/b.py)"),
        ("for f in src/a.py; do cat $f; done", "Bash(cat src/*)"),
    ],
)
def test_deny_and_ask_rules_hold(judge, command, rule):
    assert judge(command, "yolo", deny=rule).verdict == "deny"
    assert judge(command, ask=rule).reason == f"the rule {rule} says to ask"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [("[ -d src ] && make test", "allow"), ("for t in test; do make $t; done", "ask")],
)
def test_an_allow_rule_counts_after_a_test_but_not_in_a_loop(judge, command, verdict):
    assert judge(command, allow="Bash(make *)").verdict == verdict


def test_the_user_is_asked_about_the_command_as_it_was_written(judge):
    command = "for d in src .; do grep -r x $d; done"
    decision = judge(command)
    assert decision.grant.subject == command
    assert "may hold secrets" in decision.reason
