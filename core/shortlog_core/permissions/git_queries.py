"""Asking git which files a command looks at, and which of them it would hide."""

import re
from collections.abc import Iterable, Sequence

from shortlog_core.bash.arguments import Arguments
from shortlog_core.permissions.places import Disk, split_at_nuls

_LIST_FILES_EVER_ADDED = (
    "log",
    "--all",
    "--reflog",
    "-c",  # a merge may add a file too
    "--full-history",
    "--no-renames",
    "--diff-filter=A",
    "--format=",
    "--name-only",
    "-z",
)
_WHOLE_REPOSITORY = ":/"  # git's pathspec for the top of the working tree
_BETWEEN_REVISIONS = r"\.\.\.?|\n"
REVISION_SYNTAX = r"[\^@:]"


class NoAnswerError(Exception):
    """Git could not be run, or took too long."""


class GitQueries:
    """Runs git queries in `folder`, with the same attributes that the model's command would get."""

    def __init__(self, folder: str, attributes: str, disk: Disk) -> None:
        self.folder = folder
        self._attributes = attributes
        self._disk = disk

    def _query(self, *words: str, stdin: str = "") -> str:
        output = self._disk.git(self.folder, words, stdin=stdin, attributes=self._attributes)
        if output is None:
            raise NoAnswerError
        return output

    def tracked(self, paths: Sequence[str]) -> list[str]:
        return split_at_nuls(self._query("ls-files", "-z", "--", *paths))

    def top(self) -> str:
        """The top folder of the working tree, or "" outside one."""
        return self._query("rev-parse", "--show-toplevel").removesuffix("\n")

    def in_head(self, paths: Sequence[str]) -> list[str]:
        return split_at_nuls(self._query("ls-files", "-z", "--with-tree=HEAD", "--", *paths))

    def ever_tracked(self, paths: Sequence[str]) -> list[str]:
        """The files at `paths` that any commit has added, relative to the folder. This walks all of the history."""
        way_to_the_top = self._query("rev-parse", "--show-cdup").strip()  # such as "../../"
        names = split_at_nuls(self._query(*_LIST_FILES_EVER_ADDED, "--no-show-signature", "--", *paths))
        return [way_to_the_top + name.lstrip("\n") for name in names]

    def not_hidden(self, names: Sequence[str]) -> list[str]:
        """The files among `names` whose contents a diff would show."""
        if not names:
            return []
        stdin = "".join(f"{name}\0" for name in names)
        fields = self._query("check-attr", "-z", "--stdin", "diff", stdin=stdin).split("\0")
        # Each file has three fields: its name, the attribute, and the attribute's state.
        states = zip(fields[::3], fields[2::3], strict=False)
        return [name for name, state in states if state != "unset"]  # "unset" is `-diff`, which hides the contents

    def kind(self, operand: str) -> str:
        """The type of git object that an operand names: "blob", "tree" or "commit", or "" if it is only a path.

        A range such as `a..b` names two objects. If their types differ, "blob" wins over "tree", and "tree" over
        "commit".
        """
        queries = ""
        for end in re.split(_BETWEEN_REVISIONS, operand.lstrip("^")):
            # The suffix `^{}` dereferences a tag. It is left off `HEAD:path`, where it would become part of the path.
            if ":" in end:
                queries += end + "\n"
            elif end:
                queries += end + "^{}\n"
        kinds = self._query("cat-file", "--batch-check=%(objecttype)", stdin=queries).split("\n")
        for kind in ("blob", "tree", "commit"):
            if kind in kinds:
                return kind
        return ""


def queries_in(folders: Iterable[str], attributes: str, disk: Disk) -> list[GitQueries]:
    """A GitQueries for each of the folders that exists."""
    return [GitQueries(folder, attributes, disk) for folder in folders if disk.exists(folder)]


def operands_of(arguments: Arguments) -> list[str]:
    """The operands that are paths or revisions, which leaves out the pattern of `git grep`."""
    return arguments.searched if arguments.name == "git grep" else arguments.operands


def paths_looked_at(arguments: Arguments, kinds: dict[str, str]) -> list[str]:
    """The pathspecs that a git command is limited to. `kinds` has each operand's object type, or "" for a path.

    Only the operands after `--` are certain to be paths. An earlier one may be the value of an option.
    """
    is_grep = arguments.name == "git grep"
    # In `git grep -- PATTERN`, the pattern comes after `--` too. It is not a key of `kinds`.
    paths = [word for word in arguments.after_double_dash if word in kinds]
    # Earlier operands are reliable if there is no option, or for `git grep`, whose options are fully parsed.
    if not paths and (is_grep or not arguments.options):
        paths = [word for word, kind in kinds.items() if not kind]
    # With a tree such as `HEAD:src`, paths are relative to that tree, so they do not work as pathspecs here.
    if "tree" in kinds.values():
        return [_WHOLE_REPOSITORY]
    # A revision such as `HEAD^!` names no single object, so it may have been mistaken for a path.
    if any(re.search(REVISION_SYNTAX, path) for path in paths):
        return [_WHOLE_REPOSITORY]
    if paths:
        return paths
    return ["."] if is_grep else [_WHOLE_REPOSITORY]  # with no path, `git grep` searches only the current folder
