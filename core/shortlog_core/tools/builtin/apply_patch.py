"""`apply_patch`, which takes the place of `edit` for the models that are trained on patches."""

import re

from shortlog_core.text import short_path
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Access, Spec, Use, parameters
from shortlog_core.tools.wording import Verb

_PATCHING_MODEL = r"(?i)(?:^|[/.])(?:gpt-|codex|o[34]\b)"  # as in gpt-5 or openai/o3
_FILE_ACTION = r"(?m)^\*\*\* (\w+) File:"  # Add, Update or Delete
_MOST_NAMED_FILES = 3


def knows_patches(model: str) -> bool:
    return bool(re.search(_PATCHING_MODEL, model))


class ApplyPatch(Spec):
    name = "apply_patch"
    title = "Patch"
    description = (
        "Change files, all or none:\n"
        "*** Begin Patch\n"
        "*** Update File: PATH\n"
        "*** Move to: PATH (optional)\n"
        "@@ an earlier line (optional)\n"
        " context\n"
        "-old\n"
        "+new\n"
        "*** Add File: PATH\n"
        "+line\n"
        "*** Delete File: PATH\n"
        "*** End Patch"
    )
    parameters = parameters(patch="string")
    argument_aliases = {"input": "patch", "patchText": "patch"}
    free_text = ("patch",)  # may contain NUL
    kind = "edit"
    rule = "Edit"
    verb = wording.EDIT
    excerpt = "none"  # the screen shows none of a successful call's output

    def suits(self, model: str) -> bool:
        """Whether this model is offered the tool."""
        return knows_patches(model)

    def access(self, use: Use) -> Access:
        from shortlog_core.tools.patches import move_sources, paths_in

        patch = use.text("patch")
        # Moving a file counts as reading it. Otherwise the model could rename a file to get round a rule against reads.
        return Access(reads=move_sources(patch), writes=paths_in(patch))

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        verb = _verb_for(use.text("patch"))
        names = [wording.file_name(path) or "a file" for path in use.access.writes]
        return verb, wording.listed(names or ["a file"], _MOST_NAMED_FILES)

    def subject(self, use: Use, root: str) -> str:
        return wording.shown(", ".join(short_path(path, root) for path in use.access.writes))

    def old_and_new(self, use: Use) -> tuple[str, str]:
        patch = use.text("patch")
        return _lines_starting_with("-", patch), _lines_starting_with("+", patch)


def _verb_for(patch: str) -> Verb:
    actions = set(re.findall(_FILE_ACTION, patch))
    if actions == {"Add"}:
        return wording.WRITE
    if actions == {"Delete"}:
        return wording.DELETE
    return wording.EDIT


def _lines_starting_with(sign: str, patch: str) -> str:
    """The patch's lines that begin with `sign`, with the sign removed."""
    return "\n".join(line.removeprefix(sign) for line in patch.split("\n") if line.startswith(sign))
