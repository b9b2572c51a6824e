"""The question that asks the user to approve a plan and leave plan mode, and what follows from the answer."""

from shortlog_core.events import Mode, ToolResult
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.text import one_line

QUESTION = Question(
    "going on with this plan",  # shown after the word "Allow"
    Preview(text=""),
    for_session="edits without asking",
    takes_words=True,  # the user may type feedback, which sends the plan back
)

_NOT_APPROVED = "The user did not approve the plan, so plan mode stays on."


def outcome(call_id: str, answer: Answer) -> tuple[Mode, ToolResult]:
    """The mode that follows from the answer about a plan, and what the model is told."""
    if not answer.allows:
        return "plan", _not_approved(call_id, answer)
    # The choice "session" accepts what QUESTION offers for the session: edits without asking.
    mode: Mode = "auto-edit" if answer.choice == "session" else "default"
    output = "The user approved the plan, and plan mode is off. Carry it out."
    return mode, ToolResult(call_id=call_id, status="ok", output=output, verdict=f"approved; now in {mode} mode")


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
