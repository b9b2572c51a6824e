"""Keeping the system prompt and the tool list the same through a session.

Providers cache that prefix, and Claude binds its thinking to it. So it is stored at the first request, and whatever
changes later, such as the date, the branch, the mode or an MCP server's tools, is said in a message.
"""

import json
from collections.abc import Mapping, Sequence

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.models.request import Tool
from shortlog_core.tools.builtin.exit_plan_mode import ExitPlanMode
from shortlog_core.tools.mcp import CallByName, Foreign, SchemaByName
from shortlog_core.tools.schemas import can_be_listed
from shortlog_core.tools.spec import Spec

_PLAN = "Plan mode is on: only reading is allowed. Investigate, then propose a plan, by the tool for that."
_PLAN_BY_ANSWER = "Plan mode is on: only reading is allowed. Investigate, then answer with your findings or your plan."
_NO_PLAN = "Plan mode is off: you may make changes."


class Briefing:
    def __init__(self) -> None:
        self.system = ""
        self.tools: list[Tool] = []
        self._facts: dict[str, str] = {}

    def apply(self, event: ev.Briefed) -> str:
        """Returns the message that it makes, if any."""
        self._facts |= event.facts
        self.tools += (Tool(**tool) for tool in event.tools)
        text = "\n\n".join(text or f"These no longer apply: {subject}." for subject, text in event.facts.items())
        if not self.system:
            self.system = text
            return ""
        return f"[From shortlog, in place of anything earlier on the same subject:]\n{text}" if text else ""

    def news(
        self, prompt: Mapping[str, str], mode: ev.Mode, specs: Sequence[Spec], has_servers: bool
    ) -> list[ev.Briefed]:
        """What must be said before the next request."""
        events, known, listed = [], self._facts, {tool.name: tool._asdict() for tool in self.tools}
        foreign = [spec for spec in specs if isinstance(spec, Foreign)]
        by_name = [CallByName(), SchemaByName()] if has_servers else []
        if not self.system:
            fitting = [spec for spec in foreign if can_be_listed(spec.parameters)] if _are_few(foreign) else []
            first = [*(spec for spec in specs if spec not in foreign), *fitting, *by_name]
            listed = {spec.name: _schema(spec) for spec in first}
            events.append(ev.Briefed(facts=dict(prompt), tools=(*listed.values(),)))
            known = dict(prompt)
        unlisted = [spec for spec in foreign if listed.get(spec.name) != _schema(spec)]
        if _are_few(unlisted):
            facts = {**prompt, **{f"the details of {spec.name}": announced(spec) for spec in unlisted}}
        else:
            names = ", ".join(spec.name for spec in unlisted)
            how = f"Get one's arguments with {SchemaByName.name}, then call it through {CallByName.name}"
            facts = {**prompt, "the MCP tools by name": f"More tools. {how}: {names}"}
        if mode == "plan" or "mode" in known:
            facts["mode"] = _about_mode(mode, specs)
        changed = {key: facts.get(key, "") for key in (*known, *facts) if facts.get(key, "") != known.get(key, "")}
        added = tuple(_schema(spec) for spec in by_name if unlisted and spec.name not in listed)
        return [*events, ev.Briefed(facts=changed, tools=added)] if changed else events


def _about_mode(mode: ev.Mode, specs: Sequence[Spec]) -> str:
    """A subagent, or a run with nobody to ask, has no tool to propose a plan by."""
    if mode != "plan":
        return _NO_PLAN
    return _PLAN if any(isinstance(spec, ExitPlanMode) for spec in specs) else _PLAN_BY_ANSWER


def _are_few(specs: Sequence[Spec]) -> bool:
    return len(json.dumps([*map(_schema, specs)])) <= limits.MCP_LISTED_CHARS


def _schema(spec: Spec) -> ev.Json:
    return Tool(spec.name, spec.description, spec.parameters)._asdict()


def announced(spec: Spec) -> str:
    return f"A tool to call through {CallByName.name}: {json.dumps(_schema(spec), ensure_ascii=False)}"
