"""Running the user's hooks. This module is imported only when one is set."""

import asyncio
import json
import os
from collections.abc import Callable, Sequence

from shortlog.agent.approvals import Approvals
from shortlog.agent.hook_process import run_hook
from shortlog.disk import write_whole
from shortlog.session.log import Session
from shortlog.tools.commands.scratch import Scratch
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.environment import LIST_EXPORTS, exports_in
from shortlog_core.formats import hooks as formats
from shortlog_core.formats.hook_answers import Ended, HookAnswer, combined, read_answer
from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.policy import absolute
from shortlog_core.settings.hooks import Hook
from shortlog_core.settings.variables import project_variables
from shortlog_core.text import one_line
from shortlog_core.tools.spec import Use


class HookRunner:
    def __init__(
        self,
        hooks: Sequence[Hook],
        session: Session,
        approvals: Approvals,
        environment: Callable[[], dict[str, str]],
        scratch: Scratch,
    ) -> None:
        self._hooks = hooks
        self._session = session
        self._approvals = approvals
        self._environment = environment
        self._scratch = scratch
        self._warned: set[str] = set()
        self._transcribed = 0
        self._background: set[asyncio.Task[HookAnswer]] = set()

    def matching(self, event: str, names: Sequence[str] = (), use: Use | None = None) -> list[Hook]:
        found = (hook for hook in self._hooks if hook.event == event and formats.matches(hook, names))
        return [*{(hook.command, hook.args): hook for hook in found if self._applies(hook, use)}.values()]

    def _applies(self, hook: Hook, use: Use | None) -> bool:
        if hook.only_if is None or use is None:
            return True
        from shortlog.permissions.disk import DISK

        return decide(use, self._approvals.policy._replace(mode="yolo", deny=(hook.only_if,)), DISK).verdict != "allow"

    async def run(
        self, event: str, fields: ev.Json, names: Sequence[str] = (), use: Use | None = None, env_file: str = ""
    ) -> HookAnswer:
        """All that match run at once."""
        policy = self._approvals.policy
        if not (matching := self.matching(event, names, use)):
            return HookAnswer()
        common = {"session_id": self._session.id, "transcript_path": self._transcript(), "cwd": policy.root}
        payload = {**common, "permission_mode": formats.MODES[policy.mode], "hook_event_name": event, **fields}
        line = json.dumps(payload).encode() + b"\n"
        variables = project_variables(policy.root)
        if env_file:
            variables["CLAUDE_ENV_FILE"] = env_file
        awaited = []
        for hook in matching:
            work = self._one(hook, line, variables)
            if hook.in_background:
                task = asyncio.create_task(work)
                self._background.add(task)
                task.add_done_callback(self._background.discard)
            else:
                awaited.append(work)
        return combined(await asyncio.gather(*awaited))

    async def start_session(self, source: str) -> tuple[HookAnswer, dict[str, str | None]]:
        """What the SessionStart hooks say, and the variables that they set for commands."""
        if not self.matching("SessionStart", [source]):
            return HookAnswer(), {}
        env_file = ""
        try:
            path = os.path.join(self._scratch.folder(), "exports")
            write_whole(path, b"")
            env_file = path
        except OSError as error:
            self._warn(f"SessionStart hooks get no CLAUDE_ENV_FILE: {error.strerror or error}.")
        said = await self.run("SessionStart", {"source": source}, [source], env_file=env_file)
        if not os.path.isfile(env_file) or not os.path.getsize(env_file):
            return said, {}
        return said, await self._exports(env_file)

    async def _exports(self, env_file: str) -> dict[str, str | None]:
        environment = self._environment()
        words = ["bash", "-c", LIST_EXPORTS, "bash", env_file]
        ended = await run_hook(words, self._approvals.policy.root, environment, b"", limits.HOOK_SECONDS)
        if ended.stderr.strip() or ended.exit_code != 0:
            cause = one_line(ended.stderr.replace(f"{env_file}: ", "")) or "it did not run to its end"
            self._warn(f"Not all of a hook's CLAUDE_ENV_FILE could be applied: {cause}")
        return exports_in(ended.stdout, environment)

    def _warn(self, text: str) -> None:
        """Once, since a hook may run at every call."""
        if text not in self._warned:
            self._warned.add(text)
            self._session.emit(ev.Notice(text=text, level="warning"))

    def absolute(self, path: str) -> str:
        return os.path.normpath(absolute(path, self._approvals.policy))

    def _transcript(self) -> str:
        """The path of the transcript, brought up to date; "" if it cannot be written."""
        written = self._transcribed
        self._transcribed = 0  # after a failure, the next hook starts it again
        try:
            path = os.path.join(self._scratch.folder(), f"{self._session.id}.jsonl")
            if not os.path.exists(path):
                written = 0
            events = self._session.history.since(written)
            rows = filter(None, (formats.transcript_row(event, self.absolute) for event in events))
            with open(path, "a" if written else "w") as file:
                file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        except OSError as error:
            self._warn(f"Hooks get no transcript: {error.strerror or error}.")
            return ""
        self._transcribed = written + len(events)
        return path

    async def _one(self, hook: Hook, payload: bytes, variables: dict[str, str]) -> HookAnswer:
        environment = self._environment() | variables
        try:
            ended = await run_hook(
                hook.words(variables), self._approvals.policy.root, environment, payload, hook.timeout
            )
        except (OSError, ValueError) as error:
            ended = Ended(126, stderr=str(error))
        said = read_answer(hook, ended)
        for notice in said.notices:
            self._session.emit(notice)
        for warning in said.unheeded:
            self._warn(warning)
        return said

    async def finish(self, seconds: float) -> None:
        if self._background:
            _, late = await asyncio.wait(self._background, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
