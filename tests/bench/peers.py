"""How each agent is set up against the scripted server.

PEERS names a folder in which this was run: npm install @openai/codex@0.177.3 @qwen-code/qwen-code@0.24.4 node@22
EARLIER names the command of another release of shortlog.
Settings are the defaults, except: no telemetry, update checks or downloads, and a context window so large that
nothing compacts.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from support.world import COMMAND

NPM = Path(os.environ.get("PEERS", "peers")).resolve() / "node_modules"
EARLIER = os.environ.get("EARLIER", "")
KEY = "mock-key"
WINDOW = 1_000_000
Env = dict[str, str]


@dataclass(frozen=True)
class Agent:
    command: list[str | Path]
    setup: Callable[[Path, Path, str], Env]  # (home, project, server's URL): writes settings, returns variables
    ready: str  # a pattern for its input prompt
    headless: str = "-p"
    interactive: tuple[str, ...] = ()
    read: Callable[[Path], tuple[str, dict[str, Any]]] = lambda path: ("read_file", {"file_path": str(path)})


def write(path: Path, content: str | dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str):
        content = json.dumps(content)
    path.write_text(content)


def shortlog(home: Path, project: Path, url: str) -> Env:
    route = {"envKey": "MOCK_KEY", "baseUrl": url, "generationConfig": {"contextWindowSize": WINDOW}}
    models = {"openai": [{"id": model, **route} for model in ("main", "quick")]}
    settings = {"model": {"name": "main"}, "fastModel": "quick", "modelProviders": models}
    write(home / ".config/shortlog/settings.json", settings)
    return {"MOCK_KEY": KEY}


def by_name(main: str, fast: str) -> Callable[[Path, Path, str], Env]:
    def setup(home: Path, project: Path, url: str) -> Env:
        write(home / ".config/shortlog/settings.json", {"model": {"name": main}, "fastModel": fast})
        anthropic = {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_API_KEY": KEY}
        return {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY, **anthropic}

    return setup


def qwen(home: Path, project: Path, url: str) -> Env:
    route = {"envKey": "OPENAI_API_KEY", "baseUrl": url, "generationConfig": {"contextWindowSize": WINDOW}}
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "modelProviders": {"openai": [{"id": model, **route} for model in ("main", "quick")]},
        "model": {"name": "main"},
        "fastModel": "quick",
    }
    write(home / ".qwen/settings.json", settings)
    return {"OPENAI_API_KEY": KEY, "QWEN_CODE_DISABLE_PRECONNECT": "1"}


def codex(home: Path, project: Path, url: str) -> Env:
    config = f"""
        model = "main"
        model_provider = "mock"
        model_context_window = {WINDOW}
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        tui.show_tooltips = false
        features = {{ daemon_auto_start = false, daemon_updates = false, in_app_updates = false, plugins = false }}
        model_providers.mock = {{ name = "mock", base_url = "{url}", env_key = "MOCK_KEY", wire_api = "responses" }}
        projects."{project}".trust_level = "trusted"
    """
    write(home / ".codex/config.toml", config)
    return {"MOCK_KEY": KEY}


SHORTLOG = Agent([COMMAND], shortlog, ready=r"(?m)^>")
AGENTS = {
    "direct": SHORTLOG,
    "anthropic": replace(SHORTLOG, setup=by_name("anthropic/claude-sonnet-5-5", "anthropic/claude-haiku-5-5")),
    "openai": replace(SHORTLOG, setup=by_name("openai/gpt-5.6", "openai/gpt-5.6-luna")),
    "litellm": replace(SHORTLOG, setup=by_name("litellm/openai/main", "litellm/openai/quick")),
    "earlier": replace(SHORTLOG, command=[EARLIER]),
    "codex": Agent(
        [NPM / ".bin/codex"],
        codex,
        ready="›",
        headless="exec",
        interactive=("--no-daemon",),  # keeps all of it inside the measured process tree
        read=lambda path: ("exec_command", {"cmd": f"cat {path}"}),  # it has no read tool
    ),
    "qwen": Agent([NPM / ".bin/qwen"], qwen, ready="Type your message"),
}
