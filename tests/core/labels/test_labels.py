import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.context.suggestions import clean_suggestion
from shortlog_core.labels import (
    batch_of,
    clean_label,
    contradiction,
    fast_path_label,
    is_stale,
    label_messages,
    mask_secrets,
    should_label,
    truncate,
)
from shortlog_core.labels.evidence import evidence
from shortlog_core.labels.gate import VARIABLES, labels_enabled
from shortlog_core.labels.health import Health
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from support.build import batch, ran, step
from support.world import edit, grep, read, write

READS = batch(step(read("auth/login.py"), "import session"), step(read("auth/token.py"), "def next_token(): ..."))
EDITED = batch(step(edit("auth/login.py", "<=", "<")))
FAILED = batch(ran("pytest -q | tail", "1 failed, 11 passed in 0.2s"))
PASSED = batch(ran("pytest -q", "12 passed in 0.2s"))
LINT_FAILED = batch(ran("ruff check", "Found 2 errors.", 1), ran("pytest -q", "12 passed in 0.2s"))
NO_MODULE = batch(ran("python -c 'import yaml'", "ModuleNotFoundError: No module named 'yaml'", 1))


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("- Read the loader", "Read the loader"),
        ('• Label: "`Ran the tests`".', "Ran the tests"),
        ("**Summary:** Fixed the date", "Fixed the date"),
        ("「修复了登录」", "修复了登录"),
        ("Fixed the date\n\nIt was wrong.", "Fixed the date"),
        ("<think>Hmm.\nOK.</think>\nRead a.txt", "Read a.txt"),
        ("Hmm.</think>Read a.txt", "Read a.txt"),
        ("<think>never closed", ""),
        ("Here is the label:\n```text\nRead a.txt\n```", "Read a.txt"),
        ("Read\x1b[2J a\u202e.txt\x07", "Read a.txt"),
        ("__init__.py", "__init__.py"),
        ("Renamed `a` to `b`", "Renamed `a` to `b`"),
        ("`a` and `b`", "`a` and `b`"),
        ("'Read the user's file'", "Read the user's file"),
        ("*.py files listed", "*.py files listed"),
        ("Failed to build docs", "Failed to build docs"),
        ("Error handling added", "Error handling added"),
        ('"' * 10 + "Deep" + '"' * 10, "Deep"),
        ("x" * 150, "x" * 99 + "…"),
        *((refusal, "") for refusal in ("API error: 500", "Error: no", "I can’t help", "Unable to say", "我无法总结")),
        *((refusal, "") for refusal in ("抱歉，不行", "Lo siento, no", "Извините, нет", "", "```", '""')),
    ],
)
def test_cleaning(reply, label):
    assert clean_label(reply) == label


PIECES = [
    "- ",
    "*",
    "**",
    "•",
    '"',
    "'",
    "`",
    "```",
    "“",
    "”",
    "Label:",
    "\n",
    " ",
    ".",
    ":",
    "<think>",
    "</think>",
    "\x1b",
]


@given(st.lists(st.sampled_from([*PIECES, "Read a", "x" * 60, "Error:", "1. ", "<thi", "nk>"]) | st.text(max_size=3)))
def test_cleaning_is_idempotent(pieces):
    label = clean_label("".join(pieces))
    assert clean_label(label) == label
    assert len(label) <= 100
    assert "\n" not in label


@given(st.text(), st.integers(0, 40), st.integers(0, 50))
def test_truncation_keeps_within_its_limit(text, limit, tail):
    cut = truncate(text, limit, tail=tail)
    assert len(cut) <= limit
    assert cut == text or len(text) > limit


def test_truncation_keeps_both_ends():
    assert truncate("abcdefghijklmnop", 10, tail=4) == "abc … mnop"


@pytest.mark.parametrize(
    ("values", "setting", "on"),
    [
        ((), None, True),
        ((), False, False),
        (("TRUE",), False, True),
        (("0", "1"), True, False),
        (("", "False"), True, False),
        (("maybe",), False, False),
    ],
)
def test_the_variable_beats_the_setting(values, setting, on):
    assert labels_enabled(dict(zip(VARIABLES, values, strict=False)), setting) is on


