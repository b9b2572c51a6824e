"""What the user is asked, what their answer means, and what the model is told of it."""

from typing import Literal, NamedTuple

from shortlog_core.events import ToolResult
from shortlog_core.permissions.policy import Decision, Policy
from shortlog_core.permissions.rules import parse_rule
from shortlog_core.text import one_line
from shortlog_core.tools.spec import Use

QUIET_SECONDS = 0.4  # how long a question must have been shown before typing can answer it


class Preview(NamedTuple):
    """What a question is about: a diff, a command or a list."""

    text: str
    diff: bool = False  # `text` is a diff
    title: str = ""
    brief: bool = False  # if the diff creates a file, only the file's first lines are shown
    files: tuple[tuple[str, bytes | None, bytes | None], ...] = ()  # (path, old bytes, new bytes), for an editor
    path: str = ""  # the changed file, whose name selects the diff's syntax highlighting
    continues: bool = False  # a long diff is shown in pieces, and this is not the first


class Question(NamedTuple):
    text: str  # what follows the word "Allow" in the prompt
    preview: Preview
    reason: str = ""
    for_session: str = ""  # what the answer `a` would allow for the session; if empty, `a` is not offered
    takes_words: bool = False  # free text is a valid answer: it refuses the call, and is passed on to the model
    rules: tuple[str, ...] = ()  # the rules that the answer `always` would save; if none, it is not offered
    purpose: str = ""  # why the model makes the call, in its own words
    call_id: str = ""
    editable: str = ""  # text that the user may change in their editor before they answer
    editable_name: str = ""  # what that text is, such as "the messages"


class Answer(NamedTuple):
    choice: Literal["once", "session", "always", "no", "nobody", "edited"]  # "nobody": there is no one to ask
    words: str = ""  # what the user typed to explain a refusal or, for "edited", made of the editable text

    @property
    def allows(self) -> bool:
        return self.choice in ("once", "session", "always")


def about_call(use: Use, decision: Decision, root: str, preview: Preview | None, subagent: str) -> Question:
    text = use.spec.asking(use, root)
    if subagent:
        text += f" (subagent: {one_line(subagent, limit=40)})"
    return Question(
        text,
        preview or Preview(use.spec.in_full(use)),
        reason=decision.reason,
        for_session=decision.grant_text,
        takes_words=True,
        rules=decision.rules,
        purpose=one_line(use.spec.purpose(use)),
    )


def is_reply(draft_began: float, shown_at: float | None) -> bool:
    """Whether the text being typed answers the question, given when the typing began and the question appeared.

    Text begun before the user could have read the question is an ordinary message.
    """
    return shown_at is not None and draft_began - shown_at >= QUIET_SECONDS


def read_answer(text: str, question: Question) -> Answer | None:
    """The answer that the user typed, or None if the text does not answer this question."""
    text = text.strip()
    word = text.rstrip(".!").lower()
    if word in ("y", "yes"):
        return Answer("once")
    if word in ("n", "no"):
        return Answer("no")
    if word == "a" and question.for_session:
        return Answer("session")
    if word == "always" and question.rules:
        return Answer("always")
    if word in ("a", "always"):  # this question does not offer that choice, and it must not be taken for a refusal
        return None
    if text and question.takes_words:
        return Answer("no", words=text)
    return None


def after(answer: Answer, decision: Decision, policy: Policy) -> Policy:
    """The policy, extended with whatever the answer allows from now on."""
    if answer.choice == "always":
        saved = (parse_rule(text)._replace(saved=True) for text in decision.rules)
        return policy._replace(allow=(*policy.allow, *saved))
    if answer.choice == "session" and decision.grant:
        return policy._replace(granted=policy.granted | {decision.grant})
    return policy


def denied(call_id: str, decision: Decision) -> ToolResult:
    """The result of a call that a rule or the mode forbids."""
    return _refused(call_id, f"Refused: {decision.reason}.", verdict=f"refused: {decision.reason}")


def blocked(call_id: str, reason: str) -> ToolResult:
    """The result of a call that a hook refused."""
    output = f"The user's hook refused this call:\n{reason}"
    return _refused(call_id, output, verdict=f"refused by a hook: {one_line(reason, limit=80)}")


def refusal(call_id: str, answer: Answer) -> ToolResult:
    """The result of a call that was asked about and not allowed."""
    if answer.choice == "nobody":
        return _refused(call_id, "Refused: this call needs the user's approval, and nobody can be asked in this run.")
    if answer.words:
        output = f"The user refused this call, and said:\n{answer.words}"
        return _refused(call_id, output, verdict=f'refused: "{one_line(answer.words, limit=80)}"', said=answer.words)
    return _refused(call_id, "The user refused this call. Do not try it another way; ask what they want.")


def refused_with_its_batch(call_id: str) -> ToolResult:
    return _refused(call_id, "This call did not run: the user refused another call of this batch, and said why.")


def interrupted_instead(call_id: str) -> ToolResult:
    return _refused(call_id, "The user interrupted the turn instead of allowing this call. It did not run.")


def _refused(call_id: str, output: str, *, verdict: str = "", said: str = "") -> ToolResult:
    return ToolResult(call_id=call_id, status="refused", output=output, verdict=verdict, said=said)
