"""`ask_user_question`, which puts questions with options to the user."""

from shortlog_core.text import one_line
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters
from shortlog_core.values import Json

_OPTION = parameters(label="string", optional={"description": "string"})
_QUESTION = parameters(question="string", optional={"options": _OPTION})  # an array of _OPTION objects


class AskUserQuestion(SteeringSpec):
    name = "ask_user_question"
    title = "Ask"
    description = "Ask the user to decide what you cannot find out. They pick an option or type their own answer."
    parameters = parameters(questions=_QUESTION)  # `questions` is an array of _QUESTION objects
    aliases = ("AskUserQuestion",)
    verb = wording.ASK
    for_subagents = False
    needs_person = True

    def subject(self, use: Use, root: str) -> str:
        match use.args.get("questions"):
            case [{"question": str(question)}]:  # exactly one question
                return wording.quoted(question, 60)
            case [{"question": str(question)}, *others]:
                return f"{wording.quoted(question, 60)} and {len(others)} more"
        return "a question"

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return "Asked the user"


def option_rows(question: Json) -> list[str]:
    """A question's options as the user sees them, one line each."""
    rows = []
    for option in question.get("options", ()):
        parts = [part for part in (option["label"], option.get("description")) if part]
        rows.append(one_line(" · ".join(parts), 400))
    return rows
