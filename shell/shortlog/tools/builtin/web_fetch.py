"""The effect of `web_fetch`: following redirects to a page, with a permission check for each host on the way."""

import asyncio
import socket
from functools import partial

import httpx2

from shortlog.http.full_client import client_for
from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.permissions.hosts import Host, host_of, nearness
from shortlog_core.text import count, one_line
from shortlog_core.tools.builtin.web_fetch import is_text, piece
from shortlog_core.tools.spec import Use

_HEADERS = {"User-Agent": "shortlog", "Accept": "text/markdown, text/html, */*;q=0.5", "Accept-Encoding": "identity"}
_ERROR_PAGE_BYTES = 20_000  # how much of an HTTP error's body is converted to text


async def plan(task: Task) -> Plan:
    host_of(task.use.access.url)  # raises ToolError for a bad URL, before the user is asked about it
    return Plan(partial(_run, task))


async def _run(task: Task) -> ev.ToolResult:
    url = task.use.access.url
    offset = task.args.get("offset", 0)
    last_page = task.workspace.last_page
    if offset and url in last_page:  # do not fetch again: if the page has changed, the offset would be wrong
        text = last_page[url]
    else:
        text_or_refusal = await _fetch_following_redirects(task, url)
        if isinstance(text_or_refusal, ev.ToolResult):
            return text_or_refusal
        text = text_or_refusal
        last_page.clear()
        last_page[url] = text
    return task.done(piece(text, offset), verdict=count(len(text), "character"))


async def _fetch_following_redirects(task: Task, url: str) -> str | ev.ToolResult:
    """The page's text or, if permission for a host on the way is refused, the result that says so."""
    allowed_hosts: set[Host] = set()
    for redirects_so_far in range(limits.REDIRECTS + 1):
        host = host_of(url)
        if host not in allowed_hosts:
            is_first_url = redirects_so_far == 0  # its host name was permitted before the call started
            refusal = await _permit_host(task, url, name_is_allowed=is_first_url)
            if refusal:
                return refusal
            allowed_hosts.add(host)
        response, body = await _get(task, url)
        if not response.has_redirect_location:
            return await asyncio.to_thread(_as_text, response, body)
        url = str(response.url.join(response.headers["location"]))
    raise ToolError(f"The page redirects more than {limits.REDIRECTS} times.")


async def _permit_host(task: Task, url: str, name_is_allowed: bool) -> ev.ToolResult | None:
    """Checks permission for a host's name, and again if it resolves to a private address. Returns any refusal."""
    if not name_is_allowed:
        refusal = await task.caller.permit(task.id, Use(task.use.spec, {"url": url}))
        if refusal:
            return refusal
    name = host_of(url).name
    if _is_private(name):  # the permission for a name like localhost or 10.0.0.1 was already for a private address
        return None
    # A DNS lookup sends the name over the network, so it is made only after the name is allowed.
    address = await _private_address(name)
    if not address:
        return None
    return await task.caller.permit(task.id, Use(task.use.spec, {"url": url, "address": address}))


def _is_private(name_or_address: str) -> bool:
    """Whether this is localhost, or an IP address that is not public. No DNS lookup is made."""
    return nearness(name_or_address) != ""


async def _private_address(name: str) -> str:
    """Resolves the host name, and returns the first of its IP addresses that is private, or "" if none is."""
    try:
        async with asyncio.timeout(limits.PAGE_SECONDS):
            records = await asyncio.get_running_loop().getaddrinfo(name, port=None, type=socket.SOCK_STREAM)
    except OSError:  # a proxy may still resolve the name; if not, the request reports the error
        return ""
    for *_, socket_address in records:
        address = str(socket_address[0])
        if _is_private(address):
            return address
    return ""


async def _get(task: Task, url: str) -> tuple[httpx2.Response, bytes]:
    """The response to one request, and its body. Each request has a client of its own, so no cookie is kept."""
    problem = ""
    try:
        async with (
            asyncio.timeout(limits.PAGE_SECONDS),
            client_for(url, headers=_HEADERS, timeout=None, trust_env=False) as client,
            client.stream("GET", url) as response,
        ):
            if response.has_redirect_location:
                return response, b""
            return response, await _body(response)
    except (ToolError, TimeoutError, ValueError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        problem = _problem(error, url)
        raise ToolError(f"{url} was not fetched. {problem}") from error
    finally:
        # This is logged like a request to a model, with the host in the `model` field.
        task.emit(ev.RequestEnded(purpose="web_fetch", model=str(host_of(url)), error=problem))


async def _body(response: httpx2.Response) -> bytes:
    """Reads the page. Raises ToolError if it is not text, is too large, or reports an error."""
    _check_is_text(response)
    body = bytearray()
    async for data in response.aiter_bytes():
        body += data
        if len(body) > limits.PAGE_BYTES:
            raise ToolError(f"The page is over {limits.size(limits.PAGE_BYTES)}. Download it with a command.")
    if not response.is_success:
        explanation = one_line(_as_text(response, bytes(body[:_ERROR_PAGE_BYTES])), 500)
        raise ToolError(f"The server answered {response.status_code} {response.reason_phrase}. {explanation}")
    return bytes(body)


def _problem(error: Exception, url: str) -> str:
    if isinstance(error, TimeoutError):
        return f"It took over {limits.PAGE_SECONDS} s."
    message = str(error) or repr(error)
    if isinstance(error, httpx2.ConnectError):
        return f"Nothing answers at {host_of(url)}: {message}"
    return message


def _content_type(response: httpx2.Response) -> str:
    content_type: str = response.headers.get("content-type", "")
    return content_type.lower()


def _check_is_text(response: httpx2.Response) -> None:
    content_type = _content_type(response)
    if not is_text(content_type):
        raise ToolError(f"It is {content_type[:60]}, not text. Download it with a command.")


def _as_text(response: httpx2.Response, body: bytes) -> str:
    if "html" in _content_type(response):
        return _as_markdown(response, body)
    text = body.decode(response.encoding or "utf-8", errors="replace")
    if "\0" in text:
        raise ToolError(f"{response.url} is binary, not text. Download it with a command.")
    return text


def _as_markdown(response: httpx2.Response, body: bytes) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(body, "html.parser", from_encoding=response.charset_encoding)
    for element in page.select("script, style, svg, template, img[src^='data:']"):
        element.decompose()
    try:
        text = MarkdownConverter(heading_style="atx", escape_underscores=False).convert_soup(page)
    except RecursionError as error:
        raise ToolError(f"{response.url} is nested too deeply to convert. Download it with a command.") from error
    return text.strip()
