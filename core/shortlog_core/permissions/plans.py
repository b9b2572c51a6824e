"""The question that asks the user to approve a plan and leave plan mode, and what follows from the answer."""

from dataclasses import replace

from shortlog_core.events import Mode, ToolResult
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.text import one_line

_NOT_APPROVED = "The user did not approve the plan, so plan mode stays on."


def question(call_id: str, plan: str, edited: str) -> Question:
    """`edited` is the user's version of the plan, or "". The model's own is on the screen already."""
    return Question(
        "Go ahead with your version of the plan" if edited else "Go ahead with this plan",
        Preview(edited),
        for_session="all edits in this project",
        takes_words=True,  # the user may type feedback, which sends the plan back
        call_id=call_id,
        editable=(edited or plan).strip() + "\n",
        editable_name="the plan",
        yes="yes, and ask before each edit",
        no="no, keep planning",
    )


def users_version(plan: str, from_editor: str) -> str:
    """The plan as the user saved it, or "" if that is the model's own or is empty."""
    edited = from_editor.replace("\r\n", "\n").strip()
    return "" if edited == plan.strip() else edited


def outcome(call_id: str, answer: Answer, edited: str) -> tuple[Mode, ToolResult]:
    """The mode that follows from the answer about a plan, and what the model is told."""
    mode: Mode = "plan"
    if answer.allows:
        mode = "auto-edit" if answer.choice == "session" else "default"
        output = "The user approved the plan, and plan mode is off. Carry it out."
        result = ToolResult(call_id=call_id, status="ok", output=output, verdict=f"approved; now in {mode} mode")
    else:
        result = _not_approved(call_id, answer)
    if edited:
        output = f"{result.output}\n\nThe user edited the plan first. This version replaces yours:\n\n{edited}"
        result = replace(result, output=output, verdict=f"edited and {result.verdict}")
    return mode, result


def _not_approved(call_id: str, answer: Answer) -> ToolResult:
    verdict = "not approved"
    if answer.choice == "nobody":  # there is no user to ask
        output = "Nobody can approve a plan in this run. Give it as your answer."
    elif answer.words:
        output = f"{_NOT_APPROVED} They said:\n{answer.words}"
        verdict = f'sent back: "{one_line(answer.words, limit=80)}"'
    else:
        output = f"{_NOT_APPROVED} Ask what they want changed."
    return ToolResult(call_id=call_id, status="refused", output=output, verdict=verdict, said=answer.words)
