"""The stdio transport to an MCP server. The SDK's own transport is not used, as it buffers lines of any size."""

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
    on_stderr: Callable[[bytes], None],
    fail: Callable[[ServerFault], None],
) -> AsyncIterator[tuple[Any, Any]]:
    """Runs the server in a process group of its own, and ends the whole group on exit.

    `on_stderr` receives the server's stderr. `fail` ends the connection with a reason.
    """
    stderr_pipe = Pipe(on_stderr)
    child, stdout_read_fd = await _start(command, folder, environment, stderr_pipe)
    assert child.stdin
    process = Process(child, stderr_pipe)
    # Each pair is the (send, receive) ends of a queue. The SDK gets `incoming` and `outgoing`.
    to_sdk, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, from_sdk = anyio.create_memory_object_stream[SessionMessage]()
    reader_task = asyncio.create_task(_read(stdout_read_fd, to_sdk, fail))
    writer_task = asyncio.create_task(_write(from_sdk, child.stdin, to_sdk))
    try:
        with incoming, outgoing:
            yield incoming, outgoing
    finally:
        try:
            writer_task.cancel()
            child.stdin.close()
            with suppress(TimeoutError):  # EOF on stdin asks the server to exit
                await asyncio.wait_for(child.wait(), _EXIT_SECONDS)
        finally:
            reader_task.cancel()
            # Close the descriptor only once the task has stopped watching it.
            reader_task.add_done_callback(lambda _: os.close(stdout_read_fd))
            await process.end()


async def _start(
    command: Sequence[str], folder: str, environment: Mapping[str, str], stderr_pipe: Pipe
) -> tuple[asyncio.subprocess.Process, int]:
    """Starts the server. Returns its process, and the file descriptor from which its stdout is read."""
    # Not asyncio's PIPE: with that, `child.wait()` would also wait for any grandchild that inherited the pipe.
    stdout_read_fd, stdout_write_fd = os.pipe()
    os.set_blocking(stdout_read_fd, False)
    try:
        child = await start_group(
            command,
            folder,
            environment,
            stdin=asyncio.subprocess.PIPE,
            stdout=stdout_write_fd,
            stderr=stderr_pipe.write_fd,
        )
    except BaseException:
        stderr_pipe.close()
        os.close(stdout_read_fd)
        raise
    finally:
        os.close(stderr_pipe.write_fd)
        os.close(stdout_write_fd)
    return child, stdout_read_fd


async def _read(pipe: int, to_sdk: ObjectSendStream[SessionMessage], fail: Callable[[ServerFault], None]) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        async with to_sdk:
            try:
                await _deliver_messages(pipe, to_sdk)
            except ServerFault as fault:
                fail(fault)
    while await _read_chunk(pipe):  # keep draining: a server that is blocked on a full pipe cannot exit
        pass


async def _deliver_messages(pipe: int, to_sdk: ObjectSendStream[SessionMessage]) -> None:
    messages = Messages()
    while data := await _read_chunk(pipe):
        for line in messages.feed(data):
            message = _parsed(line)
            if message:
                await to_sdk.send(SessionMessage(message))
            else:
                await asyncio.sleep(0)  # let other tasks run: one chunk may hold thousands of invalid lines


async def _read_chunk(pipe: int) -> bytes:
    await anyio.wait_readable(pipe)  # yields even if data is ready, so a flood cannot starve other tasks
    return os.read(pipe, _CHUNK_BYTES)


def _parsed(line: str) -> types.JSONRPCMessage | None:
    """The JSON-RPC message on a line, or None.

    A malformed response becomes an error response, so that its request fails instead of waiting for a timeout.
    """
    try:
        return types.jsonrpc_message_adapter.validate_json(line, by_name=False)
    except ValueError:
        request_id = answered_id(line)
    if request_id is None:
        return None
    error = types.ErrorData(code=types.PARSE_ERROR, message="its answer is malformed")
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)


async def _write(
    from_sdk: ObjectReceiveStream[SessionMessage], stdin: asyncio.StreamWriter, to_sdk: ObjectSendStream[SessionMessage]
) -> None:
    """Writes each message to the server as a line. If its stdin breaks, closes `to_sdk`, which ends the session."""
    with suppress(OSError):
        async with from_sdk, to_sdk:  # closes both on exit
            async for outgoing in from_sdk:
                line = outgoing.message.model_dump_json(by_alias=True, exclude_unset=True)
                stdin.write(line.encode() + b"\n")
                await stdin.drain()
