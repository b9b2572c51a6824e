"""The paths that changes name. They use `/`, and start from the project's folder unless they are absolute."""

import re
from collections.abc import Iterable, Sequence

_CACHE = re.compile(r"(^|/)(__pycache__|\.\w+_cache|\.git/index)(/|$)")
_MOST_NAMED_IN_FOLDER = 50


def parents(path: str) -> list[str]:
    """The folders above a path, the nearest first."""
    folders = []
    while path := path.rpartition("/")[0]:
        folders.append(path)
    return folders


def is_cache(path: str) -> bool:
    """Whether merely running the tests, or `git status`, writes there."""
    return bool(_CACHE.search(path))


def git_folder_of(path: str) -> str:
    """The `.git` that the path is, or is in; "" if there is none."""
    parts = path.split("/")
    if ".git" not in parts:
        return ""
    return "/".join(parts[: parts.index(".git") + 1])


def is_chosen(path: str, chosen: Sequence[str]) -> bool:
    """Whether the path is one of the chosen, inside one, or a folder that one is in. With none chosen, all are."""
    if not chosen or "." in chosen:
        return True
    if any(place in chosen for place in (path, *parents(path))):
        return True
    return any(path in parents(choice) for choice in chosen)


def shown_names(paths: Iterable[str]) -> dict[str, str]:
    """What to call each path. Very many in one folder are counted, and stand under the first of them."""
    by_top_folder: dict[str, list[str]] = {}
    for path in sorted(paths):
        by_top_folder.setdefault(path.partition("/")[0], []).append(path)
    shown = {}
    for top, group in by_top_folder.items():
        if top and len(group) > _MOST_NAMED_IN_FOLDER:
            shown[group[0]] = f"{len(group):,} paths in {top}/"
        else:
            shown |= {path: path for path in group}
    return shown


def names(paths: Iterable[str]) -> str:
    return ", ".join(shown_names(paths).values())
