import posixpath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.questions import about_call
from shortlog_core.permissions.rules import parse_rule
from support.build import use
from support.world import edit, grep, read, shell

LINKS = {"/p/out": "/etc", "/p/alias": "/p/secrets", "/p/hook": "/p/.git/hooks"}


def real(path):
    path = posixpath.normpath(path)
    return next(
        (target + path[len(link) :] for link, target in LINKS.items() if f"{path}/".startswith(f"{link}/")), path
    )


def policy(mode="default", **rules):
    parsed = {kind: tuple(map(parse_rule, texts)) for kind, texts in rules.items()}
    return Policy("/p", "/home/u", mode, protected=("/p/config/shortlog",), **parsed)


def verdict(call, mode="default", **rules):
    return decide(use(call), policy(mode, **rules), Disk(real)).verdict


def change(path):
    return edit(path, "a", "b")


@pytest.mark.parametrize(
    ("call", "verdicts"),
    [
        (read("a.py"), "allow allow allow allow"),
        (read(".env.example"), "allow allow allow allow"),
        (shell("git status"), "allow allow allow allow"),
        (("agent", {}), "allow allow allow allow"),
        *((read(path), "ask ask ask allow") for path in (".env", "k/id_rsa", "../x", "out/passwd", "~/x", "/pp/x")),
        (grep("x", path="/etc"), "ask ask ask allow"),
        (change("a.py"), "deny ask allow allow"),
        *((change(path), "deny ask ask allow") for path in ("../x", "out/x", ".git/config", "hook/pre-commit")),
        *(
            (change(path), "deny ask ask allow")
            for path in (".shortlog/settings.json", "config/shortlog/settings.json")
        ),
        (shell("make"), "deny ask ask allow"),
        (("mcp__a__b", {}), "deny ask ask allow"),
    ],
)
def test_the_four_modes(call, verdicts):
    assert [verdict(call, mode) for mode in ("plan", "default", "auto-edit", "yolo")] == verdicts.split()


@pytest.mark.parametrize(
    "command",
    [
        *("git push && rm x", "git push; rm x", "git push | sh", "git push\nrm x", "git push & rm x", "git $(rm x)"),
        *("git `rm x`", 'git "$(rm x)"', "git push > file", "git push >> file", "git push &> file", "git <(rm x)"),
        *("GIT_SSH=x git push", "PATH=.; git push", "export A=1; git push", "gitk", "'git x' y", "./git push"),
        *("git push 'unclosed", "git ${x:=$(rm x)}", "git $((a[$(rm x)]))", "git <<E\n`rm x`\nE", "git push\rrm x"),
        *("git() { rm x; }; git push", "git push < /etc/passwd", "git\\\nk", "git x#;rm x", "git push >$HOME/x"),
        *("cd .. && git push", "git 'a'#;rm x", "git push\n\\\nrm x"),
    ],
)
def test_every_part_must_be_allowed(command):
    assert verdict(shell(command), allow=["Bash(git *)"]) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *("git", "git push && git fetch", "git push 2>&1 | tail -3", "git add *.py >/dev/null", "cd src && git push"),
        *("git commit -m 'a; rm x'", "git commit -m \"$(cat <<'EOF'\nrm `x` $(y)\nEOF\n)\"", "git push \\\n  origin"),
    ],
)
def test_what_a_rule_allows(command):
    assert verdict(shell(command), allow=["Bash(git *)"]) == "allow"


PARTS = {"git push": True, "ls -l": True, "git add 'a;b'": True, "rm x": False, "gitk": False, "A=1 git push": False}
JOINS = [
    "{} && {}",
    "{} || {}",
    "{}; {}",
    "{} | {}",
    "{}\n{}",
    "{} & {}",
    "({}) && {}",
    "git x $({} ); {}",
    '{}; git "$({} )"',
]
COMPOUNDS = st.recursive(
    st.sampled_from(list(PARTS.items())),
    lambda parts: st.builds(
        lambda join, a, b: (join.format(a[0], b[0]), a[1] and b[1]), st.sampled_from(JOINS), parts, parts
    ),
    max_leaves=5,
)


@given(COMPOUNDS)
def test_no_compound_command_is_allowed_unless_each_part_is(compound):
    command, each_allowed = compound
    assert verdict(shell(command), allow=["Bash(git *)"]) == "ask" or each_allowed


@pytest.mark.parametrize(
    "command", ["ls -la src", "cat a.py | wc -l", "git log --oneline -5", "grep -n x a.py", "cd src && ls"]
)
def test_plain_reading_runs_without_asking(command):
    assert verdict(shell(command)) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "cat .env",
            "cat ../x",
            "cat out/passwd",
            "cat ../*/$x",
            "cat $HOME/x",
            "cat ~/x",
            "cat .en''v",
            "cat .en\\v",
            "ls /",
        ),
        *("cat {a,.env}", "grep -f /etc/x a", "sort -o a b", "git diff --output=x", "git branch new"),
        *("git -c a=b status", "git show HEAD:.env", "git diff /etc/a /etc/b", "tail -f a", "echo x > a", "cd; ls"),
        *(
            "cat 2>/dev/null /etc/passwd",
            "cd src; cat ../../x",
            "cat - < .env",
            "cd - && ls",
        ),
        *("cat -- -/../../x", "git log -- -/../../x"),
    ],
)
def test_anything_less_plain_asks(command):
    assert verdict(shell(command)) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "rm x",
            "ls; rm x",
            "echo $(rm x)",
            "/bin/rm x",
            "sudo -u bob rm x",
            "A=1 rm x",
            "bash -c 'ls; rm x'",
            "r''m x",
        ),
        *("ls | xargs rm", "for f in *; do rm $f; done", "find . -exec rm {} +", "cat secrets/a", "echo x > a.lock"),
    ],
)
def test_a_deny_rule_holds_even_in_yolo(command):
    assert verdict(shell(command), "yolo", deny=["Bash(rm *)", "Read(secrets/**)", "Edit(*.lock)"]) == "deny"


