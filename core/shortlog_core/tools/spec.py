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

# Bounds on the words of a command that are taken for paths.
_MOST_WORDS_OF_A_COMMAND = 20
_MOST_PATHS_OF_A_SCRIPT = 50
_LONGEST_PATH = 199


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
        """Whether the call touches a file of secrets, so that none of its content may be quoted."""

    def __call__(self, text: str, limit: int, tail: int = 0) -> str:
        """The text on one line, in at most `limit` characters, `tail` of them from the end."""

    def path(self, path: str) -> str: ...

    def masked(self, text: str) -> str:
        """The whole text, with its lines kept and its secrets masked."""


class Use:
    """One call of a tool, with the arguments under our names. They may be wrong: see `checked_arguments`."""

    __slots__ = ("_access", "args", "spec")

    def __init__(self, spec: "Spec", args: Json) -> None:
        self.spec = spec
        self.args = _under_our_names(args, spec.argument_aliases)
        self._access: Access | None = None

    def text(self, name: str) -> str:
        value = self.args.get(name)
        return "" if value is None else str(value)

    @property
    def access(self) -> Access:
        """What the call would touch. It is worked out once, since for a command that takes a parse."""
        if self._access is None:
            self._access = self.spec.access(self)
        return self._access

    @property
    def places(self) -> list[str]:
        """The paths that it may be working in."""
        access = self.access
        paths = [*access.reads, *access.writes, access.folder]
        if access.script:
            paths += _arguments_as_paths(access.script, access.folder or ".")
        return [path for path in paths if "\0" not in path]

    @property
    def only_looks(self) -> bool:
        return self.spec.only_looks(self)


def _under_our_names(args: Json, aliases: Mapping[str, str]) -> Json:
    """The arguments with other agents' names replaced. One that comes under both names keeps both, and is refused."""
    renamed = args
    for theirs, ours in aliases.items():
        if theirs in args and renamed.get(ours) is None:
            renamed = renamed | {ours: args[theirs]}
            del renamed[theirs]
    return renamed


def _arguments_as_paths(script: Script, folder: str) -> list[str]:
    paths = []
    for command in script.commands:
        for word in command.words[1:_MOST_WORDS_OF_A_COMMAND]:
            if word and len(word) <= _LONGEST_PATH:
                paths.append(word if word.startswith("/") else f"{folder}/{word}")
    return paths[:_MOST_PATHS_OF_A_SCRIPT]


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
    """A tool's description: what the model is told of it, how its calls are judged, and how they are shown.

    The defaults are for a tool of which nothing is known: it asks, runs alone, and shows its arguments.
    """

    # What it is called and what it takes.
    name: str
    title: str  # in the full view
    description = ""
    parameters: Json
    aliases: Sequence[str] = ()  # other agents' names for it
    argument_aliases: Mapping[str, str] = MappingProxyType({})  # theirs to ours
    value_aliases: Mapping[str, str] = MappingProxyType({})  # other agents' words for an argument's choices
    free_text: Sequence[str] = ()  # arguments that are a file's content, and may hold any character
    checks_itself = False  # its arguments are passed on as they are

    # How it is judged and run.
    kind: ToolKind = "other"
    rule = ""  # the kind of permission rule that its name stands for, if not only for itself
    parallel = False  # it may run beside its neighbours in a batch
    for_subagents = True
    needs_person = False
    cuts_own_output = False  # and says how to get the rest
    known = True  # false for a name that is neither built in nor an MCP tool's

    # How it is shown.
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
        """Whether the call can only have read, listed or searched. This informs labels, and grants nothing."""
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
        if self.kind == "read":
            return ""
        return "\n".join(f"{key}: {value}" for key, value in use.args.items())

    def purpose(self, use: Use) -> str:
        """What the model says that the call is for."""
        return ""

    def prose(self, use: Use) -> str:
        """Markdown in the call that is meant for the user."""
        return ""

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        """What the fast model is told of the call."""
        arguments = " ".join(f"{key}={value!r}" for key, value in use.args.items())
        return f"Called {self.title}: {quote(arguments, 200)}"

    def falls_short_of_intent(self, use: Use) -> bool:
        """Whether the call does so little that a small model would report its intent as if it had been met."""
        return False

    def names(self, use: Use) -> Sequence[str]:
        """Whatever in the call may be a file's name."""
        return (*use.access.reads, *use.access.writes)

    def outcome(self, use: Use, ok: bool, exit_code: int | None, output: str) -> Outcome:
        """How a call went that some other program ran."""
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
        path = use.text("file_path")
        if self.kind == "read":
            return Access(reads=(path,))
        return Access(writes=(path,))

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, file_name(use.text("file_path")) or "a file"

    def subject(self, use: Use, root: str) -> str:
        path = use.text("file_path")
        if not path:
            return ""
        return shown(short_path(path, root))


class SearchSpec(Spec):
    """A tool that looks through the folder `path`."""

    argument_aliases: Mapping[str, str] = MappingProxyType({"dir_path": "path", "directory": "path"})
    kind = "read"
    parallel = True
    merges = True
    names_only = True

    def access(self, use: Use) -> Access:
        path = use.text("path") or "."
        return Access(reads=(path,), names_only=self.names_only)


class SearchReport(NamedTuple):
    """What a search or a listing came to."""

    output: str  # for the model
    verdict: str  # a few words for the screen, such as "3 matches"
