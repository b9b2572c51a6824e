"""The way out of plan mode."""

from shortlog_core.events import Mode, ToolResult
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.text import one_line

QUESTION = Question("going on with this plan", Preview(""), for_session="edits without asking", takes_words=True)


def outcome(call_id: str, answer: Answer) -> tuple[Mode, ToolResult]:
    if answer.allows:
        mode: Mode = "auto-edit" if answer.choice == "session" else "default"
        output = "The user approved the plan, and plan mode is off. Carry it out."
        return mode, ToolResult(call_id=call_id, status="ok", output=output, verdict=f"approved; now in {mode} mode")
    if answer.choice == "nobody":
        output = "Nobody can approve a plan in this run. Give it as your answer."
    else:
        output = "The user did not approve the plan, so plan mode stays on. "
        output += f"They said:\n{answer.words}" if answer.words else "Ask what they want changed."
    verdict = f'sent back: "{one_line(answer.words, 80)}"' if answer.words else "not approved"
    return "plan", ToolResult(call_id=call_id, status="refused", output=output, verdict=verdict, said=answer.words)
