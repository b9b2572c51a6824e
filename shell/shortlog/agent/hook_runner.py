"""Running the user's hooks. This module is imported only when a hook is configured."""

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

_CANNOT_RUN = 126  # the exit status that a shell gives for a program that it cannot execute

_Exports = dict[str, str | None]  # environment variables by name; None unsets the variable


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
        self._transcribed = 0  # how many of the session's events are in the transcript
        self._background: set[asyncio.Task[HookAnswer]] = set()

    @property
    def _root(self) -> str:
        return self._approvals.policy.root

    def absolute(self, path: str) -> str:
        return os.path.normpath(absolute(path, self._approvals.policy))

    def _warn_once(self, text: str) -> None:
        """Skips a warning that was already given, since a hook may run at every call."""
        if text not in self._warned:
            self._warned.add(text)
            self._session.emit(ev.Notice(text=text, level="warning"))

    # Which hooks run

    def matching(self, event: str, names: Sequence[str] = (), use: Use | None = None) -> list[Hook]:
        """The hooks to run for an event. A command that is configured twice runs once.

        Each hook has two optional filters. Its `matcher` pattern is tested against `names`, such as a tool's names.
        Its `if` rule is tested against the tool call `use`.
        """
        by_command = {}
        for hook in self._hooks:
            if hook.event == event and formats.matches(hook, names) and self._meets_condition(hook, use):
                by_command[hook.command, hook.args] = hook
        return list(by_command.values())

    def _meets_condition(self, hook: Hook, use: Use | None) -> bool:
        """Whether the call matches the permission rule in the hook's `if` field, such as `Bash(git *)`."""
        if hook.only_if is None or use is None:
            return True
        from shortlog.permissions.disk import DISK

        # Reuse the permission matcher, with a policy that allows everything (yolo mode) except the hook's rule. If that
        # policy denies the call or asks about it, the rule matches or may match.
        trial_policy = self._approvals.policy._replace(mode="yolo", deny=(hook.only_if,))
        return decide(use, trial_policy, DISK).verdict != "allow"

    # Running them

    async def run(
        self, event: str, fields: ev.Json, names: Sequence[str] = (), use: Use | None = None, env_file: str = ""
    ) -> HookAnswer:
        """Runs all the matching hooks concurrently, and waits for those that are not configured as `async`."""
        hooks = self.matching(event, names, use)
        if not hooks:
            return HookAnswer()
        payload = self._payload(event, fields)
        variables = project_variables(self._root)
        if env_file:
            variables["CLAUDE_ENV_FILE"] = env_file
        awaited = []
        for hook in hooks:
            work = self._run_one(hook, payload, variables)
            if hook.in_background:
                task = asyncio.create_task(work)
                self._background.add(task)
                task.add_done_callback(self._background.discard)
            else:
                awaited.append(work)
        return combined(await asyncio.gather(*awaited))

    def _payload(self, event: str, fields: ev.Json) -> bytes:
        """The line of JSON that a hook reads on stdin."""
        common = {
            "session_id": self._session.id,
            "transcript_path": self._update_transcript(),
            "cwd": self._root,
            "permission_mode": formats.MODES[self._approvals.policy.mode],
            "hook_event_name": event,
        }
        return json.dumps(common | fields).encode() + b"\n"

    async def _run_one(self, hook: Hook, payload: bytes, variables: dict[str, str]) -> HookAnswer:
        environment = self._environment() | variables
        try:
            argv = hook.words(variables)
            ended = await run_hook(argv, self._root, environment, payload, hook.timeout)
        except (OSError, ValueError) as error:
            ended = Ended(_CANNOT_RUN, stderr=str(error))
        answer = read_answer(hook, ended)
        for notice in answer.notices:
            self._session.emit(notice)
        for warning in answer.warnings:
            self._warn_once(warning)
        return answer

    async def finish(self, seconds: float) -> None:
        """Waits up to `seconds` for the background hooks, then cancels any that are still running."""
        if not self._background:
            return
        _, unfinished = await asyncio.wait(self._background, timeout=seconds)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)

    # The environment variables that SessionStart hooks set

    async def start_session(self, source: str) -> tuple[HookAnswer, _Exports]:
        """Runs the SessionStart hooks. Returns their answer, and the variables that they set for commands."""
        if not self.matching("SessionStart", [source]):
            return HookAnswer(), {}
        env_file = self._new_env_file()
        answer = await self.run("SessionStart", {"source": source}, [source], env_file=env_file)
        return answer, await self._exports(env_file)

    def _new_env_file(self) -> str:
        """Creates the empty file to which hooks write `export` lines. Returns its path, or "" on failure."""
        try:
            path = os.path.join(self._scratch.folder(), "exports")
            write_whole(path, b"")
        except OSError as error:
            self._warn_once(f"SessionStart hooks get no CLAUDE_ENV_FILE: {error.strerror or error}.")
            return ""
        return path

    async def _exports(self, env_file: str) -> _Exports:
        """Sources the file in bash, and returns the environment variables that it set or unset."""
        if not os.path.isfile(env_file) or os.path.getsize(env_file) == 0:
            return {}
        environment = self._environment()
        argv = ["bash", "-c", LIST_EXPORTS, "bash", env_file]  # the last two are the script's $0 and $1
        no_input = b""
        ended = await run_hook(argv, self._root, environment, no_input, limits.HOOK_SECONDS)
        if ended.stderr.strip() or ended.exit_code != 0:
            cause = one_line(ended.stderr.replace(f"{env_file}: ", "")) or "it did not run to its end"
            self._warn_once(f"Not all of a hook's CLAUDE_ENV_FILE could be applied: {cause}")
        return exports_in(ended.stdout, environment)

    # The transcript: a copy of the conversation in Claude Code's JSONL format, for hooks to read

    def _update_transcript(self) -> str:
        """Writes any new events to the transcript. Returns the file's path, or "" if it cannot be written."""
        try:
            path = os.path.join(self._scratch.folder(), f"{self._session.id}.jsonl")
            self._append_new_events(path)
        except OSError as error:
            self._transcribed = 0  # so the file is rewritten from the start next time
            self._warn_once(f"Hooks get no transcript: {error.strerror or error}.")
            return ""
        return path

    def _append_new_events(self, path: str) -> None:
        if not os.path.exists(path):  # a command may have cleaned the temporary folder
            self._transcribed = 0
        events = self._session.history.since(self._transcribed)
        with open(path, "a" if self._transcribed else "w") as file:
            for event in events:
                row = formats.transcript_row(event, self.absolute)
                if row:
                    file.write(json.dumps(row, separators=(",", ":")) + "\n")
        self._transcribed += len(events)