def test_the_gate():
    assert should_label(FAILED, enabled=True, fast_model="quick")
    assert not should_label(READS, enabled=False, fast_model="quick")
    assert not should_label(READS, enabled=True, fast_model=None)
    assert not should_label(READS, enabled=True, fast_model="quick", interrupted=True)
    assert not should_label(batch(step(read("a"), status="refused")), enabled=True, fast_model="quick")


def test_the_fast_path_is_for_one_successful_read():
    assert fast_path_label(batch(step(read("/project/src/a.txt")))) == "Read a.txt"
    assert not any(
        map(fast_path_label, [READS, EDITED, batch(step(grep("x"))), batch(step(read("a"), status="failed"))])
    )


def test_bookkeeping_needs_no_request():
    assert fast_path_label(batch(step(("TaskUpdate", {"taskId": "1"})), step(("TaskUpdate", {"taskId": "2"}))))


def test_staleness():
    assert is_stale(["a", "b"], {"c"})
    assert not is_stale(["a", "b"], {"a"})


@pytest.mark.parametrize(
    ("label", "done"),
    [
        ("Read session.py", READS),
        ("读取了config.py文件", READS),
        ("Read the legacy_mode flag", READS),
        ("Fixed the login bug", READS),
        ("Read the code and updated it", READS),
        ("修复了登录", READS),
        ("Ran the login tests", READS),
        ("Failed to read the code", READS),
        ("Let me read the code", READS),
        ("import session", READS),
        ("Fixed the login test", PASSED),
        ("Ran tests, 3 passed", PASSED),
        ("Ran tests and pushed", batch(ran("make"))),
        ("Tests passed", FAILED),
        ("Tests passed", LINT_FAILED),
        ("Ran the linter (2 issues), tests passed", batch(ran("ruff check", "Found 2 errors.", 1))),
        ("Found one problem, tests passed", FAILED),
        ("Ran the import check, all good", NO_MODULE),
        ("All tests pass, none failed", FAILED),
        ("测试通过", FAILED),
        ("Fixed the failing test", FAILED),
        ("Created notes.md", batch(step(write("notes.md", "x"), status="failed"))),
        ("Found the handler", batch(ran("grep -r handler .", "", 1))),
        ('Changed "freq" to "freq" in the check', EDITED),
        ("Tested the expiry check", EDITED),
        ("Read the files you specified", READS),
        ("Read app.py", batch(step(("glob", {"pattern": "app.py"}), "app.py"))),
        ("Looked for routes in app.py", batch(ran("find . -name '*.py'", "./app.py"))),
    ],
)
def test_the_guard_rejects(label, done):
    assert contradiction(label, done)


@pytest.mark.parametrize(
    ("label", "done"),
    [
        ("Read login.py and next_token", READS),
        ("Read the updated Node.js login", READS),
        ("读取了login.py文件", READS),
        ("Прочитал код входа", READS),
        ("Fixed the expiry check", EDITED),
        ("Ran tests, 1 failed, 11 passed", FAILED),
        ("Ran the login tests", FAILED),
        ("Führte die Tests aus", FAILED),
        ("Verified the fix, 12 passed", PASSED),
        ("Searched for routes, found app.py", batch(ran("grep -rl route .", "./app.py"))),
        ("Looked for app.py", batch(step(("glob", {"pattern": "app.py"}), "app.py"))),
        ("Ran the linter (2 issues), tests passed", LINT_FAILED),
        ("Ran the import check, module missing", NO_MODULE),
        ("Failed to import yaml: absent dependency", NO_MODULE),
        ("Renamed initRepo to initHookRepo", batch(step(edit("hook.go", "initRepo", "initHookRepo")))),
        ("Confirmed that the new test fails", FAILED),
        ("Tried to push, rejected by the remote", batch(ran("git push", "! [rejected] main", 1))),
        ("Formatted the code and ran the tests", batch(ran("ruff format && pytest", "12 passed in 0.2s"))),
        ("Installed requests", batch(ran("pip install requests"))),
    ],
)
def test_the_guard_lets_through(label, done):
    assert contradiction(label, done) is None


