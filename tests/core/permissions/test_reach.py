"""How far a rule reaches: no further than its question showed, and as far as the disk's names do."""

import pytest

from shortlog_core.permissions import questions
from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.listing import granted_in_brief
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import EDITS, Grant, Policy, with_rules
from shortlog_core.permissions.rules import parse_rule
from support.build import use
from support.world import edit, grep, read, shell

LINKS = {"/tmp": "/private/tmp", "/p/alias": "/p/secrets", "/p/docs": "/home/u/.ssh"}
POLICY = Policy("/p", "/home/u")


def real(path):
    for link, target in LINKS.items():
        if f"{path}/".startswith(f"{link}/"):
            return target + path.removeprefix(link)
    return path


def decision(call, policy=POLICY):
    return decide(use(call), policy, Disk(real))


def ruled(policy=POLICY, allow=(), ask=(), deny=()):
    return with_rules(policy, map(parse_rule, allow), map(parse_rule, ask), map(parse_rule, deny), real)


def change(path):
    return edit(path, "a", "b")


def fetch(url, **more):
    return "web_fetch", {"url": url, **more}


@pytest.mark.parametrize(
    "call",
    [
        shell("python3 - <<'EOF'\nprint(1)\nEOF"),
        shell("psql app <<'EOF'\nselect 1;\nEOF"),
        shell("echo ls | sh"),
        shell("sqlite3 app.db < change.sql"),
        ("list_directory", {"path": "/x/docs"}),
        shell("TARGET=$HOME ./clean"),
        fetch("http://example.com", address="10.0.0.1"),
    ],
)
def test_always_is_not_offered_where_no_rule_can_say_it(call):
    assert decision(call).verdict == "ask"
    assert decision(call).rules == ()


@pytest.mark.parametrize(
    ("asked", "other"),
    [
        (shell("python3"), shell("python3 <<'EOF'\nprint(2)\nEOF")),
        (shell("psql app"), shell("echo 'drop table a' | psql app")),
        (shell("rm '$X'"), shell("rm $X")),
        (shell("rm '?'"), shell("rm ?")),
        (shell("deno eval 'console.log(1)'"), shell("deno eval 'Deno.exit(1)'")),
        (grep("x", path="/home/u"), read("/home/u/.ssh/id_rsa")),
        (change("a.py"), change(".env")),
        (change("/x/new"), change("/x/new/inner")),
        (fetch("http://localhost:3000"), fetch("http://localhost:2375")),
        (fetch("http://example.com"), fetch("http://example.com:8443")),
        (fetch("http://example.com"), fetch("http://example.com", address="10.0.0.1")),
    ],
)
@pytest.mark.parametrize("answer", ["always", "session"])
def test_an_answer_covers_no_more_than_its_question_showed(asked, other, answer):
    policy = questions.after(questions.Answer(answer), decision(asked), POLICY)
    assert decision(asked, policy).verdict == "allow"
    assert decision(other, policy).verdict == "ask"


def test_allowing_a_listing_allows_no_search():
    listing = ("list_directory", {"path": "/x/docs"})
    policy = questions.after(questions.Answer("session"), decision(listing), POLICY)
    assert decision(listing, policy).verdict == "allow"
    assert decision(grep("pin", path="/x/docs"), policy).verdict == "ask"


@pytest.mark.parametrize(
    ("rule", "call", "verdict"),
    [
        ("Bash(tee log)", shell("echo a | tee log"), "allow"),
        ("Bash(python3 a.py)", shell("echo a | python3 a.py"), "allow"),
        ("Bash(python3 *)", shell("echo a | python3 -"), "allow"),
        ("Bash(python3 -)", shell("echo a | python3 -"), "ask"),
        ("WebFetch(domain:localhost)", fetch("http://localhost:3000"), "allow"),
        ("Read(//etc)", read("/etc/hosts"), "allow"),
        ("Edit(*.env)", change("prod.env"), "allow"),
        ("Edit", change("prod.env"), "ask"),
        ("Edit(//tmp/**)", change("/tmp/a"), "allow"),
        ("Edit(//tmp/**)", change("/private/tmp/a"), "allow"),
        ("Edit(docs/**)", change("docs/config"), "ask"),
    ],
)
def test_what_a_written_rule_allows(rule, call, verdict):
    assert decision(call, ruled(allow=[rule])).verdict == verdict


@pytest.mark.parametrize(("rule", "path"), [("Read(//tmp/**)", "/private/tmp/a"), ("Read(alias/**)", "secrets/a")])
def test_a_deny_rule_holds_where_its_folder_leads(rule, path):
    assert decision(read(path), ruled(deny=[rule])).verdict == "deny"


@pytest.mark.parametrize(
    ("rule", "call"),
    [
        ("Read(secrets/**)", read("Secrets/x")),
        ("Read(~/Private/**)", read("/HOME/u/private/x")),
        ("Read(secrets/**)", shell("cat SECRETS/x")),
        ("Edit(*.lock)", change("uv.LOCK")),
        ("Bash(rm *)", shell("RM x")),
    ],
)
@pytest.mark.parametrize(("ignores_case", "verdict"), [(True, "deny"), (False, "allow")])
def test_case_counts_in_a_deny_rule_only_where_it_does_for_the_disk(rule, call, ignores_case, verdict):
    policy = ruled(POLICY._replace(mode="yolo", ignores_case=ignores_case), deny=[rule])
    assert decision(call, policy).verdict == verdict


@pytest.mark.parametrize(
    ("mode", "grants", "said"),
    [
        ("default", [], ""),
        ("default", [EDITS], "edits allowed"),
        ("default", [EDITS, Grant("prefix", "pytest")], "edits and pytest allowed"),
        ("auto-edit", [EDITS, Grant("prefix", "pytest")], "pytest allowed"),
        ("plan", [Grant("read", "/etc/hosts")], "reading hosts allowed"),
        (
            "default",
            [EDITS, Grant("command", "make\nall"), Grant("host", "a.org")],
            "edits, make all and 1 more allowed",
        ),
        ("plan", [EDITS, Grant("prefix", "pytest")], ""),
        ("yolo", [Grant("read", "/etc/a")], ""),
    ],
)
def test_what_the_status_line_says_of_answers(mode, grants, said):
    assert granted_in_brief(POLICY._replace(mode=mode, granted=frozenset(grants))) == said
