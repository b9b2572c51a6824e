"""JSON-RPC 2.0 on stdin and stdout, one object a line."""

import asyncio
import itertools
import json
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from shortlog_core.errors import UserError
from shortlog_core.events import Json

Method = Callable[[Json], Awaitable[Json]]
_NOT_JSON, _NO_METHOD, _BAD_PARAMETERS, _FAILED = -32700, -32601, -32602, -32603


class Rpc:
    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._awaited: dict[int, asyncio.Future[Json]] = {}
        self._ids = itertools.count(1)
        self._serving: set[asyncio.Task[None]] = set()

    def _send(self, **fields: object) -> None:
        try:
            print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)
        except OSError:
            self.close()

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    async def request(self, method: str, params: Json) -> Json:
        """The result; nothing if the other side answers with an error."""
        self._awaited[number := next(self._ids)] = answer = asyncio.Future[Json]()
        self._send(id=number, method=method, params=params)
        try:
            return await answer
        finally:
            del self._awaited[number]

    def close(self) -> None:
        self._lines.put_nowait(b"")

    async def serve(self, methods: Mapping[str, Method]) -> None:
        """Until stdin ends. Each request has a task of its own, so a later one can cancel it."""
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()
        while line := await self._lines.get():
            try:
                self._take(json.loads(line) if line.strip() else {}, methods)
            except (ValueError, AttributeError, TypeError, RecursionError):
                self._send(id=None, error={"code": _NOT_JSON, "message": "That line is no JSON-RPC message."})
            await asyncio.sleep(0)  # it begins before the next is read

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            for line in itertools.chain(sys.stdin.buffer, [b""]):
                loop.call_soon_threadsafe(self._lines.put_nowait, line)

    def _take(self, message: Json, methods: Mapping[str, Method]) -> None:
        if message.get("method"):
            self._serving.add(task := asyncio.create_task(self._answer(message, methods.get(message["method"]))))
            task.add_done_callback(self._serving.discard)
        elif (answer := self._awaited.get(message.get("id", 0))) and not answer.done():
            answer.set_result(message.get("result") or {})

    async def _answer(self, message: Json, method: Method | None) -> None:
        def failure(code: int, text: str) -> Json:
            return {"error": {"code": code, "message": text}}

        try:
            reply = (
                {"result": await method(message.get("params") or {})}
                if method
                else failure(_NO_METHOD, "Method not found")
            )
        except (KeyError, TypeError, AttributeError) as error:
            reply = failure(_BAD_PARAMETERS, f"A parameter is missing or of the wrong type: {error}")
        except Exception as error:
            reply = failure(_FAILED, str(error) if isinstance(error, UserError | OSError) else repr(error))
        if "id" in message:
            self._send(id=message["id"], **reply)
