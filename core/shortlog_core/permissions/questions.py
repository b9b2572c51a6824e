"""What the user is asked, what their answer means, and what the model is told of it."""

from typing import Literal, NamedTuple

from shortlog_core.events import ToolResult
from shortlog_core.permissions.policy import Decision, Policy
from shortlog_core.permissions.rules import parse_rule
from shortlog_core.text import one_line
from shortlog_core.tools.spec import Use

QUIET_SECONDS = 0.4


class Preview(NamedTuple):
    """What a question is about: a diff, a command or a list."""

    text: str
    diff: bool = False
    title: str = ""
    brief: bool = False  # of a new file, only the first lines are shown
    files: tuple[tuple[str, bytes | None, bytes | None], ...] = ()  # each path, before and after, for an editor
    path: str = ""  # whose language a diff is in


class Question(NamedTuple):
    text: str  # what follows "Allow"
    preview: Preview
    reason: str = ""
    for_session: str = ""  # what `a` would allow; if empty, `a` is not offered
    takes_words: bool = False  # other text is a refusal that the model gets
    rules: tuple[str, ...] = ()  # what `always` would save; if none, it is not offered
    purpose: str = ""  # in the model's own words
    call_id: str = ""


class Answer(NamedTuple):
    choice: Literal["once", "session", "always", "no", "nobody"]  # "nobody": there is no one to ask
    words: str = ""

    @property
    def allows(self) -> bool:
        return self.choice in ("once", "session", "always")


def about_call(use: Use, decision: Decision, root: str, preview: Preview | None, subagent: str) -> Question:
    text = use.spec.asking(use, root) + (f" (subagent: {one_line(subagent, 40)})" if subagent else "")
    preview, purpose = preview or Preview(use.spec.in_full(use)), one_line(use.spec.purpose(use))
    return Question(text, preview, decision.reason, decision.grant_text, True, decision.rules, purpose)


def is_reply(draft_began: float, shown_at: float | None) -> bool:
    """A draft begun before the user can have read the question is a message."""
    return shown_at is not None and draft_began - shown_at >= QUIET_SECONDS


def read_answer(text: str, question: Question) -> Answer | None:
    """None for text that does not answer this question."""
    word = text.strip().rstrip(".!").lower()
    if word in ("y", "yes"):
        return Answer("once")
    if word in ("n", "no"):
        return Answer("no")
    if word == "a":
        return Answer("session") if question.for_session else None
    if word == "always":
        return Answer("always") if question.rules else None
    return Answer("no", text.strip()) if text.strip() and question.takes_words else None


def after(answer: Answer, decision: Decision, policy: Policy) -> Policy:
    if answer.choice == "always":
        saved = (parse_rule(text)._replace(saved=True) for text in decision.rules)
        return policy._replace(allow=(*policy.allow, *saved))
    granted = answer.choice == "session" and decision.grant
    return policy._replace(granted=policy.granted | {decision.grant}) if granted else policy


def denied(call_id: str, decision: Decision) -> ToolResult:
    return _refused(call_id, f"Refused: {decision.reason}.", f"refused: {decision.reason}")


def blocked(call_id: str, reason: str) -> ToolResult:
    return _refused(
        call_id, f"The user's hook refused this call:\n{reason}", f"refused by a hook: {one_line(reason, 80)}"
    )


def refusal(call_id: str, answer: Answer) -> ToolResult:
    if answer.choice == "nobody":
        return _refused(call_id, "Refused: this call needs the user's approval, and nobody can be asked in this run.")
    if answer.words:
        output = f"The user refused this call, and said:\n{answer.words}"
        return _refused(call_id, output, f'refused: "{one_line(answer.words, 80)}"', answer.words)
    return _refused(call_id, "The user refused this call. Do not try it another way; ask what they want.")


def refused_with_its_batch(call_id: str) -> ToolResult:
    return _refused(call_id, "This call did not run: the user refused another call of this batch, and said why.")


def interrupted_instead(call_id: str) -> ToolResult:
    return _refused(call_id, "The user interrupted the turn instead of allowing this call. It did not run.")


def _refused(call_id: str, output: str, verdict: str = "", said: str = "") -> ToolResult:
    return ToolResult(call_id=call_id, status="refused", output=output, verdict=verdict, said=said)
