"""The effect of `ask_user_question`: asking each question in turn."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.text import one_line
from shortlog_core.tools.builtin.ask_user_question import option_rows


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    if not task.args["questions"]:
        raise ToolError("questions is empty.")
    answers = []
    exchanges = []
    for question in task.args["questions"]:
        answer = await _ask(task, question)
        answers.append(answer)
        exchanges.append(f"{question['question']}\nThe user answered: {answer}")
    return task.done("\n".join(exchanges), verdict=one_line("; ".join(answers), 100))


async def _ask(task: Task, question: ev.Json) -> str:
    """The label of the option that the user picks, or what they type instead."""
    answer = await task.caller.choose(question["question"], option_rows(question))
    if answer is None:
        raise ToolError("No answer came. Go on as you think best, and say what you assumed.")
    if isinstance(answer, int):
        return str(question["options"][answer]["label"])
    return answer
