"""Loading and saving settings, and remembering which projects the user trusts."""

import json
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.environment import user_environment
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.permissions import listing, trust
from shortlog_core.settings import jsonc, mcp_json, servers
from shortlog_core.settings.checking import check
from shortlog_core.settings.endpoints import endpoint_change
from shortlog_core.settings.layers import Settings, combine, given_variables
from shortlog_core.settings.variables import expanded, project_variables
from shortlog_core.values import Json


class Options(NamedTuple):
    """The command-line flags."""

    model: str | None = None
    fast_model: str | None = None
    approval_mode: str | None = None
    allowed_tools: tuple[str, ...] = ()
    sandbox: bool = False
    trust: bool = False
    resume: str | None = None  # the session to resume; "" opens the session picker
    latest: bool = False  # --continue: resume the latest session
    max_turns: int | None = None
    effort: str | None = None
    base_url: str | None = None
    env_key: str | None = None
    max_budget: float | None = None
    append_system_prompt: str = ""
    add_dirs: tuple[str, ...] = ()
    peer: str | None = None  # the name of another coding agent, to resume one of its sessions
    fork_session: bool = False
    name: str | None = None  # a name to give the session
    mcp_servers: Json | None = None  # not a flag: the MCP servers that an editor passes over ACP

    def as_settings(self) -> Json:
        """The flags in the form of a settings file. Raises UserError for flags that do not go together."""
        self._reject_invalid_flags()
        endpoints = []
        if self.base_url:
            endpoints.append({"id": self.model, "baseUrl": self.base_url, "envKey": self.env_key})
        return {
            "model": {"name": self.model, "reasoningEffort": self.effort},
            "fastModel": self.fast_model,
            "modelProviders": {"openai": endpoints},
            "tools": {"approvalMode": self.approval_mode},
            "permissions": {"allow": list(self.allowed_tools)},
        }

    def _reject_invalid_flags(self) -> None:
        url_without_model = self.base_url and not self.model
        key_without_url = self.env_key and not self.base_url
        if url_without_model or key_without_url:
            raise UserError("--base-url goes with --model, and --env-key with both.")
        if self.fork_session and self.resume is None and not self.latest:
            raise UserError("--fork-session goes with --continue or --resume.")
        if self.max_budget is not None and not 0 < self.max_budget < math.inf:
            raise UserError(f"--max-budget-usd takes dollars, more than 0, not {self.max_budget:g}.")


