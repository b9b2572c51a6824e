"""`ask_user_question`."""

from shortlog_core.text import count, one_line
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters
from shortlog_core.values import Json

_OPTION = parameters(label="string", optional={"description": "string"})


class AskUserQuestion(SteeringSpec):
    name = "ask_user_question"
    title = "Ask"
    description = "Ask the user to decide what you cannot find out. They pick an option or type their own answer."
    parameters = parameters(questions=parameters(question="string", optional={"options": _OPTION}))
    aliases = ("AskUserQuestion",)
    verb = wording.ASK
    for_subagents = False
    needs_person = True

    def subject(self, use: Use, root: str) -> str:
        match use.args.get("questions"):
            case [{"question": str(question)}]:
                return wording.quoted(question, 60)
            case list(questions):
                return count(len(questions), "question")
        return "a question"

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return "Asked the user"


def rows(question: Json) -> list[str]:
    parts = ((option["label"], option.get("description")) for option in question.get("options", ()))
    return [one_line(" · ".join(filter(None, each)), 400) for each in parts]
