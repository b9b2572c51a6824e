"""`@path` in a message, and fuzzy completion of it."""

import heapq
import re
from collections.abc import Container, Iterable, Iterator


def mentions(text: str) -> Iterator[list[str]]:
    """For each mention, the paths that it may mean: as written, then without the sentence's punctuation."""
    for quoted, bare in re.findall(r"""(?<![^\s(])@(?:"([^"\n]{1,1000})"|((?:\\ |\S){1,1000}))""", text):
        path = quoted or bare.replace("\\ ", " ")
        yield [each for each in dict.fromkeys([path, re.sub(r"(?:'s|[.,;:!?)'\"，。？！])+$", "", path)]) if each]


def resource_named(mention: str, servers: Container[str]) -> tuple[str, str] | None:
    """The server and the URI in `@server:uri`."""
    server, _, uri = mention.partition(":")
    return (server, uri) if uri and server in servers else None


def as_mention(path: str) -> str:
    return f'@"{path}"' if " " in path else f"@{path}"


def best_matches(typed: str, paths: Iterable[str], most: int) -> list[str]:
    """The paths that hold the typed letters in order. A match in the file's name beats one in its folders."""
    typed = typed.lower()
    in_order = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in typed))

    def rank(path: str) -> tuple[bool, bool, bool, bool, int, str]:
        lower = path.lower()
        name = lower.rstrip("/").rpartition("/")[2]
        starts = name.startswith(typed) or lower.startswith(typed)
        return not starts, typed not in name, typed not in lower, not in_order.match(name), len(path), path

    return heapq.nsmallest(most, (path for path in paths if in_order.match(path.lower())), key=rank)
