"""Keeping the system prompt and the tool list the same through a session.

These two form the prefix of every request. Providers cache the prefix, and changing it would invalidate Claude's
earlier thinking blocks. So the prefix is stored at the first request. Later changes, such as to the date, the branch,
the mode or an MCP server's tools, are sent as messages.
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
_PLAN_WITHOUT_TOOL = (
    "Plan mode is on: only reading is allowed. Investigate, then answer with your findings or your plan."
)
_NO_PLAN = "Plan mode is off: you may make changes."


class Briefing:
    """What the model has been told of its task and its tools: a fold over Briefed events."""

    def __init__(self) -> None:
        self.system = ""
        self.tools: list[Tool] = []
        self._facts: dict[str, str] = {}  # the latest paragraph for each subject, such as "mode" or "the skills"

    def apply(self, event: ev.Briefed) -> str:
        """Folds in an event, and returns the message that tells the model of it, or "" if none is needed."""
        self._facts |= event.facts
        self.tools += (Tool(**tool) for tool in event.tools)
        # An empty paragraph withdraws its subject.
        paragraphs = [paragraph or f"These no longer apply: {subject}." for subject, paragraph in event.facts.items()]
        text = "\n\n".join(paragraphs)
        if not self.system:  # the first event becomes the system prompt itself
            self.system = text
            return ""
        if not text:
            return ""
        return f"[From shortlog, in place of anything earlier on the same subject:]\n{text}"

    def news(
        self, prompt: Mapping[str, str], mode: ev.Mode, specs: Sequence[Spec], has_servers: bool
    ) -> list[ev.Briefed]:
        """The events to emit before the next request: the first briefing, and any changes since the last one.

        `prompt` is the current system prompt, as a paragraph for each subject. `has_servers` says whether any MCP
        servers are configured.
        """
        events = []
        # With these two tools, the model can inspect and call MCP tools that are not in its fixed tool list.
        proxy_tools: list[Spec] = []
        if has_servers:
            proxy_tools = [CallByName(), SchemaByName()]

        if self.system:  # the first briefing has been sent
            told = self._facts
            listed = {tool.name: tool._asdict() for tool in self.tools}
        else:
            told = dict(prompt)
            listed = {spec.name: _schema(spec) for spec in [*_first_tools(specs), *proxy_tools]}
            events.append(ev.Briefed(facts=dict(prompt), tools=tuple(listed.values())))

        # MCP tools that are missing from the fixed tool list, or whose schema has changed since.
        unlisted = [spec for spec in _mcp_tools(specs) if listed.get(spec.name) != _schema(spec)]
        facts = {**prompt, **_about_unlisted(unlisted)}
        if mode == "plan" or "mode" in told:  # the mode goes unmentioned until plan mode is first used
            facts["mode"] = _about_mode(mode, specs)
        if changed := _changed_paragraphs(told, facts):
            added = []
            if unlisted:  # the model needs the proxy tools to call these, so the tool list may have to grow after all
                added = [_schema(spec) for spec in proxy_tools if spec.name not in listed]
            events.append(ev.Briefed(facts=changed, tools=tuple(added)))
        return events


def _mcp_tools(specs: Sequence[Spec]) -> list[Spec]:
    return [spec for spec in specs if isinstance(spec, Foreign)]


def _first_tools(specs: Sequence[Spec]) -> list[Spec]:
    """The tools to list in the first request: the built-in ones, plus the MCP tools if their schemas are small."""
    tools = [spec for spec in specs if not isinstance(spec, Foreign)]  # `Foreign` is the spec of an MCP tool
    mcp_tools = _mcp_tools(specs)
    if _fit_in_prompt(mcp_tools):
        tools += [spec for spec in mcp_tools if can_be_listed(spec.parameters)]
    return tools


def _about_unlisted(specs: Sequence[Spec]) -> dict[str, str]:
    """The paragraphs that describe MCP tools missing from the tool list: full schemas if they fit, or else names."""
    if _fit_in_prompt(specs):
        return {f"the details of {spec.name}": announced(spec) for spec in specs}
    names = ", ".join(spec.name for spec in specs)
    how = f"Get one's arguments with {SchemaByName.name}, then call it through {CallByName.name}"
    return {"the MCP tools by name": f"More tools. {how}: {names}"}


def _about_mode(mode: ev.Mode, specs: Sequence[Spec]) -> str:
    if mode != "plan":
        return _NO_PLAN
    # A subagent, or a run with no user to ask, is not given the tool that proposes a plan.
    can_propose = any(isinstance(spec, ExitPlanMode) for spec in specs)
    return _PLAN if can_propose else _PLAN_WITHOUT_TOOL


def _changed_paragraphs(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """The new paragraph for each subject that differs, or "" for one that is gone."""
    changed = {}
    for subject in (*before, *after):
        paragraph = after.get(subject, "")
        if paragraph != before.get(subject, ""):
            changed[subject] = paragraph
    return changed


def _fit_in_prompt(specs: Sequence[Spec]) -> bool:
    schemas = [_schema(spec) for spec in specs]
    return len(json.dumps(schemas)) <= limits.MCP_LISTED_CHARS


def _schema(spec: Spec) -> ev.Json:
    return Tool(spec.name, spec.description, spec.parameters)._asdict()


def announced(spec: Spec) -> str:
    """The paragraph that describes an MCP tool which is not in the tool list."""
    return f"A tool to call through {CallByName.name}: {json.dumps(_schema(spec), ensure_ascii=False)}"
