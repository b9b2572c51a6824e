"""What the user is asked, what their answer means, and what the model is told of it."""

import re
from typing import Literal, NamedTuple

from shortlog_core.events import ToolResult
from shortlog_core.permissions.policy import Decision, Policy
from shortlog_core.permissions.rules import parse_rule
from shortlog_core.text import one_line
from shortlog_core.tools.spec import Use

QUIET_SECONDS = 0.4  # how long a question must have been shown before typing can answer it

# A line allows only if it has nothing but these words. One that merely starts with a yes is asked about again, so a
# phrase that is missing here costs one more key, and a condition such as "yes but…" is never taken for consent.
_YES = r"(?:y|yes|yeah|yep|ok|okay|sure|go ahead|do it|please do|proceed|looks good|sounds good|lgtm)"
_COURTESY = r"(?:please|thanks|thank you)"


class Preview(NamedTuple):
    """What a question is about: a diff, a command or a list."""

    text: str
    diff: bool = False  # `text` is a diff
    title: str = ""
    files: tuple[tuple[str, bytes | None, bytes | None], ...] = ()  # (path, old bytes, new bytes), for an editor
    path: str = ""  # the changed file, whose name selects the diff's syntax highlighting
    continues: bool = False  # no blank line goes above it, as for the later pieces of a long diff


class Question(NamedTuple):
    text: str  # without its question mark, and starting with a verb: "Allow editing a.py", "Undo #3"
    preview: Preview
    reason: str = ""
    for_session: str = ""  # what the answer `a` would allow for the session; if empty, `a` is not offered
    takes_words: bool = False  # free text is a valid answer: it refuses the call, and is passed on to the model
    rules: tuple[str, ...] = ()  # the rules that the answer `always` would save; if none, it is not offered
    purpose: str = ""  # why the model makes the call, in its own words
    call_id: str = ""
    editable: str = ""  # text that the user may change in their editor before they answer
    editable_name: str = ""  # what that text is, such as "the messages"
    starts_on_no: bool = False  # a bare Enter refuses, since a careless yes could do harm
    yes: str = "yes"  # what the answer `y` means
    no: str = "no"


class Answer(NamedTuple):
    choice: Literal["once", "session", "always", "no", "nobody", "edited"]  # "nobody": there is no one to ask
    words: str = ""  # what the user typed to explain a refusal or, for "edited", made of the editable text

    @property
    def allows(self) -> bool:
        return self.choice in ("once", "session", "always")


def about_call(use: Use, decision: Decision, root: str, preview: Preview | None, subagent: str) -> Question:
    text = f"Allow {use.spec.asking(use, root)}"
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
        starts_on_no=bool(decision.reason),  # only an unusual call has a reason, such as a secret or a path outside
    )


def is_reply(draft_began: float, shown_at: float | None) -> bool:
    """Whether the text being typed answers the question, given when the typing began and the question appeared.

    Text begun before the user could have read the question is an ordinary message.
    """
    return shown_at is not None and draft_began - shown_at >= QUIET_SECONDS


def read_answer(text: str, question: Question) -> Answer | None:
    """The answer that the user typed, or None if the text does not answer this question."""
    text = text.strip()
    word = _bare_words(text)
    if re.fullmatch(rf"{_YES}(?: {_YES})*", word):
        return Answer("once")
    if word in ("n", "no", "nope"):
        return Answer("no")
    if word == "a" and question.for_session:
        return Answer("session")
    if word == "always" and question.rules:
        return Answer("always")
    if names_a_lasting_yes(text):  # this question does not offer it, and it must not be taken for a refusal
        return None
    if text and question.takes_words and not starts_with_yes(text):
        return Answer("no", words=text)
    return None


def names_a_lasting_yes(text: str) -> bool:
    """Whether the text is `a` or `always`, which only some questions offer."""
    return _bare_words(text) in ("a", "always")


def starts_with_yes(text: str) -> bool:
    return re.match(rf"{_YES}\b", _bare_words(text)) is not None


def _bare_words(text: str) -> str:
    """The text in lower case, without courtesies and most punctuation. A question mark stays: "ok?" is no consent."""
    words = " ".join(re.sub(r"[,.!]", " ", text.lower()).split())
    return re.sub(rf" {_COURTESY}\b", "", words)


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