class Config:
    """The settings of one project, from every source, and the files in which they are kept.

    Each source is a "layer": a dict in the form of settings.json. `settings` is the result of merging them.
    """

    def __init__(self, folder: str, options: Options, home: Path | None = None) -> None:
        """`home`, if given, replaces both the user's config folder and data folder."""
        self.root = os.path.realpath(folder)
        if not os.path.isdir(self.root):
            raise UserError(f"{folder} is not a folder.")
        self.options = options
        self.added_folders = tuple(self._added_folder(name) for name in options.add_dirs)
        self.folder = home or disk.config_folder()
        self.data = home or disk.data_folder()
        self.user_file = self.folder / "settings.json"
        self.rules_file = self.data / "rules" / f"{disk.project_key(self.root)}.json"
        self.claude_files = _claude_files(self.root)
        self.warnings: list[str] = []

        self.environment = user_environment()
        self._user = self._load(self.user_file)
        # The user's `env` setting adds variables, but does not override the real environment.
        from_settings = given_variables(expanded(self._user, self.environment))
        self.environment = from_settings | self.environment
        # The project's settings are split in two. The `_free` ones are harmless, and always apply. The `_guarded` ones,
        # such as hooks, apply only once the user trusts their file. Both are kept by file, and a later file wins.
        self._free: dict[str, Json] = {}
        self._guarded: dict[str, Json] = {}
        has_own_settings = os.path.exists(f"{self.root}/{trust.OWN_FILE}")
        self._own_file = trust.OWN_FILE if has_own_settings else trust.MCP_FILE  # the name under which both are kept
        self._load_project()
        self._flags = self._checked(options.as_settings(), source="The command line")
        self._editor = self._checked({"mcpServers": options.mcp_servers}, source="The editor")
        self._saved_rules = self._load(self.rules_file)  # the allow rules saved by the answer `always`
        self._answers = {name: self._is_trusted(name) for name in self._guarded}  # None until the user has been asked
        self.settings = self._combined()  # each method that changes a layer sets this again
        self._warn_about_servers()

    def _added_folder(self, name: str) -> str:
        folder = os.path.realpath(os.path.join(self.root, os.path.expanduser(name)))
        if not os.path.isdir(folder):
            raise UserError(f"--add-dir: {folder} is not a folder.")
        return folder

    def _load(self, path: Path) -> Json:
        if not os.path.exists(path):
            return {}
        layer, warnings = check(_read_document(path), str(path), self.environment, may_drop=True)
        self._warn(warnings)
        return layer

    def _warn(self, warnings: Iterable[str]) -> None:
        """Adds the warnings that are new. A file is loaded again whenever it is saved."""
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))

    def _checked(self, document: Json, source: str) -> Json:
        layer, warnings = check(document, source)
        self.warnings += warnings
        return layer

    def _load_project(self) -> None:
        own_free, own_guarded = trust.split_by_trust(self._load_own_project_files())
        present = [path for path in self.claude_files if os.path.exists(path)]
        if present:
            from shortlog.settings import claude_files

            for name, layers in claude_files.load(present, self.root, own_guarded).items():
                self._free[name] = layers.free
                self._guarded[name] = layers.guarded
                self._warn(layers.warnings)
        self._free[self._own_file] = own_free
        self._guarded[self._own_file] = own_guarded

    def _load_own_project_files(self) -> Json:
        """The project's .shortlog/settings.json, with the servers of its .mcp.json."""
        path = Path(self.root, trust.OWN_FILE)
        layer = self._load(path)
        if layer.pop("env", None):
            self.warnings.append(f"{path}: env is ignored; only your own settings.json may set variables.")
        entries = self._load_mcp_json() | layer.get("mcpServers", {})
        if entries:
            layer["mcpServers"] = entries
        return layer

    def _load_mcp_json(self) -> Json:
        path = Path(self.root, trust.MCP_FILE)
        if not os.path.exists(path):
            return {}
        try:
            document = _read_document(path)
        except UserError as error:  # only a warning, since the file may be meant for another MCP client
            self.warnings.append(f"{error} Its servers are left out.")
            return {}
        entries, warnings = mcp_json.servers_in(document, str(path))
        self.warnings += warnings
        return entries

    def _trust_file(self, name: str) -> Path:
        """Where the answer about one file is kept. A change to one file thus leaves the others trusted."""
        key = disk.project_key(self.root)
        if name != self._own_file:
            key += f".{disk.project_key(name)}"
        return self.data / "trust" / f"{key}.json"

    def _is_trusted(self, name: str) -> bool | None:
        """Whether a file's guarded settings apply, or None if the user has yet to be asked about them."""
        guarded = self._guarded[name]
        if self.options.trust or not guarded:
            return True
        if not self._trust_file(name).is_file():
            return None
        return trust.recorded_answer(self._trust_file(name).read_bytes(), self.root, guarded)

    @property
    def guarded(self) -> Json:
        """The settings in .shortlog/settings.json and .mcp.json that need trust. Only these can choose a model."""
        return self._guarded[self._own_file]

    @property
    def trusted(self) -> bool | None:
        """Whether `guarded` applies, or None if the user has yet to be asked."""
        return self._answers[self._own_file]

    @property
    def undecided(self) -> dict[str, Json]:
        """The guarded settings that the user has yet to be asked about, by file."""
        return {name: guarded for name, guarded in self._guarded.items() if self._answers[name] is None}

    @property
    def untrusted(self) -> dict[str, Json]:
        """The guarded settings that do not apply, by file."""
        return {name: guarded for name, guarded in self._guarded.items() if not self._answers[name]}

    @property
    def command_variables(self) -> dict[str, str]:
        """The `env` of Claude Code's trusted files. It is for commands, hooks and MCP servers, not for the models."""
        return {name: value for layer in self._project_layers() for name, value in layer.get("env", {}).items()}

    @property
    def layers(self) -> dict[str, list[Json]]:
        """The layers in force, by their source."""
        return {
            listing.USER: [self._user],
            listing.PROJECT: self._project_layers(),
            listing.SAVED: [self._saved_rules],
            listing.FLAGS: [self._flags],
        }

    def _project_layers(self) -> list[Json]:
        trusted = [guarded for name, guarded in self._guarded.items() if self._answers[name]]
        return [*self._free.values(), *trusted]

    def _file_layers(self) -> list[Json]:
        return [self._user, *self._project_layers(), self._saved_rules]

    def _variables(self) -> dict[str, str]:
        return self.command_variables | self.environment | project_variables(self.root)

    def _combined(self) -> Settings:
        variables = self._variables()
        user, *others = (expanded(layer, variables) for layer in self._file_layers())
        # An MCP server's `headersHelper` command from the user's settings runs in the config folder. If it ran in the
        # project's folder, a relative path such as `./token.sh` could name a script of an untrusted project.
        user = servers.with_helpers_in(str(self.folder), user)
        return combine([user, *others, self._flags, self._editor])

    def _warn_about_servers(self) -> None:
        """Adds a warning for each ignored setting and unset variable of the MCP servers that will start."""
        self._warn(servers.warnings(self.settings.mcp_servers, self._file_layers(), self._variables()))

    def remember_trust(self, trusted: bool) -> None:
        """Applies and stores the user's answer about all that was `undecided`."""
        asked_about = self.undecided
        self._answers |= dict.fromkeys(asked_about, trusted)
        self.settings = self._combined()
        for name, guarded in asked_about.items():
            disk.write_private(self._trust_file(name), trust.record(self.root, guarded, trusted))
        self._warn_about_servers()

    def save_rules(self, added: Sequence[str] = (), removed: str = "") -> None:
        """Adds or removes the allow rules that are saved when the user answers `always` to a permission question.

        They are stored outside the project, so that a project cannot grant itself permissions.
        """
        stored = self._load(self.rules_file).get("permissions", {}).get("allow", ())
        rules = [rule for rule in dict.fromkeys([*stored, *added]) if rule != removed]
        self._saved_rules = {"permissions": {"allow": rules}}
        self.settings = self._combined()
        disk.write_private(self.rules_file, json.dumps(self._saved_rules, indent=2).encode() + b"\n")

    def remove_rule(self, entry: listing.ListedRule) -> None:
        if entry.source == listing.PROJECT:
            files = " and ".join(self._project_files_with(entry))
            raise UserError(f"That rule is in the project's {files}, which others may share. Edit it there.")
        if entry.source == listing.SAVED:
            self.save_rules(removed=entry.text)
        elif entry.source == listing.USER:
            self._rewrite_user_file(lambda text: jsonc.without_item(text, entry.kind, entry.text))
        elif entry.source == listing.FLAGS:
            self._flags["permissions"][entry.kind].remove(entry.text)
            self.settings = self._combined()

    def _project_files_with(self, entry: listing.ListedRule) -> list[str]:
        layers = self._guarded if entry.kind == "allow" else self._free
        rules = {name: layer.get("permissions", {}).get(entry.kind, ()) for name, layer in layers.items()}
        return [name for name in rules if entry.text in rules[name]]

    def save(self, path: Sequence[str], value: object) -> None:
        """Sets one value in the user's settings, leaving the rest of the file as it was."""
        self._rewrite_user_file(lambda text: jsonc.with_value(text, path, value))

    def add_endpoint(self, name: str, url: str, env_key: str = "") -> None:
        saved = expanded(self._load(self.user_file), self.environment)
        change = endpoint_change(saved, name, url, env_key)
        self.save(change.path, change.value)

    def _rewrite_user_file(self, change: Callable[[str], str]) -> None:
        # Called only to raise UserError if the file has been edited and broken since it was loaded.
        self._load(self.user_file)
        text = ""
        if self.user_file.exists():
            text = self.user_file.read_bytes().decode()
        try:
            disk.write_whole(self.user_file, change(text).encode())
        except OSError as error:
            raise UserError(f"{self.user_file} cannot be written: {error.strerror}.") from error
        self._user = self._load(self.user_file)
        self.settings = self._combined()


def _claude_files(root: str) -> list[Path]:
    """The project files that Claude Code reads when it starts in `root`, whether or not they exist. The last wins."""
    top = next(disk.up_to_repository(root))
    local_files = [Path(folder, ".claude/settings.local.json") for folder in dict.fromkeys([root, str(top)])]
    return [Path(root, ".claude/settings.json"), *local_files]


def _read_document(path: Path) -> object:
    return jsonc.loads(disk.read_text(path, limits.SETTINGS_BYTES), source=str(path))
