"""What the REPL has running: at most one main task, and any slash commands beside it."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

Work = Coroutine[Any, Any, None]


class Tasks:
    def __init__(self, on_failure: Callable[[BaseException], None]) -> None:
        self._on_failure = on_failure
        self._main: asyncio.Task[None] | None = None  # a turn, a command or the agent's start-up
        self._alongside: set[asyncio.Task[None]] = set()

    @property
    def has_main(self) -> bool:
        return self._main is not None

    @property
    def is_called_from_alongside(self) -> bool:
        return asyncio.current_task() in self._alongside

    def running(self) -> list[asyncio.Task[None]]:
        tasks = list(self._alongside)
        if self._main:
            tasks.append(self._main)
        return tasks

    def start_main(self, work: Work, then: Callable[[], None]) -> None:
        """`then` is called however the work ends, and may start the next main task."""

        def on_done(task: asyncio.Task[None]) -> None:
            self._main = None
            self.report_failure(task)
            then()

        self._main = asyncio.create_task(work)
        self._main.add_done_callback(on_done)

    def start_alongside(self, work: Work) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._alongside.add(task)
        task.add_done_callback(self._alongside.remove)
        task.add_done_callback(self.report_failure)
        return task

    def cancel(self) -> None:
        for task in self.running():
            if not task.cancelling():  # a second cancel would interrupt its cleanup
                task.cancel()

    def report_failure(self, task: asyncio.Task[None]) -> None:
        if task.cancelled():
            return
        error = task.exception()
        if error:
            self._on_failure(error)
