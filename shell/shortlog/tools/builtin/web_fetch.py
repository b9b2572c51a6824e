"""`web_fetch`."""

import asyncio
import socket
from contextlib import suppress
from functools import partial

import httpx2

from shortlog.http import client_for
from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.permissions.hosts import Host, host_of, nearness
from shortlog_core.text import count, one_line
from shortlog_core.tools.builtin.web_fetch import is_text, piece
from shortlog_core.tools.spec import Use

_HEADERS = {"User-Agent": "shortlog", "Accept": "text/markdown, text/html, */*;q=0.5", "Accept-Encoding": "identity"}


async def plan(task: Task) -> Plan:
    host_of(task.use.access.url)
    return Plan(partial(_run, task))


async def _run(task: Task) -> ev.ToolResult:
    url, offset, last = task.use.access.url, task.args.get("offset", 0), task.workspace.last_page
    if (text := last.get(url) if offset else None) is None:
        if isinstance(found := await _follow(task, url), ev.ToolResult):
            return found
        last.clear()
        last[url] = text = found
    return task.done(piece(text, offset), count(len(text), "character"))


async def _follow(task: Task, url: str) -> str | ev.ToolResult:
    """The page's text, or the refusal of a host on the way to it."""
    allowed, looked_up = {host_of(url)}, set[Host]()
    for _ in range(limits.REDIRECTS + 1):
        host = host_of(url)
        if host not in allowed and (refusal := await task.caller.permit(task.id, Use(task.use.spec, {"url": url}))):
            return refusal
        # Looking a name up already sends it, so that comes after the first question.
        address = "" if host in looked_up or nearness(host.name) else await _near_address(host.name)
        if address and (
            refusal := await task.caller.permit(task.id, Use(task.use.spec, {"url": url, "address": address}))
        ):
            return refusal
        allowed, looked_up = allowed | {host}, looked_up | {host}
        response, body = await _get(task, url)
        if not response.has_redirect_location:
            return await asyncio.to_thread(_as_text, response, body)
        url = str(response.url.join(response.headers["location"]))
    raise ToolError(f"The page redirects more than {limits.REDIRECTS} times.")


async def _near_address(name: str) -> str:
    with suppress(OSError):  # a proxy may know it; if not, the request says so
        async with asyncio.timeout(limits.PAGE_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        return next(filter(nearness, (str(each[4][0]) for each in found)), "")
    return ""


async def _get(task: Task, url: str) -> tuple[httpx2.Response, bytes]:
    """Each request has a client of its own, so no cookie is kept."""
    body, problem = bytearray(), ""
    try:
        async with (
            asyncio.timeout(limits.PAGE_SECONDS),
            client_for(url, headers=_HEADERS, timeout=None, trust_env=False) as client,
            client.stream("GET", url) as response,
        ):
            if not response.has_redirect_location:
                _check_is_text(response)
                async for data in response.aiter_bytes():
                    if len(body := body + data) > limits.PAGE_BYTES:
                        raise ToolError(
                            f"The page is over {limits.size(limits.PAGE_BYTES)}. Download it with a command."
                        )
                if not response.is_success:
                    said = one_line(_as_text(response, bytes(body[:20_000])), 500)
                    raise ToolError(f"The server answered {response.status_code} {response.reason_phrase}. {said}")
            return response, bytes(body)
    except (ToolError, TimeoutError, ValueError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        problem = (
            f"It took over {limits.PAGE_SECONDS} s." if isinstance(error, TimeoutError) else str(error) or repr(error)
        )
        problem = f"Nothing answers at {host_of(url)}: {problem}" if isinstance(error, httpx2.ConnectError) else problem
        raise ToolError(f"{url} was not fetched. {problem}") from error
    finally:
        task.emit(ev.RequestEnded(purpose="web_fetch", model=str(host_of(url)), error=problem))


def _check_is_text(response: httpx2.Response) -> None:
    if not is_text(kind := response.headers.get("content-type", "").lower()):
        raise ToolError(f"It is {kind[:60]}, not text. Download it with a command.")


def _as_text(response: httpx2.Response, body: bytes) -> str:
    if "html" not in response.headers.get("content-type", "").lower():
        if "\0" in (text := body.decode(response.encoding or "utf-8", "replace")):
            raise ToolError(f"{response.url} is binary, not text. Download it with a command.")
        return text
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(body, "html.parser", from_encoding=response.charset_encoding)
    for unread in page.select("script, style, svg, template, img[src^='data:']"):
        unread.decompose()
    try:
        text = MarkdownConverter(heading_style="atx", escape_underscores=False).convert_soup(page)
    except RecursionError as error:
        raise ToolError(f"{response.url} is nested too deeply to convert. Download it with a command.") from error
    return text.strip()
