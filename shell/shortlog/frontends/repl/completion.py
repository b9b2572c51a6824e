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

_FRESH_SECONDS = 10


class Completions(Completer):
    def __init__(self, files: Callable[[], Awaitable[list[str]]], commands: Callable[[], Mapping[str, str]]) -> None:
        self._files = files
        self._commands = commands
        self._paths: list[str] = []
        self._listed_at = -float("inf")

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        if re.fullmatch(r"/[\w:.-]*", typed := document.text):
            for name, about in self._commands().items():
                if f"/{name}".startswith(typed):
                    yield Completion(printable(f"/{name}"), -len(typed), display_meta=one_line(about, 60))

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for completion in self.get_completions(document, complete_event):
            yield completion
        if mention := re.search(r"(?<!\S)@(\S*)\Z", document.text_before_cursor[-300:]):
            await self._refresh()
            for path in await asyncio.to_thread(best_matches, mention[1], self._paths, 20):
                yield Completion(as_mention(path), -len(mention[0]), display=path)

    async def _refresh(self) -> None:
        if time.monotonic() - self._listed_at > _FRESH_SECONDS:
            with suppress(ToolError):
                files = [file for file in await self._files() if file.isprintable()]
                self._paths = [*files, *{file.rpartition("/")[0] + "/" for file in files if "/" in file}]
            self._listed_at = time.monotonic()
