"""A custom subagent, which a Markdown file defines. The file can take rights away, but it cannot give any."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.context.documents import FrontMatter
from shortlog_core.context.prompts import CAUTIONS
from shortlog_core.text import one_line, well_formed
from shortlog_core.tools.calls.tool_lists import is_listed
from shortlog_core.tools.spec import Spec

_MOST_NAME_CHARS = 64
_MOST_DESCRIPTION_CHARS = 400  # each is in every request, and many go on with pages of examples


class CustomSubagent(NamedTuple):
    name: str
    description: str
    prompt: str
    path: str
    tools: Sequence[str] | None  # None: all that a plain subagent has
    disallowed_tools: Sequence[str]
    model: str  # as it was written
    read_only: bool
    most_requests: int
    not_in_force: tuple[str, ...]  # what would restrict it in Claude Code

    @property
    def role(self) -> str:
        """The start of its system prompt."""
        return well_formed(f"{self.prompt}\n\n{CAUTIONS}".strip())

    def has_tool(self, spec: Spec) -> bool:
        if is_listed(spec, self.disallowed_tools):
            return False
        return self.tools is None or is_listed(spec, self.tools)


def parse_subagent(text: str, path: str) -> CustomSubagent | None:
    """None for a file with neither a name nor a description, such as a README. Raises UserError for a broken one."""
    fields = FrontMatter(text, path)
    if not fields.word("name") and not fields.word("description"):
        return None
    file_name, _ = posixpath.splitext(posixpath.basename(path))
    tools = fields.items("tools")
    not_in_force = [tool for tool in tools or () if _has_pattern(tool)]
    if fields.word("hooks"):
        not_in_force.append("hooks")
    if fields.word("isolation"):
        not_in_force.append("isolation")
    return CustomSubagent(
        name=one_line(fields.word("name") or file_name, _MOST_NAME_CHARS),
        description=one_line(fields.description(), _MOST_DESCRIPTION_CHARS),
        prompt=fields.body,
        path=path,
        tools=tools,
        disallowed_tools=fields.items("disallowedTools") or (),
        model=one_line(fields.word("model")),
        read_only=fields.word("permissionMode") == "plan",
        most_requests=_most_requests(fields.word("maxTurns")),
        not_in_force=tuple(not_in_force),
    )


def _has_pattern(tool: str) -> bool:
    """Whether it is like `Bash(git *)`. `Agent(…)` needs no word, since a subagent here starts no others."""
    return "(" in tool and not tool.endswith("(*)") and not tool.startswith(("Agent(", "Task("))


def _most_requests(written: str) -> int:
    if written.isdecimal() and len(written) < 10 and int(written) > 0:
        return min(int(written), limits.SUBAGENT_REQUESTS)
    return limits.SUBAGENT_REQUESTS


def with_listing(
    prompt: Mapping[str, str], subagents: Mapping[str, CustomSubagent], tools: Iterable[Spec]
) -> dict[str, str]:
    """The main agent's system prompt with a list of the subagents, if one of its `tools` can start them."""
    if not any(tool.kind == "delegate" for tool in tools):
        return dict(prompt)
    lines = ["Custom subagents. When one fits a task that you hand on, give its name as subagent_type:"]
    lines += (f"- {subagent.name}: {subagent.description}" for subagent in subagents.values())
    return {**prompt, "the custom subagents": well_formed("\n".join(lines))}
