"""`--acp`: a server for the Agent Client Protocol (JSON-RPC on stdio), through which an editor is the front end."""

import asyncio
import os
import sys
from importlib.metadata import version

from shortlog import disk
from shortlog.frontends.acp_thread import Thread
from shortlog.frontends.rpc import Method, Rpc
from shortlog.session.given_names import name_of
from shortlog.session.store import read_opening, saved_sessions
from shortlog.settings.config import Config, Options
from shortlog.settings.sign_in import read_sign_in
from shortlog.signals import Signals
from shortlog_core.errors import UserError
from shortlog_core.events import Json
from shortlog_core.formats import acp_offers, acp_requests
from shortlog_core.formats.acp_requests import one_of, session_id
from shortlog_core.formats.jsonrpc import optional, required
from shortlog_core.permissions.modes import MODES

# The command that starts this program. -P keeps the working directory off sys.path, so a project cannot shadow our
# modules.
_OWN_COMMAND = (sys.executable, "-P", "-m", "shortlog")


class AcpServer:
    """The editor's open sessions, each a `Thread` (a conversation), and a handler for each method of the protocol."""

    def __init__(self, rpc: Rpc, options: Options) -> None:
        self._rpc = rpc
        # --resume and --continue are ignored, since the editor chooses the session.
        self._options = options._replace(resume=None, latest=False)
        self._threads: dict[str, Thread] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def methods(self) -> dict[str, Method]:
        return {
            "initialize": self._initialize,
            "authenticate": self._authenticate,
            "session/new": self._new,
            "session/load": self._load,
            "session/list": self._list,
            "session/close": self._close,
            "session/prompt": self._prompt,
            "session/cancel": self._cancel,
            "session/set_mode": self._set_mode,
            "session/set_config_option": self._set_config_option,
        }

    async def aclose(self) -> None:
        still_open = [thread.aclose() for thread in self._threads.values()]
        await asyncio.gather(*self._closing, *still_open)

    async def _initialize(self, params: Json) -> Json:
        return {
            "protocolVersion": 1,
            "agentCapabilities": acp_offers.CAPABILITIES,
            "agentInfo": {"name": "shortlog", "version": version("shortlog")},
            "authMethods": [acp_offers.auth_method(params, _OWN_COMMAND)],
        }

    async def _authenticate(self, params: Json) -> Json:
        one_of(params, "methodId", [acp_offers.AUTH_METHOD])  # called only to raise if methodId is not the one we offer
        _require_sign_in(Config(".", self._options))
        return {}

    async def _new(self, params: Json) -> Json:
        config = self._config(params, resume=None)
        _require_sign_in(config)
        thread = self._open(config)
        return {"sessionId": thread.id, **thread.pickers()}

    async def _load(self, params: Json) -> Json:
        """Opens a saved session and replays it. No API key is needed, so this works before signing in."""
        config = self._config(params, resume=session_id(params))
        already_open = self._threads.get(session_id(params))
        # A session is saved only once it has `begun`, with the user's first action. Until then it cannot be reloaded.
        if already_open and not already_open.agent.status().begun:
            return already_open.pickers()
        if already_open:
            await self._end(already_open)
        thread = self._open(config)
        thread.replay()
        return thread.pickers()

    async def _list(self, params: Json) -> Json:
        cwd = optional(params, "cwd", str)
        cursor = optional(params, "cursor", str)
        return await asyncio.to_thread(_listing, cwd, cursor)

    async def _close(self, params: Json) -> Json:
        await self._end(self._thread(params))
        return {}

    async def _prompt(self, params: Json) -> Json:
        prompt = acp_requests.prompt(params)
        thread = self._thread(params)
        new_config = thread.config_after_sign_in()  # None unless the user has signed in since a turn lacked an API key
        if new_config:  # an agent reads its API keys only at start-up, so reopen the session
            await self._end(thread)
            thread = self._open(new_config)
        return await thread.prompt(prompt)

    async def _cancel(self, params: Json) -> Json:
        self._thread(params).cancel()
        return {}

    async def _set_mode(self, params: Json) -> Json:
        mode = one_of(params, "modeId", MODES)
        self._thread(params).agent.permissions.set_mode(mode)
        return {}

    async def _set_config_option(self, params: Json) -> Json:
        option = one_of(params, "configId", ("mode", "model"))
        thread = self._thread(params)
        if option == "mode":
            thread.agent.permissions.set_mode(one_of(params, "value", MODES))
        else:
            await thread.set_model(one_of(params, "value", thread.models()))
        return {"configOptions": thread.config_options()}

    def _config(self, params: Json, resume: str | None) -> Config:
        options = self._options._replace(resume=resume, mcp_servers=acp_requests.servers(params))
        return Config(required(params, "cwd", str), options)

    def _open(self, config: Config) -> Thread:
        thread = Thread(self._rpc, config)
        self._threads[thread.id] = thread
        # Deferred until after the response, since only the response tells the editor the session's id.
        asyncio.get_running_loop().call_soon(thread.offer_commands)
        return thread

    def _thread(self, params: Json) -> Thread:
        wanted = session_id(params)
        if wanted not in self._threads:
            raise UserError(f"No session {wanted} is open. Load it first.")
        return self._threads[wanted]

    async def _end(self, thread: Thread) -> None:
        """Closes a session.

        The closing runs as a task that `aclose` also awaits. So the session's shell commands are stopped even if the
        editor disconnects meanwhile.
        """
        del self._threads[thread.id]
        closing = asyncio.create_task(thread.aclose())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        await closing


def _require_sign_in(config: Config) -> None:
    """Raises the protocol's authentication error if no model is set, or the model's API key is missing."""
    # `guarded` holds the project's settings that apply only once the user trusts the project.
    project_brings_model = "model" in config.guarded or "modelProviders" in config.guarded
    trust_is_undecided = config.trusted is None  # the user is asked about trust only at the first prompt
    if project_brings_model and trust_is_undecided:
        return  # it is not known yet which model will be used
    what_is_missing = read_sign_in(config).lack()
    if what_is_missing:
        raise acp_offers.sign_in_first(what_is_missing)


def _listing(cwd: str, cursor: str) -> Json:
    """One page of the saved sessions of the folder `cwd`, or of every folder if `cwd` is empty."""
    root = os.path.realpath(cwd) if cwd else None
    paths = saved_sessions(disk.data_folder(), root)  # keyed by "stamp": a session's modification time and id
    page = acp_offers.page(paths, cursor)
    sessions = []
    for stamp in page.stamps:
        opening = read_opening(paths[stamp])  # details from the start of the session's file, such as its folder
        if opening:
            # Report the folder as the editor spelled it, which may be a symlink to the stored path.
            opening = opening._replace(folder=cwd or opening.folder)
            sessions.append(acp_offers.session_info(stamp, opening, name_of(paths[stamp])))
    listing: Json = {"sessions": sessions}
    if page.next_cursor:
        listing["nextCursor"] = page.next_cursor
    return listing


async def run(options: Options) -> int:
    rpc = Rpc()
    server = AcpServer(rpc, options)
    signals = Signals(rpc.close)
    try:
        await rpc.serve(server.methods())
    finally:
        await server.aclose()
    return signals.status
