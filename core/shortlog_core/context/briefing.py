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
    """What the model has been told of its task and its tools: a fold over Briefed events."""

    def __init__(self) -> None:
        self.system = ""
        self.tools: list[Tool] = []
        self._facts: dict[str, str] = {}  # the latest paragraph on each subject

    def apply(self, event: ev.Briefed) -> str:
        """Takes an event, and returns the message for the model that it makes, or "" if it makes none."""
        self._facts |= event.facts
        self.tools += (Tool(**tool) for tool in event.tools)
        paragraphs = [paragraph or f"These no longer apply: {subject}." for subject, paragraph in event.facts.items()]
        text = "\n\n".join(paragraphs)
        if not self.system:
            self.system = text
            return ""
        if not text:
            return ""
        return f"[From shortlog, in place of anything earlier on the same subject:]\n{text}"

    def news(
        self, prompt: Mapping[str, str], mode: ev.Mode, specs: Sequence[Spec], has_servers: bool
    ) -> list[ev.Briefed]:
        """What must be said before the next request."""
        events = []
        by_name_tools: list[Spec] = []  # through these, the model reaches MCP tools that are not in its list
        if has_servers:
            by_name_tools = [CallByName(), SchemaByName()]

        if self.system:
            known = self._facts
            listed = {tool.name: tool._asdict() for tool in self.tools}
        else:
            known = dict(prompt)
            listed = {spec.name: _schema(spec) for spec in [*_first_tools(specs), *by_name_tools]}
            events.append(ev.Briefed(facts=dict(prompt), tools=tuple(listed.values())))

        unlisted = [spec for spec in _mcp_tools(specs) if listed.get(spec.name) != _schema(spec)]
        facts = {**prompt, **_about_unlisted(unlisted)}
        if mode == "plan" or "mode" in known:
            facts["mode"] = _about_mode(mode, specs)
        if changed := _changes(known, facts):
            added = []
            if unlisted:
                added = [_schema(spec) for spec in by_name_tools if spec.name not in listed]
            events.append(ev.Briefed(facts=changed, tools=tuple(added)))
        return events


def _mcp_tools(specs: Sequence[Spec]) -> list[Spec]:
    return [spec for spec in specs if isinstance(spec, Foreign)]


def _first_tools(specs: Sequence[Spec]) -> list[Spec]:
    """The tools of a session's list: the built-in ones, and those of MCP servers if they are few."""
    tools = [spec for spec in specs if not isinstance(spec, Foreign)]
    mcp_tools = _mcp_tools(specs)
    if _are_few(mcp_tools):
        tools += [spec for spec in mcp_tools if can_be_listed(spec.parameters)]
    return tools


def _about_unlisted(specs: Sequence[Spec]) -> dict[str, str]:
    """The paragraphs on MCP tools that are not in the list: each in full if they are few, or else only their names."""
    if _are_few(specs):
        return {f"the details of {spec.name}": announced(spec) for spec in specs}
    names = ", ".join(spec.name for spec in specs)
    how = f"Get one's arguments with {SchemaByName.name}, then call it through {CallByName.name}"
    return {"the MCP tools by name": f"More tools. {how}: {names}"}


def _about_mode(mode: ev.Mode, specs: Sequence[Spec]) -> str:
    if mode != "plan":
        return _NO_PLAN
    # A subagent, or a run with nobody to ask, has no tool to propose a plan by.
    can_propose = any(isinstance(spec, ExitPlanMode) for spec in specs)
    return _PLAN if can_propose else _PLAN_BY_ANSWER


def _changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """The new paragraph for each subject that differs, or "" for one that is gone."""
    changed = {}
    for subject in (*before, *after):
        paragraph = after.get(subject, "")
        if paragraph != before.get(subject, ""):
            changed[subject] = paragraph
    return changed


def _are_few(specs: Sequence[Spec]) -> bool:
    schemas = [_schema(spec) for spec in specs]
    return len(json.dumps(schemas)) <= limits.MCP_LISTED_CHARS


def _schema(spec: Spec) -> ev.Json:
    return Tool(spec.name, spec.description, spec.parameters)._asdict()


def announced(spec: Spec) -> str:
    return f"A tool to call through {CallByName.name}: {json.dumps(_schema(spec), ensure_ascii=False)}"
