"""OpenAI's `*** Begin Patch` format: reading it, and applying it to a file's bytes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from shortlog_core.errors import ToolError
from shortlog_core.tools.file_edits import as_text, hint, is_binary, overwritten

_HEADING = r"\*\*\* (Add|Update|Delete) File: *(\S.*?)\s*"
_MOVE = r"\*\*\* Move to: *(\S.*?)\s*"
_LIKENESS: tuple[Callable[[str], str], ...] = (str, str.rstrip)


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)  # lines that it comes after
    lines: list[str] = field(default_factory=list)  # each with its sign
    at_end: bool = False

    def side(self, signs: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in signs]


@dataclass
class FilePatch:
    action: str  # Add, Update or Delete
    path: str
    moved_to: str = ""
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def content(self) -> str:
        """Of a new file."""
        return "".join(f"{line}\n" for hunk in self.hunks for line in hunk.side("+ "))


def paths_in(patch: str) -> tuple[str, ...]:
    """Also of a patch that is not valid."""
    found = (re.fullmatch(f"{_HEADING}|{_MOVE}", line) for line in patch.split("\n") if line.startswith("***"))
    return tuple(dict.fromkeys(each[2] or each[3] for each in found if each))


def moved_in(patch: str) -> tuple[str, ...]:
    """The files that it gives another name. Empty, if it is not valid."""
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
    for number, line in enumerate(lines[1:-1], 2):
        if heading := re.fullmatch(_HEADING, line):
            files.append(FilePatch(heading[1], heading[2]))
        elif line.strip() if not files or files[-1].action == "Delete" else not _take(files[-1], line):
            raise ToolError(
                f"Line {number} of the patch, `{line[:80]}`, is out of place. After `*** Add File: PATH` each line "
                "starts with +, and after `*** Update File: PATH` with @@, a space, - or +."
            )
    for file in files:
        for hunk in file.hunks:
            while hunk.lines[-1:] == [" "]:  # blank lines between the parts
                hunk.lines.pop()
    if not files or any(f.action == "Update" and not (f.moved_to or any(h.lines for h in f.hunks)) for f in files):
        raise ToolError("The patch, or one of its files, has no change.")
    if any("\0" in path for path in paths_in(patch)):
        raise ToolError("A path holds a NUL character. Remove it.")
    return files


def _take(file: FilePatch, line: str) -> bool:
    updating = file.action == "Update"
    if updating and (move := re.fullmatch(_MOVE, line)):
        file.moved_to = move[1]
        return True
    if not file.hunks or (line.startswith("@@") and file.hunks[-1].lines):
        file.hunks.append(Hunk())
    hunk = file.hunks[-1]
    if updating and line.startswith("@@"):
        hunk.anchors += filter(None, [re.sub(r"^@@(?: -\d\S* \+\d\S* @@)?", "", line).strip()])
    elif line.strip() == "*** End of File":
        hunk.at_end = True
    elif line[:1] in (("", " ", "-", "+") if updating else ("", "+")):
        hunk.lines.append(line or " ")
    else:
        return False
    return True


def patched(data: bytes, hunks: Sequence[Hunk], name: str) -> bytes:
    """Lines that stay keep their own bytes."""
    if not (hunks := [hunk for hunk in hunks if hunk.lines]):
        return data
    if is_binary(data):
        raise ToolError(f"{name} is binary or UTF-16, so it cannot be patched as text.")
    mark = data[:3] if data.startswith(b"\xef\xbb\xbf") else b""
    unended = bool(data[len(mark) :]) and not data.endswith(b"\n")
    old = re.findall(rb"[^\n]*\n", data[len(mark) :] + (overwritten(data[len(mark) :], "\n") if unended else b""))
    problems, within = [], list[str]()
    seen, new, done = [as_text(line)[:-1] for line in old], list[bytes](), 0
    for hunk in hunks:
        try:
            at = _place(hunk, seen, done, name, alone=len(hunks) == 1, within=within)
            within = hunk.anchors or within
        except ToolError as error:
            problems.append(str(error))
            continue
        new += old[done:at]
        for line in hunk.lines:
            if line[0] == "+":
                new.append(overwritten(old[min(at, len(old) - 1)] if old else None, line[1:] + "\n"))
            else:
                if line[0] == "-" and "\ufffd" in seen[at] and "\ufffd".encode() not in old[at]:
                    _check_nothing_stands_in(hunk, name)
                new += [old[at]] if line[0] == " " else []
                at += 1
        done = at
    if problems:
        raise ToolError("\n".join(problems))
    result = b"".join([mark, *new, *old[done:]])
    return re.sub(rb"\r?\n\Z", b"", result) if unended else result


def _check_nothing_stands_in(hunk: Hunk, name: str) -> None:
    if "\ufffd" in "".join(hunk.side("+")):
        raise ToolError(f"{name} is not UTF-8, and this would damage it. Use edit, around the \ufffd characters.")


def _place(hunk: Hunk, lines: Sequence[str], start: int, name: str, alone: bool, within: Sequence[str]) -> int:
    """`within` are the @@ lines of the hunk before, which this one may repeat."""
    wanted, anchored = hunk.side(" -"), False
    for anchor in hunk.anchors:
        starting = (at for at in range(start, len(lines)) if lines[at].strip().startswith(anchor))
        if anchor in within and not _matches([anchor], [line.strip() for line in lines], start):
            continue
        if found := _matches([anchor], [line.strip() for line in lines], start) or list(starting):
            start, anchored = found[0], True
        elif any(line.strip().startswith(anchor) for line in lines):
            raise ToolError(f"`{anchor[:200]}` comes before the previous hunk. Give the hunks in the order of {name}.")
        else:
            raise ToolError(f"The line `{anchor[:200]}`, given after @@, is not in {name}.")
    if not wanted:
        return start + 1 if anchored and not hunk.at_end else len(lines)
    if not (found := _matches(wanted, lines, start)):
        late = "They come earlier than the hunk or @@ line before them." if _matches(wanted, lines, 0) else ""
        why = late or hint("\n".join(lines), "\n".join(wanted))
        raise ToolError(f"The old lines of a hunk, from `{wanted[0][:80]}`, were not found in {name}. {why}")
    if found[1:] and alone and not anchored and not hunk.at_end:
        places = ", ".join(str(at + 1) for at in found[:10])
        raise ToolError(f"The hunk fits {name} at lines {places}. Give more context, or a line after @@.")
    return found[-1] if hunk.at_end else found[0]


def _matches(wanted: Sequence[str], lines: Sequence[str], start: int) -> list[int]:
    """Exact ones or, failing that, those that differ only in trailing white space."""
    for form in _LIKENESS:
        want, have = [*map(form, wanted)], [*map(form, lines)]
        firsts = (at for at in range(start, len(have)) if have[at] == want[0])
        if found := [at for at in firsts if have[at : at + len(want)] == want]:
            return found
    return []
