"""Helpers for the paths of changed files. A path uses `/`, and is either relative to the project or absolute."""

import re
from collections.abc import Iterable, Sequence

_CACHE = re.compile(r"(^|/)(__pycache__|\.\w+_cache|\.git/index)(/|$)")
_MOST_NAMED_IN_FOLDER = 50  # with more paths than this, a top-level folder is shown as a count


def parents(path: str) -> list[str]:
    """The folders above a path, the nearest first."""
    folders = []
    while path := path.rpartition("/")[0]:
        folders.append(path)
    return folders


def is_cache(path: str) -> bool:
    """Whether the path is in a cache that merely running the tests or `git status` rewrites, such as `__pycache__`."""
    return bool(_CACHE.search(path))


def git_folder_of(path: str) -> str:
    """The path up to its first `.git`, such as "lib/.git" for "lib/.git/HEAD". Returns "" if it has no `.git`."""
    parts = path.split("/")
    if ".git" not in parts:
        return ""
    return "/".join(parts[: parts.index(".git") + 1])


def is_chosen(path: str, chosen: Sequence[str]) -> bool:
    """Whether the path is in `chosen`, is inside a chosen folder, or is a parent folder of a chosen path.

    `chosen` are the paths that the user gave to /undo or /diff. If it is empty, every path is chosen.
    """
    if not chosen or "." in chosen:
        return True
    if any(place in chosen for place in (path, *parents(path))):
        return True
    return any(path in parents(choice) for choice in chosen)


def shown_names(paths: Iterable[str]) -> dict[str, str]:
    """Maps paths to the text to show for them, which is usually the path itself.

    If very many paths are in one top-level folder, the result has only the first of them. That path is mapped to a
    summary of them all, such as "1,200 paths in build/".
    """
    by_top_folder: dict[str, list[str]] = {}
    for path in sorted(paths):
        by_top_folder.setdefault(path.partition("/")[0], []).append(path)
    shown = {}
    for top, group in by_top_folder.items():
        if top and len(group) > _MOST_NAMED_IN_FOLDER:  # `top` is "" for absolute paths
            shown[group[0]] = f"{len(group):,} paths in {top}/"
        else:
            shown |= {path: path for path in group}
    return shown


def names(paths: Iterable[str]) -> str:
    """The paths as a comma-separated list for a message."""
    return ", ".join(shown_names(paths).values())
