"""JSON-RPC 2.0 on stdin and stdout, with one JSON object per line."""

import asyncio
import itertools
import json
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from shortlog import debug
from shortlog_core.errors import UserError
from shortlog_core.events import Json
from shortlog_core.formats import jsonrpc
from shortlog_core.formats.jsonrpc import RpcError

Method = Callable[[Json], Awaitable[Json]]
_END = b""  # put in the queue of lines when no more will come


class Rpc:
    """A connection on which each side may make requests of the other."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._awaited: dict[int, asyncio.Future[Json]] = {}  # the answers to our requests, by id
        self._ids = itertools.count(1)
        self._serving: set[asyncio.Task[None]] = set()  # the running handlers; asyncio keeps only weak references

    def _send(self, **fields: object) -> None:
        try:
            print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)
        except OSError:  # the other side has closed the pipe
            self.close()

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    async def request(self, method: str, params: Json) -> Json:
        """Sends a request and returns its result, or {} if the other side answers with an error."""
        number = next(self._ids)
        answer = asyncio.Future[Json]()
        self._awaited[number] = answer
        self._send(id=number, method=method, params=params)
        try:
            return await answer
        finally:
            del self._awaited[number]

    def close(self) -> None:
        self._lines.put_nowait(_END)

    async def serve(self, methods: Mapping[str, Method]) -> None:
        """Answers requests until stdin ends.

        Each request runs in a task of its own, so that a later message, such as a cancellation, is handled meanwhile.
        """
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read_stdin, args=(loop,), daemon=True).start()
        while (line := await self._lines.get()) != _END:
            if line.strip():
                self._dispatch(line, methods)
            await asyncio.sleep(0)  # lets the new task start before the next line is dispatched

    def _read_stdin(self, loop: asyncio.AbstractEventLoop) -> None:
        """Passes stdin's lines to the event loop. It blocks, so it runs in a thread."""
        with suppress(RuntimeError):  # the loop has closed
            for line in itertools.chain(sys.stdin.buffer, [_END]):
                loop.call_soon_threadsafe(self._lines.put_nowait, line)

    def _dispatch(self, line: bytes, methods: Mapping[str, Method]) -> None:
        try:
            message = jsonrpc.message_in(line)
        except RpcError as error:
            self._send(id=None, error=jsonrpc.error_object(error))
            return
        if "method" in message:
            task = asyncio.create_task(self._handle_request(message, methods))
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
        else:
            self._resolve_response(message)

    def _resolve_response(self, message: Json) -> None:
        number = message.get("id")
        answer = self._awaited.get(number) if isinstance(number, int) else None
        if answer and not answer.done():
            result = message.get("result")
            answer.set_result(result if isinstance(result, dict) else {})

    async def _handle_request(self, message: Json, methods: Mapping[str, Method]) -> None:
        try:
            method = methods.get(str(message["method"]))
            if method is None:
                raise RpcError(jsonrpc.NO_METHOD, "Method not found")
            reply = {"result": await method(jsonrpc.optional(message, "params", dict))}
        except (RpcError, UserError, OSError) as error:
            reply = {"error": jsonrpc.error_object(error)}
        except Exception as error:
            sentence = debug.unexpected(error, "an editor's request").sentence
            debug.tell(sentence, "error")  # report it locally too, in case no response is sent below
            reply = {"error": jsonrpc.error_object(RpcError(jsonrpc.FAILED, sentence))}
        if "id" in message:  # a message without an id is a notification, which gets no response
            self._send(id=message["id"], **reply)
