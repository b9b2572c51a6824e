"""An MCP server's `headersHelper`: a command that prints the headers to send, such as a short-lived token."""

from collections.abc import AsyncGenerator, Callable, Mapping

import httpx2

from shortlog.tools.commands.capped import CappedRun, run_capped
from shortlog.tools.commands.process import shell_status
from shortlog_core import limits
from shortlog_core.settings.servers import McpServer
from shortlog_core.tools.mcp_wire import ServerFault, helper_headers

AUTH_FAILURE_STATUSES = (401, 403)


class HeadersHelper(httpx2.Auth):
    """An HTTP client's `auth` that sends the helper's headers. On 401 or 403 it reruns the helper and retries once.

    `fail` is a callback that ends the connection with a reason.
    """

    def __init__(
        self, server: McpServer, folder: str, environment: Mapping[str, str], fail: Callable[[ServerFault], None]
    ) -> None:
        self.headers: dict[str, str] = {}
        self._command = server.headers_helper
        self._folder = folder
        self._fail = fail
        self._environment = {
            **environment,
            # Helpers that were written for Claude Code expect these names.
            "CLAUDE_CODE_MCP_SERVER_NAME": server.name,
            "CLAUDE_CODE_MCP_SERVER_URL": server.url,
        }

    async def run(self) -> None:
        """Runs the helper and sets `headers`.

        A ServerFault is passed to `fail` as well as raised, since the SDK swallows some exceptions.
        """
        try:
            run = await self._run_command()
            self.headers = helper_headers(shell_status(run.returncode), run.stdout)
        except ServerFault as fault:
            self._fail(fault)
            raise

    async def _run_command(self) -> CappedRun:
        script = f"exec 2>/dev/null\n{self._command}"  # discard stderr, which may contain the token
        try:
            run = await run_capped(
                ["bash", "-c", script],
                self._folder,
                self._environment,
                seconds=limits.MCP_HELPER_SECONDS,
                most_bytes=limits.MCP_HELPER_BYTES,
                leave_children=False,
            )
        except OSError as error:
            raise ServerFault(f"its headersHelper cannot be run: {error}") from error
        if run.timed_out:
            raise ServerFault(f"its headersHelper took more than {limits.MCP_HELPER_SECONDS} s")
        return run

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        request.headers.update(self.headers)
        response = yield request
        if response.status_code not in AUTH_FAILURE_STATUSES:
            return
        if request.method == "DELETE":  # it only closes the session, which is not worth a retry
            return
        await self.run()
        request.headers.update(self.headers)
        response = yield request
        status = response.status_code
        # MCP messages are sent by POST, so a refused POST is fatal. A GET only opens an optional event stream.
        if status in AUTH_FAILURE_STATUSES and request.method == "POST":
            self._fail(ServerFault(f"it refused its headersHelper's headers, with HTTP status {status}"))
