"""Keeping the system prompt and the tool list the same through a session.

Providers cache that prefix, and Claude binds its thinking to it. So it is stored at the first request, and whatever
changes later, such as the date, the branch, the mode or an MCP server's tools, is said in a message.
"""

import json
from collections.abc import Mapping, Sequence

from shortlog_core import events as ev
from shortlog_core.models.request import Tool
from shortlog_core.tools.mcp import CallByName, Foreign
from shortlog_core.tools.spec import Spec

_PLAN = "Plan mode is on: only reading is allowed. Investigate, then propose a plan, by the tool for that."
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
        self, prompt: Mapping[str, str], mode: ev.Mode, specs: Sequence[Spec], more_to_come: bool
    ) -> list[ev.Briefed]:
        """What must be said before the next request. `more_to_come`: an MCP server is still starting."""
        events, known, listed = [], self._facts, {tool.name for tool in self.tools}
        if not self.system:
            first = [*specs, CallByName()] if more_to_come else specs
            events.append(ev.Briefed(facts=dict(prompt), tools=tuple(map(_schema, first))))
            known, listed = dict(prompt), {spec.name for spec in first}
        late = [spec for spec in specs if isinstance(spec, Foreign) and spec.name not in listed]
        facts = {**prompt, **{f"the details of {spec.name}": _announced(spec) for spec in late}}
        if mode == "plan" or "mode" in known:
            facts["mode"] = _PLAN if mode == "plan" else _NO_PLAN
        changed = {key: facts.get(key, "") for key in (*known, *facts) if facts.get(key, "") != known.get(key, "")}
        added = (_schema(CallByName()),) if late and CallByName.name not in listed else ()
        return [*events, ev.Briefed(facts=changed, tools=added)] if changed else events


def _schema(spec: Spec) -> ev.Json:
    return Tool(spec.name, spec.description, spec.parameters)._asdict()


def _announced(spec: Spec) -> str:
    return f"A tool to call through {CallByName.name}: {json.dumps(_schema(spec), ensure_ascii=False)}"
