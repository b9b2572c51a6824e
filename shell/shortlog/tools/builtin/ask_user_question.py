"""`ask_user_question`."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.text import one_line
from shortlog_core.tools.builtin.ask_user_question import rows


@directly
async def plan(task: Task) -> ev.ToolResult:
    if not task.args["questions"]:
        raise ToolError("questions is empty.")
    answers = []
    for question in task.args["questions"]:
        answer = await task.caller.choose(question["question"], rows(question))
        if answer is None:
            raise ToolError("No answer came. Go on as you think best, and say what you assumed.")
        answers.append(question["options"][answer]["label"] if isinstance(answer, int) else answer)
    pairs = zip(task.args["questions"], answers, strict=True)
    said = "\n".join(f"{question['question']}\nThe user answered: {answer}" for question, answer in pairs)
    return task.done(said, one_line("; ".join(answers), 100))
