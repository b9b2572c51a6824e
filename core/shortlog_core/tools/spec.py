"""`Spec`, which holds all that the rest of the program knows about a tool. No other code branches on a tool's name."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.text import one_line, short_path
from shortlog_core.tools.wording import CALL, Verb, file_name, shown
from shortlog_core.values import Json

# "steer" is for tools that affect only the session, such as the checklist.
ToolKind = Literal["read", "edit", "execute", "delegate", "fetch", "steer", "other"]

# Limits on how many of a shell command's arguments are treated as possible paths.
_MOST_WORDS_OF_A_COMMAND = 20
_MOST_PATHS_OF_A_SCRIPT = 50
_LONGEST_PATH = 199


class Access(NamedTuple):
    """What a call would touch, with paths as the model gave them. Permissions judge this, not the tool's name.

    An empty `Access()` means that the call touches no file, command or URL.
    """

    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    script: Script | None = None  # the parsed shell command that the call would run
    folder: str = ""  # where the script runs
    url: str = ""
    address: str = ""  # the private IP address that the URL's host resolved to, if any
    names_only: bool = False  # the call only lists the names of the files in the `reads` folders, not their contents
    unknown: bool = False  # the call may do anything, as an MCP tool may


class Commit(NamedTuple):
    """A git commit that a call made."""

    hash: str  # as short as git printed it; "" if it was not printed
    subject: str
    besides: str = ""  # what else the call ran, such as "git push"


class Quote(Protocol):
    """Makes a call's text safe for `Spec.evidence`: it masks secrets first, and then shortens the text."""

    @property
    def hidden(self) -> bool:
        """Whether the call touches a file of secrets, so that none of its content may be quoted."""

    def __call__(self, text: str, limit: int, tail: int = 0) -> str:
        """The text on one line, in at most `limit` characters, `tail` of them from the end."""

    def path(self, path: str) -> str:
        """The path in a short form, with secrets masked."""

    def masked(self, text: str) -> str:
        """The whole text, with its lines kept and its secrets masked."""


class Use:
    """One call of a tool: its spec, and its arguments with aliases renamed.

    The arguments have not been validated. `checked_arguments` does that.
    """

    __slots__ = ("_access", "args", "spec")

    def __init__(self, spec: "Spec", args: Json) -> None:
        self.spec = spec
        self.args = _with_aliases_renamed(args, spec.argument_aliases)
        self._access: Access | None = None

    def text(self, name: str) -> str:
        """The argument `name` as a string, or "" if it is missing."""
        value = self.args.get(name)
        return "" if value is None else str(value)

    @property
    def access(self) -> Access:
        """What the call would touch. It is cached, since a shell command has to be parsed for it."""
        if self._access is None:
            self._access = self.spec.access(self)
        return self._access

    @property
    def places(self) -> list[str]:
        """The paths that the call may touch, including guesses from a shell command's arguments."""
        access = self.access
        paths = [*access.reads, *access.writes, access.folder]
        if access.script:
            paths += _arguments_as_paths(access.script, access.folder or ".")
        return [path for path in paths if "\0" not in path]

    @property
    def only_looks(self) -> bool:
        """Whether the call can only read, list or search."""
        return self.spec.only_looks(self)


def _with_aliases_renamed(args: Json, aliases: Mapping[str, str]) -> Json:
    """The arguments with other agents' names for them replaced by ours, such as `filePath` by `file_path`.

    If both names are given, both are kept, so that validation later rejects the alias as an unknown argument.
    """
    renamed = args
    for alias, name in aliases.items():
        if alias in args and renamed.get(name) is None:
            renamed = renamed | {name: args[alias]}  # a copy, so the `del` leaves `args` unchanged
            del renamed[alias]
    return renamed


def _arguments_as_paths(script: Script, folder: str) -> list[str]:
    paths = []
    for command in script.commands:
        for word in command.words[1:_MOST_WORDS_OF_A_COMMAND]:
            if word and len(word) <= _LONGEST_PATH:
                paths.append(word if word.startswith("/") else f"{folder}/{word}")
    return paths[:_MOST_PATHS_OF_A_SCRIPT]


