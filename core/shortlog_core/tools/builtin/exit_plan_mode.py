"""`exit_plan_mode`, which shows a plan and asks to carry it out."""

from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters


class ExitPlanMode(SteeringSpec):
    name = "exit_plan_mode"
    title = "Propose"
    description = "Only in plan mode: show your plan, in Markdown, and ask to carry it out."
    parameters = parameters(plan="string")
    aliases = ("ExitPlanMode",)
    verb = wording.PROPOSE
    excerpt = "none"  # the screen shows none of a successful call's output
    for_subagents = False

    def subject(self, use: Use, root: str) -> str:
        return "a plan"

    def prose(self, use: Use) -> str:
        """The Markdown to show to the user."""
        return use.text("plan")

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        """A short account of the call, for the model that writes the label."""
        return "Proposed a plan"
