"""`agent`, which starts a subagent."""

from shortlog_core.text import one_line
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Access, Quote, Spec, Use, parameters
from shortlog_core.tools.wording import Verb

_REQUIRED = {"description": "string: 3 to 5 words", "prompt": "string"}


class AgentTool(Spec):
    name = "agent"
    title = "Agent"
    description = (
        "Give a self-contained task, such as a wide search, to a subagent that has your tools but not this "
        "conversation. Returns its final answer. Several in one reply run at once."
    )
    parameters = parameters(**_REQUIRED, optional={"subagent_type": "string: a custom subagent's name"})
    aliases = ("Task",)
    kind = "delegate"
    verb = wording.DELEGATE
    parallel = True
    for_subagents = False

    def without_custom_subagents(self) -> Spec:
        plain = AgentTool()
        plain.parameters = parameters(**_REQUIRED, optional=None)
        return plain

    def access(self, use: Use) -> Access:
        return Access()  # nothing to permit here: each of the subagent's own calls is judged separately

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        description = use.text("description")
        if not description:
            return self.verb, "a task"
        return self.verb, wording.quoted(description, 60)

    def subject(self, use: Use, root: str) -> str:
        return one_line(use.text("description"), 60)

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        task = f"{use.text('description')}. {use.text('prompt')}"
        return f"Asked a subagent: {quote(task, 200)}"