def parameters(*, optional: Json | None = None, **required: str | Json) -> Json:
    """The JSON schema of a tool's arguments, from a shorthand.

    Each argument is written as "integer", "integer: A description" or "one|of|these". For an argument that is an array,
    pass the schema of one item, as a dict.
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
    """A tool's description: what the model is told about the tool, and how calls are permitted, run and shown.

    The defaults suit an unknown tool: it needs permission, never runs in parallel, and is shown with all its arguments.
    In the methods, `root` is the project's folder.
    """

    # What it is called and what it takes.
    name: str
    title: str  # the name that the user sees
    description = ""
    parameters: Json
    aliases: Sequence[str] = ()  # other agents' names for it
    argument_aliases: Mapping[str, str] = MappingProxyType({})  # other agents' argument names, mapped to ours
    value_aliases: Mapping[str, str] = MappingProxyType({})  # other agents' enum values, mapped to ours
    free_text: Sequence[str] = ()  # arguments that hold file content, and so may contain NUL
    checks_itself = False  # the tool validates its own arguments, so they are passed on unchecked

    # How it is permitted and run.
    kind: ToolKind = "other"
    rule = ""  # the kind of permission rule that covers it, such as "Edit"; "" if rules use its own name
    parallel = False  # it may run at the same time as adjacent calls in a batch
    for_subagents = True
    needs_person = False  # it is offered only when a user is there to answer
    cuts_own_output = False  # it truncates long output itself, and says how to get the rest
    known = True  # false for a name that is neither built in nor an MCP tool's

    # How it is shown.
    verb: Verb = CALL
    merges = False  # consecutive batches of such calls may be merged into one line on screen
    bookkeeping = False  # it only serves the model's own way of working, so the log gives it no line
    header_is_label = False  # if this call is alone in its batch and succeeds, the header serves as the label
    excerpt: Literal["none", "head", "tail"] = "head"  # which part of a successful call's output to show

    def suits(self, model: str) -> bool:
        """Whether the tool is offered to this model. A call is accepted even from a model that was not offered it."""
        return True

    def without_custom_subagents(self) -> "Spec":
        """The tool as it is offered where there are no custom subagents."""
        return self

    def check(self, args: Json) -> None:
        """Raises ToolError if the arguments have the right types but are invalid in some other way."""

    def access(self, use: Use) -> Access:
        return Access(unknown=True)

    def only_looks(self, use: Use) -> bool:
        """Whether the call can only read, list or search. This is used for labels, and never grants a permission."""
        return self.kind == "read"

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        """The verb and its object for a header, as in "read" and "main.py"."""
        return self.verb, self.subject(use, root)

    def subject(self, use: Use, root: str) -> str:
        """The call's file, pattern or command, on one line."""
        return one_line(" ".join(f"{key}={value}" for key, value in use.args.items()))

    def asking(self, use: Use, root: str) -> str:
        """The words after "Allow" in a permission question, such as "editing main.py"."""
        return f"{self.verb.running} {self.subject(use, root)}"

    def in_full(self, use: Use) -> str:
        """The details to show below a permission question, or "" if the question itself says enough."""
        if self.kind == "read":
            return ""
        return "\n".join(f"{key}: {value}" for key, value in use.args.items())

    def purpose(self, use: Use) -> str:
        """What the model says that the call is for."""
        return ""

    def means(self, use: Use) -> str:
        """How the call goes about its `purpose`, such as a command's programs."""
        return self.title

    def commits(self, use: Use, output: str, *, ok: bool) -> list[Commit]:
        """The git commits that the call is known to have made."""
        return []

    def polled_job(self, use: Use) -> int | None:
        """The number of the background job that the call asks about, waits for or stops, if any."""
        return None

    def prose(self, use: Use) -> str:
        """Markdown in the call that is meant for the user."""
        return ""

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the prompt from which a small model writes the batch's label."""
        arguments = " ".join(f"{key}={value!r}" for key, value in use.args.items())
        return f"Called {self.title}: {quote(arguments, 200)}"

    def old_and_new(self, use: Use) -> tuple[str, str]:
        """The text that an edit replaces, and the text that it puts there. These are an edit's evidence."""
        return "", ""

    def names(self, use: Use) -> Sequence[str]:
        """The strings in the call that may be file names. They are checked for files of secrets, such as .env."""
        return (*use.access.reads, *use.access.writes)

    def outcome(self, use: Use, ok: bool, exit_code: int | None, output: str) -> Outcome:
        """Judges from a recorded result alone whether the call failed. A peer's session files need this."""
        return Outcome(failed=not ok)


class SteeringSpec(Spec):
    """A tool that touches nothing but the session itself."""

    kind = "steer"
    header_is_label = True

    def access(self, use: Use) -> Access:
        return Access()  # no file, command or URL, so there is nothing to permit

    def only_looks(self, use: Use) -> bool:
        return True


class FileSpec(Spec):
    """A tool that works on the one file `file_path`."""

    argument_aliases: Mapping[str, str] = dict.fromkeys(("path", "absolute_path", "filePath"), "file_path")
    excerpt = "none"  # show no output: the file's name tells the user more than its first lines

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
    names_only = True  # the tool shows only the names of files, not their contents

    def access(self, use: Use) -> Access:
        path = use.text("path") or "."
        return Access(reads=(path,), names_only=self.names_only)


class SearchReport(NamedTuple):
    """The result of a search or a listing."""

    output: str  # for the model
    verdict: str  # a few words for the screen, such as "3 matches"
