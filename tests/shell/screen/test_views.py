"""Both views as they are drawn."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from shortlog.screen.render import Painter
from shortlog_core import events as ev
from shortlog_core.changes.line_diff import diff
from shortlog_core.screen import blocks
from shortlog_core.screen.log import line_row
from shortlog_core.screen.pieces import pieces
from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.transcript import Transcript
from shortlog_core.session.log_entries import LoggedBatch
from support.build import batch, change, events_of, ran, step
from support.world import edit, grep, read, shell

CHANGE = {
    "diff": "@@ -7 +7 @@\n-    return now <= end\n+    return now < end",
    "changes": (change("auth/session.py", "a", "b", added=1, removed=1),),
}
READS = [step(read("auth/login.py")), step(read("auth/session.py"))]
CASES = {
    "labelled": [
        (READS, "Read the login flow"),
        ([step(edit("auth/session.py", "", ""), **CHANGE)], "Fixed the expiry check"),
    ],
    "unlabelled": [(READS, ""), ([ran("cd /project && pytest -q", "12 passed in 1s")], "")],
    "merged": [
        (READS, "Read the login flow"),
        (
            [step(grep("expires_at", path="auth/"), "auth/login.py:7:expires_at", verdict="1 match")],
            "Searched for expiry",
        ),
        ([step(read("tests/test_login.py"))], "Read test_login.py"),
    ],
    "failed": [
        ([ran("pytest -q tests/test_login.py", "E  assert 0\n1 failed, 11 passed in 1s", 1)], "Ran the login tests"),
        ([READS[0], step(read("nope.py"), "nope.py does not exist. Use glob.", "failed")], ""),
    ],
    "refused": [([step(shell("git push --force"), "The user refused.", "refused")], "")],
    "cjk": [
        (
            [step(read("文档/登录流程说明.md")), step(read("テスト/😀.txt"))],
            "阅读了登录流程的说明文档以及相关的测试文件",
        )
    ],
}


def drawn(events, compact, width, labels=None, colour=False):
    sealed = Transcript.replay(events, labels or {}, "/project", compact, 0).seal(0, force=True)
    return Painter(colour).paint(sealed, width)


@pytest.mark.parametrize("width", [40, 100])
@pytest.mark.parametrize("view", ["compact", "full"])
@pytest.mark.parametrize("case", CASES)
def test_batches(case, view, width, snapshot):
    batches = [(batch(*steps, number=number), label) for number, (steps, label) in enumerate(CASES[case], 1)]
    events = [event for done, _ in batches for event in events_of(done)]
    rows = drawn(events, view == "compact", width, {done.ids[0]: label for done, label in batches})
    assert max(map(cell_len, rows)) <= width
    assert "\n".join(rows) == snapshot


MARKDOWN = """\
## Result
The **fix** is in `__init__.py` and __main__.py: it returns List<T>, not [/bold]. See [the docs](https://example.com).

1. A first step that is long enough to wrap at the narrower width
   - a nested point
> A quotation

```python
def f():
\treturn 1
```
| file | lines |
|---|--:|
| `a.py` | 12 |
"""


@pytest.mark.parametrize("width", [40, 100])
def test_markdown(width, snapshot):
    assert "\n".join(drawn([ev.AssistantMessage.of(MARKDOWN)], True, width)) == snapshot


NASTY = [
    "\x1b[2J",
    "\x1b]0;x\x07",
    "\x1b",
    "\x9b",
    "\r",
    "\x08",
    "\u202e",
    "\ud800",
    "[/bold]",
    "<b>",
    "&#27;",
    "`",
    "\n",
    "```py\n",
]


@given(
    st.lists(st.sampled_from([*NASTY, "[a](%1b)", "|a|\n|-|\n|", "漢", "\t"]) | st.text(max_size=4)).map("".join),
    st.booleans(),
)
def test_no_text_from_a_tool_or_a_model_reaches_the_terminal_as_a_control_sequence(text, compact):
    result = {"diff": text, "verdict": text, "changes": (change(text),)}
    done = batch(
        step(read(text), text, "failed"),
        ran(text, text),
        step(edit(text, "", ""), **result),
        step((text, {text: text}), text),
    )
    events = [
        ev.UserMessage(text=text, attachments=(ev.Attachment(text),)),
        *events_of(done, text),
        ev.Notice(text=text),
        ev.UserCommand(command=text, output=text, exit_code=1),
    ]
    others = [
        blocks.Preview(text, compact, text),
        blocks.Calls(done, True),
        line_row(LoggedBatch(number=1, mark="ok", label=text, header=text, outcome=text), "#1"),
        *receipt_rows(ev.Receipt(checks=(ev.LastRun(text, False, text, 1),))),
        blocks.Divider(text),
    ]
    for row in drawn(events, compact, 40, {done.ids[0]: text}, colour=True) + Painter().paint(others, 40):
        bare = re.sub(r"\x1b\[[\d;]*m", "", row)
        assert not re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]", bare)
        assert cell_len(bare) <= 40


def test_a_long_diff_is_drawn_in_pieces_as_it_would_be_whole():
    before = b"".join(b"line %d\n" % number for number in range(1000, 3000))
    after = re.sub(rb"line (\d\d[01]0)\n", rb"other\nnew \1\n", before)
    whole = blocks.Preview(diff(before, after).text, diff=True, title="a.txt")
    runs = list(pieces([whole, blocks.Note("The end.")]))
    drawn_in_pieces = Painter(colour=False).paint([block for run in runs for block in run], 80)
    assert len(runs) == 2
    assert drawn_in_pieces == Painter(colour=False).paint([whole, blocks.Note("The end.")], 80)
