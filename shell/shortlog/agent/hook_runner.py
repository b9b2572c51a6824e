"""Running the user's hooks. This module is imported only when one is set."""

import asyncio
import json
import os
import signal
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress

from shortlog.agent.approvals import Approvals
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.formats import hooks as formats
from shortlog_core.formats.hooks import Said
from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.policy import absolute
from shortlog_core.settings.hooks import Hook
from shortlog_core.tools.spec import Use


class HookRunner:
    def __init__(
        self,
        hooks: Sequence[Hook],
        session: Session,
        approvals: Approvals,
        environment: Callable[[], dict[str, str]],
        scratch: str,
    ) -> None:
        self._hooks = hooks
        self._session = session
        self._approvals = approvals
        self._environment = environment
        self._transcript = os.path.join(scratch, f"{session.id}.jsonl")
        self._transcribed = 0
        self._background: set[asyncio.Task[Said]] = set()

    def matching(self, event: str, names: Sequence[str] = (), use: Use | None = None) -> list[Hook]:
        found = (hook for hook in self._hooks if hook.event == event and formats.matches(hook, names))
        return [*{hook.command: hook for hook in found if self._applies(hook, use)}.values()]

    def _applies(self, hook: Hook, use: Use | None) -> bool:
        if hook.only_if is None or use is None:
            return True
        from shortlog.permissions.disk import DISK

        return decide(use, self._approvals.policy._replace(mode="yolo", deny=(hook.only_if,)), DISK).verdict != "allow"

    async def run(self, event: str, fields: ev.Json, names: Sequence[str] = (), use: Use | None = None) -> Said:
        """All that match run at once."""
        policy, session = self._approvals.policy, self._session
        if not (matching := self.matching(event, names, use)):
            return Said()
        self._transcribe()
        common = {"session_id": session.id, "transcript_path": self._transcript, "cwd": policy.root}
        payload = {**common, "permission_mode": formats.MODES[policy.mode], "hook_event_name": event, **fields}
        line = json.dumps(payload).encode() + b"\n"
        awaited = []
        for hook in matching:
            work = self._one(hook, line)
            if hook.in_background or event == "Notification":
                self._background.add(task := asyncio.create_task(work))
                task.add_done_callback(self._background.discard)
            else:
                awaited.append(work)
        return formats.combined(await asyncio.gather(*awaited))

    def absolute(self, path: str) -> str:
        return os.path.normpath(absolute(path, self._approvals.policy))

    def _transcribe(self) -> None:
        events = self._session.history.since(self._transcribed)
        rows = filter(None, (formats.transcript_row(event, self.absolute) for event in events))
        with suppress(OSError), open(self._transcript, "a" if self._transcribed else "w") as file:
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
            self._transcribed += len(events)

    async def _one(self, hook: Hook, payload: bytes) -> Said:
        try:
            said = formats.read_answer(hook, *await self._process(hook, payload))
        except (OSError, ValueError) as error:
            said = formats.read_answer(hook, 126, "", str(error))
        for notice in said.notices:
            self._session.emit(notice)
        return said

    async def _process(self, hook: Hook, payload: bytes) -> tuple[int | None, str, str]:
        """Through files: with pipes, whatever the hook leaves running would hold the turn up."""
        root, status = self._approvals.policy.root, None
        folders = {f"{agent}_PROJECT_DIR": root for agent in ("SHORTLOG", "CLAUDE", "QWEN")}
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            os.pwrite(given.fileno(), payload, 0)
            process = await asyncio.create_subprocess_exec(
                *("bash", "-c", hook.command),
                cwd=root,
                env=self._environment() | folders,
                stdin=given,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )
            try:
                with suppress(TimeoutError):
                    status = await asyncio.wait_for(process.wait(), hook.timeout)
            finally:
                if status is None:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)
                    await process.wait()
            stdout, stderr = (
                os.pread(each.fileno(), limits.EDIT_BYTES, 0).decode(errors="replace") for each in (out, errors)
            )
        return status, stdout, stderr

    async def finish(self, seconds: float) -> None:
        if self._background:
            _, late = await asyncio.wait(self._background, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
