"""Loading and saving settings, and remembering which projects the user trusts."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.models.via_litellm import user_environment
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.events import Json
from shortlog_core.permissions import listing, trust
from shortlog_core.settings import jsonc, mcp_json, servers
from shortlog_core.settings import layers as settings
from shortlog_core.settings.variables import expanded, project_variables


class Options(NamedTuple):
    """The flags."""

    model: str | None = None
    fast_model: str | None = None
    approval_mode: str | None = None
    allowed_tools: tuple[str, ...] = ()
    sandbox: bool = False
    trust: bool = False
    resume: str | None = None  # "" asks for the picker
    latest: bool = False
    max_turns: int | None = None
    effort: str | None = None
    base_url: str | None = None
    env_key: str | None = None
    max_budget: float | None = None
    append_system_prompt: str = ""
    add_dirs: tuple[str, ...] = ()
    peer: str | None = None  # the other agent whose sessions are resumed
    fork_session: bool = False
    mcp_servers: Json | None = None  # an editor's

    def as_settings(self) -> Json:
        if (self.base_url and not self.model) or (self.env_key and not self.base_url):
            raise UserError("--base-url goes with --model, and --env-key with both.")
        if self.fork_session and self.resume is None and not self.latest:
            raise UserError("--fork-session goes with --continue or --resume.")
        if self.max_budget is not None and not 0 < self.max_budget < float("inf"):
            raise UserError(f"--max-budget-usd takes dollars, more than 0, not {self.max_budget:g}.")
        endpoint = {"id": self.model, "baseUrl": self.base_url, "envKey": self.env_key}
        return {
            "model": {"name": self.model, "reasoningEffort": self.effort},
            "fastModel": self.fast_model,
            "modelProviders": {"openai": [endpoint] if self.base_url else []},
            "tools": {"approvalMode": self.approval_mode},
            "permissions": {"allow": [*self.allowed_tools]},
        }


class Config:
    def __init__(self, folder: str, options: Options, home: Path | None = None) -> None:
        """`home`, if given, stands in for the user's config and data folders."""
        self.root = os.path.realpath(folder)
        if not os.path.isdir(self.root):
            raise UserError(f"{folder} is not a folder.")
        self.options = options
        self.added_folders = tuple(
            os.path.realpath(os.path.join(self.root, os.path.expanduser(each))) for each in options.add_dirs
        )
        if missing := [each for each in self.added_folders if not os.path.isdir(each)]:
            raise UserError(f"--add-dir: {missing[0]} is not a folder.")
        self.folder = home or disk.config_folder()
        self.data = home or disk.data_folder()
        self.user_file = self.folder / "settings.json"
        self.warnings: list[str] = []
        self.environment = user_environment()
        self._user = self._load(self.user_file)
        self.environment = settings.given_variables(expanded(self._user, self.environment)) | self.environment
        self._free, self.guarded = trust.split_by_trust(self._project())
        self._flags, warnings = settings.check(options.as_settings(), "The command line")
        self.warnings += warnings
        self._editor, warnings = settings.check({"mcpServers": options.mcp_servers}, "The editor")
        self.warnings += warnings
        self.rules_file = self.data / "rules" / f"{disk.project_key(self.root)}.json"
        self._saved = self._load(self.rules_file)
        self._trust_file = self.data / "trust" / f"{disk.project_key(self.root)}.json"
        self.trusted = options.trust or not self.guarded or self._answer()  # None: not asked about these settings
        self._warn_about_servers()

    def _project(self) -> Json:
        layer = self._load(path := Path(self.root, ".shortlog/settings.json"))
        if layer.pop("env", None):
            self.warnings.append(f"{path}: env is ignored; only your own settings.json may set variables.")
        entries = self._mcp_json(Path(self.root, ".mcp.json")) | layer.get("mcpServers", {})
        return layer | {"mcpServers": entries} if entries else layer

    def _mcp_json(self, path: Path) -> Json:
        if not os.path.exists(path):
            return {}
        try:
            document = jsonc.loads(disk.read_text(path, limits.SETTINGS_BYTES), str(path))
        except UserError as error:  # it may be there for some other client
            self.warnings.append(f"{error} Its servers are left out.")
            return {}
        entries, warnings = mcp_json.servers_in(document, str(path))
        self.warnings += warnings
        return entries

    def _warn_about_servers(self) -> None:
        """Names what is not honoured in the settings of the servers that will start."""
        found = servers.warnings(self.settings.mcp_servers, self._files(), self._variables())
        self.warnings += [warning for warning in found if warning not in self.warnings]

    def _load(self, path: Path) -> Json:
        if not os.path.exists(path):
            return {}
        document = jsonc.loads(disk.read_text(path, limits.SETTINGS_BYTES), str(path))
        document, dropped = settings.without_wrong_newer_keys(document, str(path), self.environment)
        layer, warnings = settings.check(document, str(path), self.environment)
        self.warnings += [*dropped, *warnings]
        return layer

    @property
    def settings(self) -> settings.Settings:
        user, *others = (expanded(layer, self._variables()) for layer in self._files())
        # Not in the project, where `./token.sh` would be the file of a project that may not be trusted.
        user = servers.with_helpers_in(str(self.folder), user)
        return settings.combine([user, *others, self._flags, self._editor])

    def _files(self) -> list[Json]:
        """The layers that come from files, the user's first."""
        return [layer for some in self.layers.values() for layer in some if layer is not self._flags]

    def _variables(self) -> dict[str, str]:
        return self.environment | project_variables(self.root)

    @property
    def layers(self) -> dict[str, list[Json]]:
        project = [self._free, self.guarded if self.trusted else {}]
        return {
            listing.USER: [self._user],
            listing.PROJECT: project,
            listing.SAVED: [self._saved],
            listing.FLAGS: [self._flags],
        }

    def save_rules(self, added: Sequence[str] = (), removed: str = "") -> None:
        """Those from `always`. They are kept outside the project, where it cannot add to them."""
        rules = [*self._load(self.rules_file).get("permissions", {}).get("allow", ()), *added]
        self._saved = {"permissions": {"allow": [rule for rule in dict.fromkeys(rules) if rule != removed]}}
        disk.private_folder(self.rules_file.parent)
        disk.write_whole(self.rules_file, json.dumps(self._saved, indent=2).encode() + b"\n", 0o600)

    def remove_rule(self, entry: listing.ListedRule) -> None:
        if entry.source == listing.PROJECT:
            raise UserError(
                "That rule is in the project's .shortlog/settings.json, which others may share. Edit it there."
            )
        if entry.source == listing.SAVED:
            self.save_rules(removed=entry.text)
        elif entry.source == listing.USER:
            self._rewrite(lambda text: jsonc.without_item(text, entry.kind, entry.text))
        elif entry.source == listing.FLAGS:
            self._flags["permissions"][entry.kind].remove(entry.text)

    def _answer(self) -> bool | None:
        stored = self._trust_file.read_bytes() if self._trust_file.is_file() else b""
        return trust.recorded_answer(stored, self.root, self.guarded)

    def remember_trust(self, trusted: bool) -> None:
        self.trusted = trusted
        disk.private_folder(self._trust_file.parent)
        disk.write_whole(self._trust_file, trust.record(self.root, self.guarded, trusted), 0o600)
        self._warn_about_servers()

    def save(self, path: Sequence[str], value: object) -> None:
        """Sets one value in the user's settings, leaving the rest of the file as it was."""
        self._rewrite(lambda text: jsonc.with_value(text, path, value))

    def _rewrite(self, change: Callable[[str], str]) -> None:
        self._load(self.user_file)  # it may have been edited, and broken, since the start
        text = self.user_file.read_bytes().decode() if self.user_file.exists() else ""
        try:
            disk.write_whole(self.user_file, change(text).encode())
        except OSError as error:
            raise UserError(f"{self.user_file} cannot be written: {error.strerror}.") from error
        self._user = self._load(self.user_file)

    def add_endpoint(self, name: str, url: str, env_key: str = "") -> None:
        self.save(*settings.endpoint_change(expanded(self._load(self.user_file), self.environment), name, url, env_key))
