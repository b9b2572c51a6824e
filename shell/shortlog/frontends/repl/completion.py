"""Completing `/commands` and `@paths` as they are typed."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from shortlog_core.context.mentions import as_mention, best_matches
from shortlog_core.errors import ToolError
from shortlog_core.text import one_line, printable

_FRESH_SECONDS = 10  # how long the list of the project's files is cached
_MOST_PATHS = 20
_LONGEST_MENTION = 300  # characters; a "mention" is an `@path` in a message
_COMMAND_SO_FAR = re.compile(r"/[\w:.-]*")
_MENTION_AT_END = re.compile(r"(?<!\S)@(?P<path>\S*)\Z")


class Completions(Completer):
    def __init__(self, files: Callable[[], Awaitable[list[str]]], commands: Callable[[], Mapping[str, str]]) -> None:
        self._files = files
        self._commands = commands
        self._paths: list[str] = []
        self._listed_at = -float("inf")  # when `_paths` was last refreshed

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        """Completes a slash command. Paths need I/O, so only `get_completions_async` completes those."""
        typed = document.text
        if not _COMMAND_SO_FAR.fullmatch(typed):
            return
        for name, about in self._commands().items():
            if f"/{name}".startswith(typed):
                yield Completion(printable(f"/{name}"), start_position=-len(typed), display_meta=one_line(about, 60))

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for completion in self.get_completions(document, complete_event):
            yield completion
        mention = _MENTION_AT_END.search(document.text_before_cursor[-_LONGEST_MENTION:])
        if not mention:
            return
        if time.monotonic() - self._listed_at > _FRESH_SECONDS:
            await self._list_paths()
        for path in await asyncio.to_thread(best_matches, mention["path"], self._paths, _MOST_PATHS):
            yield Completion(as_mention(path), start_position=-len(mention.group()), display=path)

    async def _list_paths(self) -> None:
        with suppress(ToolError):  # if listing fails, the previous list stays
            files = [file for file in await self._files() if file.isprintable()]
            folders = {file.rpartition("/")[0] + "/" for file in files if "/" in file}
            self._paths = [*files, *folders]
        self._listed_at = time.monotonic()