SECRET = "Zq8xW3vK9mT2pL7rN5sB4dH6"


@pytest.mark.parametrize(
    "text",
    [
        *(prefix + SECRET for prefix in ("sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "xoxb-", "hf_", r"a\nsk-")),
        f"AIza{SECRET}{SECRET}",
        f"https://bob:{SECRET}@example.com/x",
        f"export STRIPE_SECRET_KEY={SECRET}",
        f"PGPASSWORD='two {SECRET}' psql",
        f'{{"access_token": "{SECRET}"}}',
        f"password: {SECRET}",
        f'api_key: str = "{SECRET}"',
        f"curl -H 'Authorization: Basic {SECRET}' x",
        f"curl -u bob:{SECRET} x",
        f"mysql -u root -p{SECRET}",
        f"deploy --token {SECRET}",
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}",
        f"{SECRET * 3}\n{SECRET}",
    ],
)
def test_secrets_are_masked(text):
    assert SECRET[:12] not in mask_secrets(text)


@pytest.mark.parametrize(
    "text", ["token = next(tokens)", "password: str", "task-list-item-renderer-1", "if token == x:"]
)
def test_code_is_not_taken_for_a_secret(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    "done",
    [
        ran("cat .env", f"PLAIN={SECRET}"),
        ran(f"echo PLAIN={SECRET} >> config/.env.local"),
        ran("grep -r PLAIN .", f"./.env:PLAIN={SECRET}"),
        step(edit(".env", "PLAIN=x", f"PLAIN={SECRET}")),
        step(write("deploy.pem", SECRET)),
        step(("mcp__fs__read", {"path": "/home/u/.ssh/id_rsa"}), SECRET),
        step(("mcp__web__get", {"headers": {"X-Api-Key": SECRET}})),
        *(ran(f"./deploy {'x' * cut} ghp_{SECRET}") for cut in range(40, 100, 6)),  # the header cuts these
        ran("git commit -F message", f"[main 1a2b3c4] {'x' * 44} ghp_{SECRET}\n 1 file changed"),
        *(step(grep(f"{'x' * cut} ghp_{SECRET}")) for cut in range(20, 60, 6)),
        *(ran("make", "x " * cut + f"ghp_{SECRET} " + "y" * cut, 1) for cut in range(30, 52, 3)),
    ],
)
def test_no_part_of_a_secret_is_in_a_request(done):
    assert SECRET[:4] not in json.dumps(label_messages(batch(done)))


@pytest.mark.parametrize(
    ("done", "draft"),
    [
        (step(read(".env"), "A=1"), "Draft: Read a.py and .env"),
        (step(write(".env", "A=1")), "Draft: Read a.py; Wrote .env"),
    ],
)
def test_a_batch_that_touches_secrets_has_a_draft_too(done, draft):
    assert evidence(batch(step(read("a.py"), "x"), done)).startswith(draft)


def test_the_keys_in_use_are_masked_everywhere():
    messages = label_messages(
        batch(step(grep("plain-looking"), "plain-looking")), "plain-looking", secrets=["plain-looking"]
    )
    assert "plain" not in json.dumps(messages)


def test_evidence_goes_where_the_meaning_is():
    context = "".join(f"unchanged line {n}\n" for n in range(50))
    assert (
        evidence(batch(step(edit("/project/a.py", context + "x = 1", context + "x = 2"))))
        == "Draft: Edited a.py\nEdited a.py\nOld: x = 1\nNew: x = 2"
    )
    failing = batch(ran("cd app && pytest 2>&1", context + "2 failed in 1s", 1))
    assert evidence(failing).endswith("\nRan: pytest\nFAILED: 2 failed")
    assert evidence(batch(ran("./deploy", context + "now live"))).endswith("now live")


PATCH = "*** Begin Patch\n*** Update File: a.py\n kept\n-x = 1\n+x = 2\n*** End Patch"


@pytest.mark.parametrize(
    ("call", "quoted"),
    [
        (edit("a.py", "a\nb", "a"), "Edited a.py\nRemoved: b"),
        (edit("a.go", "", "// Why.\nfunc f() {}"), "Edited a.go\nAdded: func f() {} // Why."),
        (edit("a.py", "# Old.", "# New."), "Edited a.py\nOld: # Old.\nNew: # New.\nOnly comments changed."),
        (edit("a.md", "# Old", "# New"), "Edited a.md\nOld: # Old\nNew: # New"),
        (edit("a.md", "a b c d e f g", "a b c d e f h"), "Edited a.md\nOld: c d e f g\nNew: c d e f h"),
        (write("a.py", "import os\nrun()"), "Wrote a.py\nAdded: run() import os"),
        (("apply_patch", {"patch": PATCH}), "Edited a.py\nOld: x = 1\nNew: x = 2"),
    ],
)
def test_an_edit_is_quoted_from_what_tells_most(call, quoted):
    _, _, after_draft = evidence(batch(step(call))).partition("\n")
    assert after_draft == quoted


def test_the_whole_is_capped_and_failures_go_first():
    text = evidence(batch(*(ran(f"./job{n} " + "x" * 300, "y " * 300) for n in range(40)), ran("./last", "boom", 1)))
    assert len(text) <= 4000
    assert text.split("\n")[1:3] == ["Ran: ./last", "FAILED: boom"]
    assert text.endswith("more calls")


def test_the_intent_is_left_out_where_it_would_be_taken_for_the_result():
    assert "Goal: fix it" in evidence(READS, "fix it")
    assert "fix it" not in evidence(FAILED, "fix it")
    assert "fix it" not in evidence(EDITED, "fix it")


def test_requests_share_all_but_their_last_message():
    assert label_messages(READS, "one")[:-1] == label_messages(FAILED, "二つ目です")[:-1]


@pytest.mark.parametrize(
    ("said", "hint"),
    [
        ("我先看一下 login.py 的代码", "in Chinese"),
        ("テストを実行します", "in Japanese"),
        ("Je vais lire le code", 'language of "Je vais'),
        ("Сначала прочитаю код", 'language of "Сначала'),
    ],
)
def test_the_label_is_asked_for_in_the_conversations_language(said, hint):
    assert hint in label_messages(FAILED, request=said)[-1]["content"]


def test_an_english_label_is_given_no_first_word():
    assert label_messages(FAILED, "Let me create a hook in a new file:")[-1]["content"] == evidence(FAILED)


def test_the_label_functions_work_on_plain_data():
    done = batch_of([{"name": "run_shell_command", "args": {"command": "pytest | tail"}, "output": "1 failed in 1s"}])
    assert done.failed
    assert contradiction(clean_label('"Tests passed"'), done) == "claims success, but a call failed"


def test_a_rejected_option_is_left_out_and_three_failures_pause():
    model = Model("openai/quick")
    health = Health()
    for message in (
        "Unsupported: 'temperature'",
        "Use 'max_completion_tokens', not 'max_tokens'",
        "Thinking is required",
    ):
        health = health.after_failure(ModelError("rejected", message), health.options(model), 0)
    assert health.options(model) == {"max_completion_tokens": 1560}
    for _ in range(3):
        assert not health.paused(1)
        health = health.after_failure(ModelError("auth", "bad key"), {}, 0)
    assert health.paused(1)
    assert not health.paused(301)
    assert not health.after_success().paused(1)


@pytest.mark.parametrize(
    ("reply", "shown"), [('"commit this"', "commit this"), ("NONE", ""), ("!rm x", ""), ("see @.env", "")]
)
def test_suggestions(reply, shown):
    assert clean_suggestion(reply) == shown
