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
        *("grep -rn -A 5 x src | head -20", "grep -rn x --include='*.py' .", "grep -rl x src", "rg -n -t py x src"),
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
    ("command", "verdict"),
    [
        ("grep -rn KEY --exclude=*.log --include=*.py .", "ask"),
        ("grep -rn KEY --include=*.py --exclude=*.log .", "allow"),
        ("grep -r --exclude=.env --exclude-dir=keys x .", "allow"),
        ("grep -r --exclude=.env --exclude=keys x .", "ask"),
        ("grep -r --exclude .e* --exclude-dir keys x .", "ask"),
        ("grep -r --exclude '.e*' --exclude-dir keys x .", "allow"),
        ("grep -r --exclude-dir=.env --exclude-dir=keys x .", "ask"),
        ("grep -r --exclude=.env --exclude-dir=keys --include='.*' x .", "ask"),
        ("grep -r --include='[[:punct:]]env' x .", "ask"),
        ("grep -r -e --include=a.py .", "ask"),
        ("grep -rl x .", "ask"),
        ("rg -t py x", "allow"),
        ("rg -g '*.py' x", "allow"),
        ("rg -g '*.py' -g '.e*' x", "ask"),
        ("cd src && echo | rg x", "allow"),
        ("echo | rg x </dev/null", "ask"),
        (r"find . \( -name 'a*.py' -o -name b.py \) -type f | xargs cat", "allow"),
        ("find . -path ./keys -prune -o -name '*.py' -print | xargs cat", "allow"),
        ("find . -name '*.py' -or -type f | xargs cat", "ask"),
        ("find . -name a -name b -o -type f | xargs cat", "ask"),
        ("find . -print -name '*.py' | xargs cat", "ask"),
        (r"find . ! \( -name '*.py' \) | xargs cat", "ask"),
        ("find src -name none | xargs grep -r x", "ask"),
        ("cat src/.*/.*/x", "ask"),
        ("cat .[D-F]nv", "ask"),
        ("cat src/[0-9].py", "allow"),
    ],
)
def test_a_filter_narrows_a_read_only_where_that_is_certain(judge, command, verdict):
    assert judge(command).verdict == verdict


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


@pytest.mark.parametrize(
    ("name", "command", "verdict"),
    [
        ("a .env b.txt", "find . -name '*.txt' | xargs cat", "ask"),
        ("a .env b.txt", "find . -name '*.txt' -print0 | xargs -0 cat", "allow"),
        ("my notes.txt", "find . -name '*.txt' | xargs cat", "allow"),
        ("a --files0-from=x", "find . -name '*x' | xargs wc", "ask"),
    ],
)
def test_a_name_that_xargs_would_split_is_judged_by_its_parts(judge, tmp_path, name, command, verdict):
    (tmp_path / name).touch()
    assert judge(command).verdict == verdict


def test_a_deny_rule_holds_after_a_cd_back_out_of_a_link(tmp_path):
    project = tmp_path / "project"
    (project / "src").mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    (project / "link").symlink_to("../elsewhere")
    policy = Policy(str(project), "/home/someone", mode="yolo", deny=(parse_rule("Read(src/a.py)"),))
    assert decide(use(shell("cd link/../src && cat a.py")), policy, DISK).verdict == "deny"
