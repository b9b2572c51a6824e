"""`@path` in a message, and fuzzy completion of it."""

import heapq
import re
from collections.abc import Container, Iterable, Iterator

_MENTION = r"""(?x)
    (?<![^\s(]) @               # at the start, or after a space or a bracket
    (?: "([^"\n]{1,1000})"      # a path in quotes
      | ((?:\\\ |\S){1,1000})   # or an unquoted path, with a backslash before each space
    )
"""
_TRAILING_PUNCTUATION = r"(?:'s|[.,;:!?)'\"，。？！])+$"


def mentions(text: str) -> Iterator[list[str]]:
    """The paths that each mention may mean. "See @a.py." gives ["a.py.", "a.py"], as the dot may end the sentence."""
    for quoted, bare in re.findall(_MENTION, text):
        written = quoted or bare.replace("\\ ", " ")
        stripped = re.sub(_TRAILING_PUNCTUATION, "", written)
        if stripped and stripped != written:
            yield [written, stripped]
        else:
            yield [written]


def resource_named(mention: str, servers: Container[str]) -> tuple[str, str] | None:
    """The MCP server and the resource's URI in a mention like `server:uri`, or None if it names none of `servers`."""
    server, _, uri = mention.partition(":")
    if uri and server in servers:
        return server, uri
    return None


def as_mention(path: str) -> str:
    return f'@"{path}"' if " " in path else f"@{path}"


def best_matches(typed: str, paths: Iterable[str], most: int) -> list[str]:
    """Up to `most` paths that contain the typed letters in order. A match in the file name beats one in a folder."""
    typed = typed.lower()
    # "ab" becomes `[^a]*+a[^b]*+b`. The possessive `*+` prevents backtracking.
    in_order = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, typed)))

    def rank(path: str) -> tuple[bool | int | str, ...]:
        """The sort key. The best match sorts first, so each test is negated: False sorts before True."""
        lower = path.lower()
        _, _, name = lower.rstrip("/").rpartition("/")
        is_prefix = name.startswith(typed) or lower.startswith(typed)
        return (
            not is_prefix,
            typed not in name,
            typed not in lower,
            not in_order.match(name),
            len(path),
            path,
        )

    matching = (path for path in paths if in_order.match(path.lower()))
    return heapq.nsmallest(most, matching, key=rank)
