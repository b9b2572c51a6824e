"""What the user and the project have written for the agent: instructions, commands, skills and subagents."""

import os
import re
import time
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shortlog import disk
from shortlog.settings.config import Config
from shortlog.settings.git_state import current_branch
from shortlog_core import limits
from shortlog_core.context.prompts import Document, Surroundings, check_link, says_more, subfolders
from shortlog_core.errors import ToolError, UserError
from shortlog_core.events import Attachment
from shortlog_core.permissions import rules
from shortlog_core.permissions.policy import Policy, path_restriction, with_rules
from shortlog_core.text import one_line, short_path

if TYPE_CHECKING:
    from shortlog_core.context.subagents import CustomSubagent

_INSTRUCTION_FILES = ("AGENTS.md", "QWEN.md", "CLAUDE.md")  # a folder's first one counts
_FURTHER_INSTRUCTION_FILES = (".claude/CLAUDE.md", "CLAUDE.local.md")
_DOCUMENT_FOLDERS = ("commands", "skills", "agents")


class Project:
    """The instructions, custom commands, skills and subagents that apply in a project, read once at the start."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.warnings: list[str] = []
        root = config.root
        folders = list(disk.up_to_repository(root))  # from the repository's top down to `root`
        self._top = folders[0]
        self._user_folders = (config.folder, Path.home() / ".agents")
        self.commands: dict[str, Document] = {}
        self.subagents: dict[str, CustomSubagent] = {}
        self._skills: dict[str, Document] = {}
        self._load_documents(folders)
        self._in_prompt: set[str] = set()  # the real paths of the instruction files in the system prompt
        instruction_files = _instruction_files([config.folder, *folders])
        instructions = list(self._instructions(instruction_files, self._in_prompt, self._warn_of_left_out))
        for folder in folders:
            self._warn_of_hidden(folder / "CLAUDE.md", instructions)

        system = os.uname()
        self.surroundings = Surroundings(
            folder=root,
            platform=f"{system.sysname} {system.machine}",
            date=time.strftime("%Y-%m-%d"),
            branch=current_branch(self._top),
            instructions=instructions,
            skills=[skill for skill in self._skills.values() if not skill.user_only],
        )

    def _load_documents(self, folders: list[Path]) -> None:
        # A "home" is a folder that may hold commands/, skills/ or agents/. On a clash of names, a later one wins.
        user_folder, user_agents_folder = self._user_folders
        claude = _in_use(folder / ".claude" for folder in folders)
        shared = _in_use([user_agents_folder, *(folder / ".agents" for folder in folders)])
        own = _in_use([user_folder, *(folder / ".shortlog" for folder in folders)])
        if not (claude or shared or own):
            return
        from shortlog.settings.library import Library

        library = Library(self._config.root, self._read, self._check_link, claude=claude, shared=shared, own=own)
        self.commands = library.commands
        self.subagents = library.subagents
        self._skills = library.skills
        self.warnings += library.warnings()

    def skill_folders(self) -> Iterator[str]:
        return (os.path.realpath(os.path.dirname(skill.path)) for skill in self._skills.values())

    def subagent_named(self, name: str) -> "CustomSubagent | None":
        """The custom subagent, or None for the plain one. Raises ToolError for an unknown name."""
        if name in self.subagents:
            return self.subagents[name]
        if name in ("", "general-purpose"):  # Claude Code's name for the plain one
            return None
        choices = f", or use one of: {', '.join(self.subagents)}" if self.subagents else ""
        raise ToolError(f"No subagent is named {one_line(name)}. Leave subagent_type out{choices}.")

    # Reading files

    def _is_users(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self._user_folders)

    def _read(self, path: Path) -> str:
        """The file's text, with newlines normalised to LF. Raises UserError if it cannot or may not be read."""
        self._check_link(path)
        return _text_of(path)

    def _check_link(self, path: Path) -> None:
        """Raises UserError if a project's link leads out of the repository, to secrets, or to what a rule restricts."""
        if self._is_users(path):  # the user's own files may link anywhere
            return
        real = os.path.realpath(path)
        check_link(str(path), real, os.path.realpath(path.parent), str(self._top))
        if real != str(path) and self._is_restricted(real) and not self._is_restricted(str(path)):
            raise UserError(f"{path} is a link to a file that a deny or ask rule covers.")

    def _is_restricted(self, path: str) -> bool:
        """Whether a deny or ask rule covers reading this very path, in any case of its letters."""
        settings = self._config.settings
        policy = Policy(self._config.root, home=os.path.realpath(Path.home()), ignores_case=True)
        policy = with_rules(policy, allow=(), ask=settings.ask, deny=settings.deny, real=os.path.realpath)
        return path_restriction(rules.READ, path, policy, real=os.path.normpath) is not None

    # Instructions

    def _warn_of_left_out(self, _path: Path, error: UserError) -> None:
        self.warnings.append(f"{error} It is left out.")

    def _warn_of_hidden(self, path: Path, instructions: list[tuple[str, str]]) -> None:
        """Warns if an earlier file of its folder hides this one, and instructions are lost by that."""
        if not os.path.exists(path) or os.path.realpath(path) in self._in_prompt:
            return
        try:
            text = self._read(path)
        except UserError:
            return
        first = next(_instruction_files([path.parent]))
        if says_more(text, [given for _, given in instructions]):
            hidden = short_path(str(path), self._config.root)
            advice = f"To have both, add the line @{path.name} to {first.name}."
            self.warnings.append(f"{hidden} is not read, since {first.name} comes first. {advice}")

    def _instructions(
        self, paths: Iterable[Path], taken: set[str], on_error: Callable[[Path, UserError], None]
    ) -> Iterator[tuple[str, str]]:
        """The path and the text of each file, and then of all that they import.

        A file whose real path is in `taken` is skipped, and the others are added to it.
        """
        importing = []
        for path in paths:
            real = os.path.realpath(path)
            if real in taken:
                continue
            try:
                text = self._read(path)
            except UserError as error:
                on_error(path, error)
                continue
            taken.add(real)
            yield str(path), text
            if "@" in text and not self._is_users(path):
                importing.append((real, text))
        if importing:
            from shortlog.settings.imports import Importer

            importer = Importer(str(self._top), _text_of, self._is_restricted, on_error)
            yield from importer.imported_by(importing, taken)

    def instructions_near(self, paths: Iterable[str], known: Container[str]) -> Iterator[Attachment]:
        """The instruction files in the subfolders that lead from the project's root down to each of `paths`.

        A file is skipped if its path, relative to the root, is in `known`.
        """
        root = self.surroundings.folder
        folders = [folder for path in paths for folder in subfolders(path, root)]
        files = [
            path for path in _instruction_files(dict.fromkeys(folders)) if short_path(str(path), root) not in known
        ]
        left_out = []

        def note_left_out(path: Path, error: UserError) -> None:
            left_out.append((str(path), f"[Left out: {error}]"))

        found = list(self._instructions(files, set(self._in_prompt), note_left_out))
        for path, text in (*found, *left_out):
            name = short_path(path, root)
            if name not in known:
                yield Attachment(name, text.strip())


def _text_of(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", disk.read_text(path, limits.INSTRUCTIONS_BYTES))


def _in_use(homes: Iterable[Path]) -> list[Path]:
    return [home for home in homes if any(os.path.isdir(f"{home}/{name}") for name in _DOCUMENT_FOLDERS)]


def _instruction_files(folders: Iterable[str | Path]) -> Iterator[Path]:
    for folder in folders:
        for name in _INSTRUCTION_FILES:
            if os.access(f"{folder}/{name}", os.F_OK):
                yield Path(folder, name)
                break
        for name in _FURTHER_INSTRUCTION_FILES:
            if os.access(f"{folder}/{name}", os.F_OK):
                yield Path(folder, name)