def test_deny_beats_ask_beats_allow():
    rules = {
        "allow": ["Bash", "Edit"],
        "ask": ["Bash(git push *)", "Bash(git status)"],
        "deny": ["Bash(git push --force:*)"],
    }
    commands = ["make > log", "git push", "git status", "git push --force origin", "'git push --force x"]
    assert [verdict(shell(command), **rules) for command in commands] == ["allow", "ask", "ask", "deny", "ask"]
    assert [verdict(change(path), **rules) for path in ("a", ".git/config")] == ["allow", "ask"]
    assert verdict(shell("make"), "plan", **rules) == "deny"


@pytest.mark.parametrize(("rule", "path"), [("cafe\u0301", "caf\u00e9"), ("caf\u00e9", "cafe\u0301")])
def test_a_deny_rule_holds_however_an_accent_is_encoded(rule, path):
    assert verdict(read(f"{path}/a"), "yolo", deny=[f"Read({rule}/**)"]) == "deny"


def test_path_rules():
    deny = ["Read(secrets/**)", "Read(~/.ssh/**)", "Read(*.pem)", "Read(//var/**)", "Read(./top.txt)"]
    for path in ("secrets/a", "alias/a", "src/../secrets/a", "/home/u/.ssh/id", "/tmp/a.pem", "/var/x", "top.txt"):
        assert verdict(read(path), "yolo", deny=deny) == "deny"
        assert verdict(change(path), "yolo", deny=deny) == "deny"
    assert verdict(read("src/top.txt"), deny=deny) == "allow"
    assert [verdict(change(path), allow=["Edit(*.py)"]) for path in ("a.py", "a.js", "out/a.py")] == [
        "allow",
        "ask",
        "ask",
    ]
    assert verdict(shell("git show"), ask=deny) == "ask"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("cat .env", "it reads .env, and it may hold secrets"),
        ("cat /etc/hosts", "it reads /etc/hosts, and it is outside the project"),
        ("sort < notes.txt", "it reads notes.txt, and the rule Read(notes.txt) says to ask"),
        ("git diff", "git diff may show a file that the rule Read(notes.txt) says to ask about"),
        ("git log --left-right", "git log --left-right is not known to be read-only"),
        ("cat < $(ls)", "its shell syntax hides what it would read"),
        ("cat .env; rm a", "describe the change instead"),
        ("ls > a", "describe the change instead"),
    ],
)
def test_plan_mode_says_why_it_refuses_a_command(command, reason):
    decision = decide(use(shell(command)), policy("plan", ask=["Read(notes.txt)"], allow=["Bash"]), Disk(real))
    assert decision.verdict == "deny"
    assert reason in decision.reason


def test_tool_names():
    assert verdict(("mcp__docs__find", {}), allow=["mcp__docs"]) == "allow"
    assert verdict(("mcp__docs2__find", {}), allow=["mcp__docs", "mcp__docs__*"]) == "ask"
    assert verdict(grep("x"), deny=["grep_search"]) == "deny"
    assert verdict(("agent", {}), deny=["Agent"]) == "deny"


@pytest.mark.parametrize(
    ("asked", "said", "covered", "not_covered"),
    [
        (shell("pytest -q"), "pytest with any arguments", shell("pytest a.py | tail"), shell("pytest; rm x")),
        (shell("rm a*"), "this exact command", shell("rm a*"), shell("rm ab")),
        (shell("make"), "this exact command", shell("make"), shell("make", directory="/etc")),
        (change("a"), "all edits in this project", change("b"), change(".git/config")),
        (change("../x"), "editing /x", change("/x"), change("/y")),
        (read("/etc/a"), "reading /etc/a", read("out/a"), read("/etc/b")),
        (("mcp__a__b", {}), "any call of mcp__a__b", ("mcp__a__b", {"x": 1}), ("mcp__a__c", {})),
    ],
)
def test_always_allows_no_more_than_the_question_said(asked, said, covered, not_covered):
    decision = decide(use(asked), policy(), Disk(real))
    granted = policy()._replace(granted=frozenset([decision.grant]))
    assert decision.grant_text == said
    assert [decide(use(call), granted, Disk(real)).verdict for call in (covered, not_covered)] == ["allow", "ask"]


@pytest.mark.parametrize(
    ("call", "starts_on_no"),
    [
        (change("a.py"), False),
        (shell("make > /dev/null"), False),
        (shell("sed -i /old/d a.py"), False),
        (shell("rm -r build"), False),
        (read(".env"), True),
        (change("../x"), True),
        (change(".git/config"), True),
        (shell("cat .env"), True),
        (shell("rm -r ~/notes"), True),
        (shell("cp run.sh hook/pre-commit"), True),
        (shell("make > ../log"), True),
    ],
)
def test_the_mark_starts_on_no_for_what_is_secret_protected_or_outside(call, starts_on_no):
    disk = Disk(real, exists=lambda path: not path.startswith("/old"))
    decision = decide(use(call), policy(), disk)
    assert about_call(use(call), decision, "/p", preview=None, subagent="").starts_on_no == starts_on_no
