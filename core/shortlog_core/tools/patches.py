"""Reading OpenAI's `*** Begin Patch` format."""

import re
from dataclasses import dataclass, field

from shortlog_core.errors import ToolError

_HEADING = re.compile(r"\*\*\* (?P<action>Add|Update|Delete) File: *(?P<path>\S.*?)\s*")
_MOVE = re.compile(r"\*\*\* Move to: *(?P<path>\S.*?)\s*")
_HUNK_HEADER = re.compile(r"^@@(?: -\d\S* \+\d\S* @@)?")  # some models add a unified diff's line numbers
_BLANK_CONTEXT = " "  # the context sign, followed by no text


@dataclass
class Hunk:
    """One run of changed lines with their context."""

    anchors: list[str] = field(default_factory=list)  # from `@@ def main():`, a line to find above the hunk
    lines: list[str] = field(default_factory=list)  # each starts with its sign: " " (context), "-" or "+"
    at_end: bool = False  # marked with `*** End of File`

    def _side(self, signs: str) -> list[str]:
        """The lines whose first character is one of `signs`, with that character removed."""
        return [line[1:] for line in self.lines if line[0] in signs]

    @property
    def old_lines(self) -> list[str]:
        """The text before the change: context and removed lines."""
        return self._side(" -")

    @property
    def new_lines(self) -> list[str]:
        """The text after the change: context and added lines."""
        return self._side(" +")

    @property
    def added_lines(self) -> list[str]:
        return self._side("+")


@dataclass
class FilePatch:
    action: str  # Add, Update or Delete
    path: str
    moved_to: str = ""
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def content(self) -> str:
        """The text of the file that an Add creates."""
        return "".join(f"{line}\n" for hunk in self.hunks for line in hunk.new_lines)


def paths_in(patch: str) -> tuple[str, ...]:
    """Every path that the patch names. This works on an invalid patch too."""
    paths = []
    for line in patch.split("\n"):
        if not line.startswith("***"):
            continue
        if named := _HEADING.fullmatch(line) or _MOVE.fullmatch(line):
            paths.append(named["path"])
    return tuple(dict.fromkeys(paths))


def move_sources(patch: str) -> tuple[str, ...]:
    """The old paths of the files that the patch renames. An invalid patch renames none."""
    if "*** Move to:" not in patch:
        return ()
    try:
        return tuple(file.path for file in parse(patch) if file.moved_to)
    except ToolError:
        return ()


def parse(patch: str) -> list[FilePatch]:
    lines = re.split(r"\r?\n", patch.strip())
    if lines[0].strip() != "*** Begin Patch" or lines[-1].strip() != "*** End Patch":
        raise ToolError("A patch starts with the line `*** Begin Patch` and ends with `*** End Patch`.")
    files: list[FilePatch] = []
    for number, line in enumerate(lines[1:-1], start=2):
        if not _add_line(files, line):
            raise ToolError(
                f"Line {number} of the patch, `{line[:80]}`, is out of place. After `*** Add File: PATH` each line "
                "starts with +, and after `*** Update File: PATH` with @@, a space, - or +."
            )
    for file in files:
        for hunk in file.hunks:
            while hunk.lines and hunk.lines[-1] == _BLANK_CONTEXT:  # trailing blank lines only separate the hunks
                hunk.lines.pop()
    if not files or any(map(_changes_nothing, files)):
        raise ToolError("The patch, or one of its files, has no change.")
    if any("\0" in path for path in paths_in(patch)):
        raise ToolError("A path holds a NUL character. Remove it.")
    return files


def _changes_nothing(file: FilePatch) -> bool:
    return file.action == "Update" and not file.moved_to and not any(hunk.lines for hunk in file.hunks)


def _add_line(files: list[FilePatch], line: str) -> bool:
    """Adds one line of the patch to the files parsed so far. Returns False if the line is not allowed there."""
    if heading := _HEADING.fullmatch(line):
        files.append(FilePatch(heading["action"], heading["path"]))
        return True
    if not files or files[-1].action == "Delete":
        return line.strip() == ""  # only blank lines may come before the first heading or after a deletion
    file = files[-1]
    updating = file.action == "Update"
    move = _MOVE.fullmatch(line)
    if updating and move:
        file.moved_to = move["path"]
        return True
    # @@ starts a new hunk, but several @@ lines in a row belong to the same one.
    if not file.hunks or (line.startswith("@@") and file.hunks[-1].lines):
        file.hunks.append(Hunk())
    return _add_hunk_line(file.hunks[-1], line, updating=updating)


def _add_hunk_line(hunk: Hunk, line: str, *, updating: bool) -> bool:
    """Adds a line to the hunk, or returns False if it is not allowed. `updating` is True for Update, False for Add."""
    signs = (" ", "-", "+") if updating else ("+",)
    if updating and line.startswith("@@"):
        anchor = _HUNK_HEADER.sub("", line).strip()
        if anchor:
            hunk.anchors.append(anchor)
    elif line.strip() == "*** End of File":
        hunk.at_end = True
    elif not line:  # an empty context line that lacks its leading space
        hunk.lines.append(_BLANK_CONTEXT)
    elif line.startswith(signs):
        hunk.lines.append(line)
    else:
        return False
    return True
