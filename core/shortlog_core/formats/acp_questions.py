"""The Agent Client Protocol: asking the user through `session/request_permission`, and reading the answer.

The protocol requires a tool call id in every request. A question that is not about a tool call has no such id, so the
functions here take `own_id`, a made-up id to send in its place.
"""

import posixpath
from collections.abc import Sequence

from shortlog_core.events import Json
from shortlog_core.formats import acp_content
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.text import printable


def permission(question: Question, root: str, own_id: str) -> Json:
    """The request that asks a permission question. Each option's id is a value of `Answer.choice`."""
    title = f"{question.text}?"
    if question.reason:
        title += f" ({question.reason})"
    call: Json = {"toolCallId": question.call_id or own_id, "title": printable(title)}
    if question.preview.text:
        call["content"] = _content_of(question.preview, root)
    return {"toolCall": call, "options": _options_of(question)}


def _options_of(question: Question) -> list[Json]:
    if question.text.startswith("Allow "):
        yes = "Allow"
        for_session = f"Allow {question.for_session} for this session"
        no = "Refuse"
    else:  # such as a plan or an undo
        yes = question.yes.capitalize()
        for_session = f"Yes, and {question.for_session} for this session"
        no = question.no.capitalize()
    options = [_option("once", yes, kind="allow_once")]
    if question.for_session:
        options.append(_option("session", for_session, kind="allow_always"))
    if question.rules:  # the allow rules that "always" would save
        options.append(_option("always", f"Always allow {', '.join(question.rules)}", kind="allow_always"))
    options.append(_option("no", no, kind="reject_once"))
    return options


def choice(title: str, names: Sequence[str], own_id: str) -> Json:
    """A multiple-choice question, sent as a permission request since the protocol has no other way to ask.

    Each option's id is its index in `names`.
    """
    options = [_option(str(index), name, kind="allow_once") for index, name in enumerate(names)]
    options.append(_option("no", "None of these", kind="reject_once"))
    return {"toolCall": {"toolCallId": own_id, "title": title}, "options": options}


def chosen_option(answer: Json, request: Json) -> str:
    """The id of the option that the user chose, or "" if the answer names none that was offered."""
    outcome = answer.get("outcome")
    if not isinstance(outcome, dict):
        return ""
    chosen = outcome.get("optionId")
    offered = [option["optionId"] for option in request["options"]]
    return str(chosen) if chosen in offered else ""


def _option(option_id: str, name: str, kind: str) -> Json:
    return {"optionId": option_id, "name": name, "kind": kind}


def _content_of(preview: Preview, root: str) -> list[Json]:
    if not preview.files:
        return [acp_content.code(preview.text)]
    return [acp_content.file_diff(posixpath.join(root, path), old, new) for path, old, new in preview.files]
