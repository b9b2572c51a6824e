"""Finding and reading the custom commands, skills and subagents. It is imported only if there is a folder of them."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shortlog_core.context.documents import as_claude_code_reads, parse_document
from shortlog_core.context.prompts import YIELDING_COMMANDS, Document
from shortlog_core.errors import UserError
from shortlog_core.text import count, first_few, short_path

if TYPE_CHECKING:
    from shortlog_core.context.subagents import CustomSubagent

_MOST_NAMED = 3  # of the files that are left out, or whose restrictions are not in force


class Library:
    def __init__(
        self,
        root: str,
        read: Callable[[Path], str],
        check_link: Callable[[Path], None],
        *,
        claude: Sequence[Path],
        shared: Sequence[Path],
        own: Sequence[Path],
    ) -> None:
        """Reads Claude Code's folders, then those that all agents share, then our own. The last of a name wins."""
        self._root = root
        self._read = read
        self._check_link = check_link
        self._claude_homes = claude
        self._errors: list[UserError] = []
        self.skills = self._skills_in([*claude, *shared, *own])
        self.commands = self._claude_commands() | self._own_commands(own)
        self.subagents = self._subagents_in([*claude, *own])

    def warnings(self) -> Iterator[str]:
        """A few lines at most, however many files there are."""
        for error in self._errors[:_MOST_NAMED]:
            yield f"{error} It is left out."
        if len(self._errors) > _MOST_NAMED:
            others = count(len(self._errors) - _MOST_NAMED, "more file")
            yield f"{others} of commands, skills or subagents cannot be used either."
        documents: list[Document | CustomSubagent] = [*self.commands.values(), *self.skills.values()]
        documents += self.subagents.values()
        by_path = {short_path(document.path, self._root): document.not_in_force for document in documents}
        named = [f"{' and '.join(fields)} in {path}" for path, fields in by_path.items() if fields]
        if named:
            yield f"Not in force here: {first_few(named, _MOST_NAMED)}."

    def _document(self, name: str, path: Path) -> Document | None:
        try:
            return parse_document(name, self._read(path), str(path))
        except UserError as error:
            self._errors.append(error)
            return None

    def _files_under(self, folder: Path) -> list[Path]:
        if not os.path.isdir(folder):
            return []
        try:
            self._check_link(folder)  # or a project could have the whole disk searched at each start
        except UserError as error:
            self._errors.append(error)
            return []
        return sorted(folder.rglob("*.md"))

    def _skills_in(self, homes: Sequence[Path]) -> dict[str, Document]:
        skills = {}
        for home in homes:
            for path in sorted(home.glob("skills/*/SKILL.md")):
                skill = self._document(path.parent.name, path)
                if skill:
                    skills[skill.name] = skill
        return skills

    def _commands_in(self, homes: Sequence[Path]) -> dict[str, Document]:
        """The commands by name. That of commands/git/push.md is `git:push`."""
        commands = {}
        for folder in (home / "commands" for home in homes):
            for path in self._files_under(folder):
                name = ":".join(path.relative_to(folder).with_suffix("").parts)
                command = self._document(name, path)
                if command:
                    commands[name] = command
        return commands

    def _own_commands(self, homes: Sequence[Path]) -> dict[str, Document]:
        """Our commands, with the skills that only the user may start."""
        skills = (skill for skill in self.skills.values() if skill.user_only and not self._is_claudes(skill))
        return {skill.name: _as_command(skill) for skill in skills} | self._commands_in(homes)

    def _claude_commands(self) -> dict[str, Document]:
        """Claude Code's commands. Its skills are commands too."""
        found = self._commands_in(self._claude_homes)
        for name, skill in self.skills.items():
            # One of ours that has taken the place of Claude Code's takes its command too.
            has_claudes_name = any((home / "skills" / name).exists() for home in self._claude_homes)
            if has_claudes_name and not skill.model_only:
                found[name] = _as_command(skill)
        commands = {}
        for name, command in found.items():
            if name in YIELDING_COMMANDS:  # /commit and its like give way only to a command that was written for us
                name = f"claude:{name}"
            commands[name] = as_claude_code_reads(command._replace(name=name), self._root)
        return commands

    def _is_claudes(self, document: Document) -> bool:
        return any(Path(document.path).is_relative_to(home) for home in self._claude_homes)

    def _subagents_in(self, homes: Sequence[Path]) -> "dict[str, CustomSubagent]":
        paths = [path for home in homes for path in self._files_under(home / "agents")]
        if not paths:
            return {}
        from shortlog_core.context.subagents import parse_subagent

        subagents = {}
        for path in paths:
            try:
                subagent = parse_subagent(self._read(path), str(path))
            except UserError as error:
                self._errors.append(error)
                continue
            if subagent:
                subagents[subagent.name] = subagent
        return subagents


def _as_command(skill: Document) -> Document:
    return skill._replace(body=f"{skill.body}\n\n(From {skill.path})")
