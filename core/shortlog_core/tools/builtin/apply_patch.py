"""`apply_patch`."""

import re

from shortlog_core.text import count, short_path
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Access, Quote, Spec, Use, parameters
from shortlog_core.tools.wording import Verb


def knows_patches(model: str) -> bool:
    return bool(re.search(r"(?i)(?:^|[/.])(?:gpt-|codex|o[34]\b)", model))


class ApplyPatch(Spec):
    name = "apply_patch"
    title = "Patch"
    description = (
        "Change files, all or none:\n*** Begin Patch\n*** Update File: PATH\n*** Move to: PATH (optional)\n"
        "@@ an earlier line (optional)\n context\n-old\n+new\n*** Add File: PATH\n+line\n*** Delete File: PATH\n"
        "*** End Patch"
    )
    parameters = parameters(patch="string")
    argument_aliases = {"input": "patch", "patchText": "patch"}
    free_text = ("patch",)
    kind = "edit"
    rule = "Edit"
    verb = wording.EDIT
    excerpt = "none"

    def suits(self, model: str) -> bool:
        return knows_patches(model)

    def access(self, use: Use) -> Access:
        from shortlog_core.tools.patches import moved_in, paths_in

        patch = use.text("patch")
        return Access(reads=moved_in(patch), writes=paths_in(patch))  # under its new name, a file may be readable

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        paths, actions = use.access.writes, set(re.findall(r"(?m)^\*\*\* (\w+) File:", use.text("patch")))
        verb = wording.WRITE if actions == {"Add"} else wording.DELETE if actions == {"Delete"} else self.verb
        return verb, count(len(paths), "file") if paths[1:] else wording.file_name("".join(paths)) or "a file"

    def subject(self, use: Use, root: str) -> str:
        return wording.shown(", ".join(short_path(path, root) for path in use.access.writes))

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        line = f"{'Edited' if worked else 'Tried to edit'} {', '.join(map(quote.path, use.access.writes[:4]))}"
        if quote.hidden:
            return line
        lines = quote.masked(use.text("patch")).split("\n")
        old, new = (" ".join(each[1:] for each in lines if each[:1] == sign) for sign in "-+")
        return line + (f"\nOld: {quote(old, 80)}" if old else "") + (f"\nNew: {quote(new, 160)}" if new else "")
