"""`exit_plan_mode`, which shows a plan and asks to carry it out."""

from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters
from shortlog_core.tools.wording import Verb


class ExitPlanMode(SteeringSpec):
    name = "exit_plan_mode"
    title = "Propose"
    description = "Only in plan mode: show your plan, in Markdown, and ask to carry it out."
    parameters = parameters(plan="string")
    aliases = ("ExitPlanMode",)
    verb = wording.PROPOSE
    excerpt = "none"  # the screen shows none of a successful call's output
    for_subagents = False

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        first_line = use.text("plan").strip().partition("\n")[0]
        if not first_line.startswith("#"):
            return self.verb, "a plan"
        return self.verb, f"the plan {wording.quoted(first_line.lstrip('# '), 60)}"

    def subject(self, use: Use, root: str) -> str:
        return "a plan"

    def prose(self, use: Use) -> str:
        """The Markdown to show to the user."""
        return use.text("plan")

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return "Proposed a plan"
