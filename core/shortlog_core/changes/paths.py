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
    """The `.git` folder that the path is in, or is: "lib/.git" for "lib/.git/HEAD". It is "" if there is none."""
    parts = path.split("/")
    if ".git" not in parts:
        return ""
    return "/".join(parts[: parts.index(".git") + 1])


def is_chosen(path: str, chosen: Sequence[str]) -> bool:
    """Whether the path is in `chosen`, is inside a chosen folder, or is a parent folder of a chosen path.

    `chosen` are the paths that the user gave to /undo. If it is empty, every path is chosen.
    """
    if not chosen or "." in chosen:
        return True
    if any(place in chosen for place in (path, *parents(path))):
        return True
    return any(path in parents(choice) for choice in chosen)


def shown_names(paths: Iterable[str]) -> dict[str, str]:
    """Maps paths to the text to show for them, which is usually the path itself.

    If a top-level folder has very many, only the first is kept, with a text such as "1,200 paths in build/".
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
    return ", ".join(shown_names(paths).values())
