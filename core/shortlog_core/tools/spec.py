"""All that the rest of the program knows of a tool. No other code asks which tool a call is for."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.text import one_line, short_path
from shortlog_core.tools.wording import CALL, Verb, file_name, shown
from shortlog_core.values import Json

ToolKind = Literal["read", "edit", "execute", "delegate", "fetch", "steer", "other"]


class Access(NamedTuple):
    """What a call would touch, with paths as the model gave them. Permissions judge this, not the tool's name."""

    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    script: Script | None = None
    folder: str = ""  # where the script runs
    url: str = ""
    address: str = ""  # what the URL's host has turned out to be
    names_only: bool = False  # of `reads`, it shows no content
    unknown: bool = False  # it may do anything


class Quote(Protocol):
    """Puts a call's text into a label's evidence, with secrets masked before anything is cut."""

    @property
    def hidden(self) -> bool:
        """The call touches a file of secrets, so none of its content may be quoted."""

    def __call__(self, text: str, limit: int, tail: int = 0) -> str:
        """On one line, in at most `limit` characters, `tail` of them from the end."""

    def path(self, path: str) -> str: ...

    def masked(self, text: str) -> str:
        """Whole, and with its lines."""


class Use:
    """One call of a tool, with the arguments under our names. They may still be wrong: see `arguments.checked`."""

    __slots__ = ("_access", "args", "spec")

    def __init__(self, spec: "Spec", given: Json) -> None:
        self.spec = spec
        self.args = given
        for theirs, ours in spec.argument_aliases.items():
            if theirs in given and self.args.get(ours) is None:  # given twice, it stays, and the check names it
                self.args = {key: value for key, value in self.args.items() if key != theirs} | {ours: given[theirs]}
        self._access: Access | None = None

    def text(self, name: str) -> str:
        value = self.args.get(name)
        return "" if value is None else str(value)

    @property
    def access(self) -> Access:
        """Worked out once: for a command, this is the one parse."""
        if self._access is None:
            self._access = self.spec.access(self)
        return self._access

    @property
    def places(self) -> list[str]:
        """The paths that it may be working in."""
        access = self.access
        words = (word for command in (access.script.commands if access.script else ()) for word in command.words[1:20])
        named = [f"{access.folder or '.'}/{word}" if word[0] != "/" else word for word in words if 0 < len(word) < 200]
        return [path for path in (*access.reads, *access.writes, access.folder, *named[:50]) if "\0" not in path]

    @property
    def only_looks(self) -> bool:
        return self.spec.only_looks(self)


def parameters(*, optional: Json | None = None, **required: str | Json) -> Json:
    """The JSON schema of a tool's arguments.

    Each argument is written as "type", "type: description", "one|of|these", or the schema of a list's items.
    """
    arguments = required | (optional or {})
    properties = {name: _argument_schema(shorthand) for name, shorthand in arguments.items()}
    return {"type": "object", "properties": properties, "required": list(required)}


def _argument_schema(shorthand: str | Json) -> Json:
    if isinstance(shorthand, dict):
        return {"type": "array", "items": shorthand}
    if "|" in shorthand:
        return {"type": "string", "enum": shorthand.split("|")}
    kind, _, description = shorthand.partition(": ")
    if description:
        return {"type": kind, "description": description}
    return {"type": kind}


class Spec:
    """The defaults are for a tool of which nothing is known: it asks, runs alone, and shows its arguments."""

    name: str
    title: str  # in the full view
    description = ""
    parameters: Json
    aliases: Sequence[str] = ()  # other agents' names for it
    argument_aliases: Mapping[str, str] = MappingProxyType({})  # theirs to ours
    free_text: Sequence[str] = ()  # arguments that are a file's content, and may hold any character
    checks_itself = False  # its arguments are passed on as they are

    kind: ToolKind = "other"
    rule = ""  # the kind of permission rule that its name stands for, if not only for itself
    parallel = False  # it may run beside its neighbours in a batch
    for_subagents = True
    needs_person = False
    cuts_own_output = False  # and says how to get the rest
    value_aliases: Mapping[str, str] = MappingProxyType({})  # other agents' words for an argument's choices
    known = True

    verb: Verb = CALL
    merges = False  # its batches may share a line on screen
    header_is_label = False  # alone in a batch, it needs no request for a label
    excerpt: Literal["none", "head", "tail"] = "head"  # what is worth showing of its output, if it worked

    def suits(self, model: str) -> bool:
        """Whether this model is offered it. It is taken from any."""
        return True

    def check(self, args: Json) -> None:
        """Raises ToolError for arguments that are of the right types, and still cannot be taken."""

    def access(self, use: Use) -> Access:
        return Access(unknown=True)

    def only_looks(self, use: Use) -> bool:
        """It can only have read, listed or searched. This informs labels, and grants nothing."""
        return self.kind == "read"

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        """What it does, and to what, in a few words: for a header."""
        return self.verb, self.subject(use, root)

    def subject(self, use: Use, root: str) -> str:
        """Its file, pattern or command, on one line."""
        return one_line(" ".join(f"{key}={value}" for key, value in use.args.items()))

    def asking(self, use: Use, root: str) -> str:
        """What follows "Allow" in a question."""
        return f"{self.verb.running} {self.subject(use, root)}"

    def in_full(self, use: Use) -> str:
        """All of what a question is about, where its first line cannot say it."""
        return "" if self.kind == "read" else "\n".join(f"{key}: {value}" for key, value in use.args.items())

    def purpose(self, use: Use) -> str:
        """What the model says that the call is for."""
        return ""

    def prose(self, use: Use) -> str:
        """Markdown in the call that is meant for the user."""
        return ""

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        """What the fast model is told of the call."""
        return f"Called {self.title}: " + quote(" ".join(f"{key}={value!r}" for key, value in use.args.items()), 200)

    def falls_short_of_intent(self, use: Use) -> bool:
        """Beside such a call, a small model reports what was intended as if it had happened."""
        return False

    def names(self, use: Use) -> Sequence[str]:
        """Whatever in the call may be a file's name."""
        return (*use.access.reads, *use.access.writes)

    def outcome(self, use: Use, ok: bool, exit_code: int | None, output: str) -> Outcome:
        """Of a call that some other program ran."""
        return Outcome(failed=not ok)


class SteeringSpec(Spec):
    """A tool that touches nothing but the session itself."""

    kind = "steer"
    header_is_label = True

    def access(self, use: Use) -> Access:
        return Access()

    def only_looks(self, use: Use) -> bool:
        return True


class FileSpec(Spec):
    """A tool that works on the one file `file_path`."""

    argument_aliases: Mapping[str, str] = dict.fromkeys(("path", "absolute_path", "filePath"), "file_path")
    excerpt = "none"  # a file's first lines say less than its name

    def access(self, use: Use) -> Access:
        path = (use.text("file_path"),)
        return Access(reads=path) if self.kind == "read" else Access(writes=path)

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, file_name(use.text("file_path")) or "a file"

    def subject(self, use: Use, root: str) -> str:
        return shown(short_path(use.text("file_path"), root)) if use.text("file_path") else ""


class SearchSpec(Spec):
    """A tool that looks through the folder `path`."""

    argument_aliases: Mapping[str, str] = MappingProxyType({"dir_path": "path", "directory": "path"})
    kind = "read"
    parallel = merges = True
    names_only = True

    def access(self, use: Use) -> Access:
        return Access(reads=(use.text("path") or ".",), names_only=self.names_only)
