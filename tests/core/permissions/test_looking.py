"""Which commands run unasked, and what `always` would save for the others."""

import pytest

from shortlog.permissions.disk import DISK
from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.rules import parse_rule
from support.build import use
from support.world import shell


@pytest.fixture
def judge(tmp_path):
    for name in ("src/a.py", "src/b.py", ".env", "keys/server.pem", "odd/-o", "nested/.git/HEAD"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x\n")
    (tmp_path / "out.lnk").symlink_to("/etc/hostname")

    def judge(command, *allow):
        policy = Policy(str(tmp_path), "/home/someone", allow=tuple(map(parse_rule, allow)))
        return decide(use(shell(command)), policy, DISK)

    return judge


@pytest.mark.parametrize(
    "command",
    [
        *("grep -rn -A 5 x src | head -20", "grep -rn x --include='*.py' .", "grep -rl x .", "rg -n -t py x src"),
        *("find . -name '*.py' -not -path '*/.*' | sort", r"find src \( -name a -o -size +1k \)", "wc -l src/*.py"),
        *("find . -name '*.py' | xargs grep -n x", "sed -n '1,20p;40p' src/a.py", "sed 's/a/b/g' src/a.py", "ls -la"),
        *("git --no-pager log -n 5 --format='%h %s'", "cd src && git status", "git blame -L 1,5 src/a.py"),
        *("test -f a && command -v python", "grep -rn x --include=*.py .", "git ls-files | xargs wc -l"),
        *("diff -u src/a.py src/b.py", "jq -r .name package.json", "stat -c %s src/a.py", "tree -L 2 || ls"),
        *("cat src/a.py | cut -d: -f1 | sort | uniq -c", "awk 'NR>=2 {print $1}' src/a.py", "tail -n +2 src/a.py"),
    ],
)
def test_what_only_looks_runs(judge, command):
    assert judge(command).verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *("find . -exec rm {} +", "find . -delete", "find . -fprint x", "find / -name x", "find -L .", "sort -ro x y"),
        *("sed -i s/a/b/ src/a.py", "sed -n 'w x' src/a.py", "sed 's/a/b/e' src/a.py", "sed -e p -e '1e id' src/a.py"),
        *("sed 's/[/]/x/w y/' src/a.py", "rg --pre id x", "rg --pre=id x src", "rg -z x src", "uniq src/a.py src/b.py"),
        *("tree -o x", "ls --unknown", "awk 'BEGIN{system(\"id\")}'", "awk '{print > \"x\"}' src/a.py", "jq -n env"),
        *("grep -rn x .", "grep -rnA 3 x", "grep -r -e -l .", "rg --color never x", "rg --hidden x", "grep -R x src"),
        *("cat .e*", "cat *.lnk", "cd odd && sort *", "grep -f .env src/a.py", "diff -r keys src", "sed -n p .env"),
        *("find . | xargs cat", "echo .env | xargs cat", "find . | xargs rm", "git diff --output=x", "git -c a=b log"),
        *(
            "git log --format=%GG",
            "git branch x",
            "git tag x",
            "git grep -Oid x",
            "cd nested && git status",
            "date -s 1",
        ),
        *("printf -v PATH x", "cat $HOME/x", "cat ~/x", "head -n * src/a.py", "cat src/a.py > x", "git stash"),
    ],
)
def test_what_may_do_more_asks(judge, command):
    assert judge(command).verdict == "ask"


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("git commit -m 'a b'", ["git commit *"]),
        ("cd src && uv run pytest -q | tail", ["uv run pytest *"]),
        ("npm run build && make test", ["npm run build *", "make test *"]),
        ("rm -r build", ["rm -r build"]),
        ("python -c 'print(1, 2)'", ["python -c 'print(1, 2)'"]),
        ("sudo make install", ["sudo make install"]),
        ("git -C src push", ["git -C src push"]),
        ("make", ["make"]),
        ("rm *.py", []),
        ("pytest > log", []),
    ],
)
def test_a_saved_rule_allows_the_command_and_is_no_wider_than_its_subcommand(judge, command, rules):
    saved = judge(command).rules
    assert list(saved) == [f"Bash({rule})" for rule in rules]
    assert judge(command, *saved).verdict == ("allow" if rules else "ask")
