"""--attach and --detach."""

import json
import re

import pytest

from support.attached import SETTINGS, hook_command, run_hook

THEIRS = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def settings(world):
    path = world.home / SETTINGS["claude"]
    path.parent.mkdir()
    return path


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "{}",
        '{"hooks": {}}\n',
        json.dumps(THEIRS),
        json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n",
        "\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n"),
    ],
)
def test_attaching_keeps_the_rest_and_detaching_leaves_the_file_as_it_was(world, settings, text):
    if text is not None:
        settings.write_bytes(text.encode())
    before = json.loads((text or "{}").removeprefix("\ufeff"))
    assert world.run("--attach", "claude", "-y").returncode == 0
    attached = settings.read_bytes()
    now = json.loads(attached)
    assert now.get("model") == before.get("model")
    assert now["hooks"]["Stop"][:-1] == before.get("hooks", {}).get("Stop", [])
    assert "has not run yet" in world.run("--attach", "claude", "-y").stdout
    assert settings.read_bytes() == attached
    assert world.run("--detach", "claude", "-y").returncode == 0
    assert (settings.read_bytes().decode() if settings.exists() else None) == text


def test_detaching_keeps_what_has_changed_since(world, settings):
    settings.write_text(json.dumps(THEIRS))
    world.run("--attach", "claude", "-y")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"theme": "dark"}, indent=4))
    world.run("--detach", "claude", "-y")
    assert settings.read_text() == json.dumps(THEIRS | {"theme": "dark"}, indent=4, ensure_ascii=False)


def test_a_linked_file_stays_a_link(world, settings):
    settings.symlink_to(world.file("dotfiles.json", "{}"))
    world.run("--attach", "claude", "-y")
    assert "shortlog-hook" in (world.project / "dotfiles.json").read_text()


def test_without_a_terminal_it_only_shows_what_it_would_add(world, settings):
    done = world.run("--attach", "claude")
    assert done.returncode == 1
    assert '"PreToolUse": {"matcher": "Bash|' in done.stdout
    assert not settings.exists()
    assert not world.data.exists()


@pytest.mark.parametrize("text", [b'{"a": 1,}', b"[]", b'{"hooks": {"Stop": {}}}', "{}".encode("utf-16")])
@pytest.mark.parametrize("flag", ["--attach", "--detach"])
def test_a_file_that_cannot_be_parsed_is_named_and_left_alone(world, settings, flag, text):
    settings.write_bytes(text)
    done = world.run(flag, "claude", "-y")
    assert done.returncode == 2
    assert str(settings) in done.stderr
    assert settings.read_bytes() == text


def test_attaching_again_says_whether_capture_works(world):
    prompt = {"hook_event_name": "UserPromptSubmit", "transcript_path": f"{world.home}/s", "cwd": str(world.project)}
    world.run("--attach", "codex", "-y")
    assert "only once you trust them" in world.run("--attach", "codex").stdout
    (world.home / ".codex/config.toml").write_text('[hooks.state."/x/hooks.json:stop:0:0"]\ntrusted_hash = "x"\n')
    run_hook(world, "codex", prompt)
    assert re.search(r"capture is working. Its hook last ran \d+s ago", world.run("--attach", "codex").stdout)


def test_the_command_outlives_the_python_that_it_was_attached_with(world):
    world.run("--attach", "claude", "-y")
    script = world.home / hook_command(world, "claude").split()[0]
    script.write_text(re.sub(r"(?m)^\S+ -E", "/gone/python -E", script.read_text()))
    assert run_hook(world, "claude", {}) == {}
    world.env["PATH"] = "/nowhere"
    assert "cannot start" in run_hook(world, "claude", {})["systemMessage"]


def test_a_projects_own_modules_are_not_imported(world):
    world.file("json.py", "open('ran', 'w')")
    world.run("--attach", "claude", "-y")
    run_hook(world, "claude", {})
    assert not (world.project / "ran").exists()
