"""An MCP server's `headersHelper`: a command that prints the headers to send, such as a short-lived token."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping

import httpx2

from shortlog.tools.commands.process import Process
from shortlog_core import limits
from shortlog_core.settings.servers import McpServer
from shortlog_core.tools.mcp_wire import ServerFault, helper_headers


class HeadersHelper(httpx2.Auth):
    """As a client's `auth`, it runs the command again when the server refuses a request, and repeats that once."""

    def __init__(
        self, server: McpServer, folder: str, environment: Mapping[str, str], fail: Callable[[ServerFault], None]
    ) -> None:
        self.headers: dict[str, str] = {}
        self._command = server.headers_helper
        self._folder = folder
        self._fail = fail
        self._environment = {
            **environment,
            "CLAUDE_CODE_MCP_SERVER_NAME": server.name,
            "CLAUDE_CODE_MCP_SERVER_URL": server.url,
        }

    async def run(self) -> None:
        """Sets `headers`. Raises ServerFault, and tells `fail` of it too, since the SDK swallows some errors."""
        try:
            self.headers = helper_headers(*await self._status_and_output())
        except ServerFault as fault:
            self._fail(fault)
            raise

    async def _status_and_output(self) -> tuple[int, bytes]:
        output = bytearray()
        ended = asyncio.Event()

        def keep(data: bytes) -> None:
            if len(output) <= limits.MCP_HELPER_BYTES:
                output.extend(data)
            if len(output) > limits.MCP_HELPER_BYTES:
                ended.set()

        script = f"exec 2>/dev/null\n{self._command}"  # its stderr may hold the token
        try:
            process = await Process.start(["bash", "-c", script], self._folder, self._environment, keep)
        except OSError as error:
            raise ServerFault(f"its headersHelper cannot be run: {error}") from error
        status = asyncio.create_task(process.wait())
        status.add_done_callback(lambda _: ended.set())
        try:
            await asyncio.wait_for(ended.wait(), limits.MCP_HELPER_SECONDS)
        except TimeoutError:
            raise ServerFault(f"its headersHelper took more than {limits.MCP_HELPER_SECONDS} s") from None
        finally:
            await process.end()
        return await status, bytes(output)

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        request.headers.update(self.headers)
        response = yield request
        if response.status_code in (401, 403) and request.method != "DELETE":
            await self.run()
            request.headers.update(self.headers)
            response = yield request
            if response.status_code in (401, 403) and request.method == "POST":
                self._fail(
                    ServerFault(f"it refused its headersHelper's headers, with HTTP status {response.status_code}")
                )
