"""The transport to an MCP server that is a program. The SDK's own would hold a line of any length."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from shortlog.tools.commands.process import Pipe, Process, start_group
from shortlog_core.tools.mcp_wire import Messages, ServerFault, answered_id

_CHUNK_BYTES = 64 * 1024
_EXIT_SECONDS = 2.0


@asynccontextmanager
async def stdio_transport(
    command: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    stderr: Callable[[bytes], None],
    fail: Callable[[ServerFault], None],
) -> AsyncIterator[tuple[Any, Any]]:
    """Runs the server in a process group of its own, and ends all of that group on the way out."""
    errors = Pipe(stderr)
    child, our_output = await _start(command, folder, environment, errors)
    assert child.stdin
    process = Process(child, errors)
    deliver, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    reading = asyncio.create_task(_read(our_output, deliver, fail))
    writing = asyncio.create_task(_write(to_send, child.stdin, deliver))
    try:
        with incoming, outgoing:
            yield incoming, outgoing
    finally:
        try:
            writing.cancel()
            child.stdin.close()
            with suppress(TimeoutError):  # the end of its input asks it to exit
                await asyncio.wait_for(child.wait(), _EXIT_SECONDS)
        finally:
            reading.cancel()
            reading.add_done_callback(lambda _: os.close(our_output))
            await process.end()


async def _start(
    command: Sequence[str], folder: str, environment: Mapping[str, str], errors: Pipe
) -> tuple[asyncio.subprocess.Process, int]:
    """Starts the server. Returns its process, and the file descriptor from which its stdout is read."""
    our_output, their_output = os.pipe()  # with asyncio's own pipes, `wait` would wait for whatever else holds them
    os.set_blocking(our_output, False)
    try:
        child = await start_group(
            command, folder, environment, stdin=asyncio.subprocess.PIPE, stdout=their_output, stderr=errors.theirs
        )
    except BaseException:
        errors.close()
        os.close(our_output)
        raise
    finally:
        os.close(errors.theirs)
        os.close(their_output)
    return child, our_output


async def _read(pipe: int, deliver: ObjectSendStream[SessionMessage], fail: Callable[[ServerFault], None]) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        async with deliver:
            try:
                await _deliver_messages(pipe, deliver)
            except ServerFault as fault:
                fail(fault)
    while await _chunk(pipe):  # a server that is stuck on a full pipe cannot exit
        pass


async def _deliver_messages(pipe: int, deliver: ObjectSendStream[SessionMessage]) -> None:
    messages = Messages()
    while data := await _chunk(pipe):
        for line in messages.feed(data):
            message = _parsed(line)
            if message:
                await deliver.send(SessionMessage(message))
            else:
                await asyncio.sleep(0)  # lets other tasks run: one chunk may hold thousands of such lines


async def _chunk(pipe: int) -> bytes:
    await anyio.wait_readable(pipe)  # also when there is data, so that a flood lets other tasks run
    return os.read(pipe, _CHUNK_BYTES)


def _parsed(line: str) -> types.JSONRPCMessage | None:
    """The message on a line, if any. A malformed answer becomes an error, or its request would wait in vain."""
    try:
        return types.jsonrpc_message_adapter.validate_json(line, by_name=False)
    except ValueError:
        request_id = answered_id(line)
    if request_id is None:
        return None
    error = types.ErrorData(code=types.PARSE_ERROR, message="its answer is malformed")
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)


async def _write(
    to_send: ObjectReceiveStream[SessionMessage], stdin: asyncio.StreamWriter, deliver: ObjectSendStream[SessionMessage]
) -> None:
    """Sends each message as a line. Once the server takes no more, `deliver` is closed, which ends the session."""
    with suppress(OSError):
        async with to_send, deliver:
            async for outgoing in to_send:
                line = outgoing.message.model_dump_json(by_alias=True, exclude_unset=True)
                stdin.write(line.encode() + b"\n")
                await stdin.drain()
