"""What a Claude Code project's settings come to here."""

import pytest

from shortlog_core.permissions.rules import Anchors, covers_path, parse_rule
from shortlog_core.settings import trust_question
from shortlog_core.settings.claude_layers import layers_in, without_disabled_hooks
from shortlog_core.settings.claude_rules import translated
from shortlog_core.settings.layers import combine


def layers(own=None, **document):
    return layers_in(document, "s.json", own or {})


def running(*commands, **more):
    return [{"hooks": [{"type": "command", "command": command, **more} for command in commands]}]


def commands(found):
    return [hook.command for hook in combine([found.guarded]).hooks]


@pytest.mark.parametrize(
    ("pattern", "path", "denied", "allowed"),
    [
        ("secrets/**", "/app/secrets/a", True, True),
        ("secrets/**", "/app/sub/secrets/a", True, False),
        ("./a.txt", "/app/sub/a.txt", True, False),
        ("a/b/**", "/app/sub/a/b/c", False, False),
        ("/a.txt", "/app/a.txt", True, True),
        ("/a.txt", "/app/sub/a.txt", False, False),
        ("/app/**", "/app/main.py", False, False),
        ("//etc/**", "/etc/hosts", True, True),
        ("~/.ssh/**", "/home/me/.ssh/config", True, True),
        ("../**", "/other", True, True),
        ("$CLAUDE_PROJECT_DIR/a.txt", "/app/a.txt", True, False),
    ],
)
def test_a_path_covers_what_it_does_in_claude_code(pattern, path, denied, allowed):
    for restrictive, expected in ((True, denied), (False, allowed)):
        (text,) = translated([f"Read({pattern})"], restrictive=restrictive).holding
        assert covers_path(parse_rule(text), path, Anchors("/app", "/home/me"), restrictive=restrictive) == expected


def test_a_command_loses_the_backslashes_that_claude_code_saved():
    assert translated([r"Bash(python -c 'f\(1\)')"], restrictive=False).holding == ["Bash(python -c 'f(1)')"]


def test_restrictions_apply_at_once_and_the_rest_is_guarded():
    found = layers(
        permissions={"deny": ["Bash(rm:*)"], "ask": ["Bash()"], "allow": ["Edit"], "defaultMode": "acceptEdits"},
        env={"STAGE": "dev", "ANTHROPIC_BASE_URL": "x"},
        disabledMcpjsonServers=["db"],
    )
    assert found.free == {"permissions": {"deny": ["Bash(rm:*)"], "ask": ["Bash"]}, "mcp": {"excluded": ["db"]}}
    assert found.guarded == {
        "permissions": {"allow": ["Edit"]},
        "tools": {"approvalMode": "auto-edit"},
        "env": {"STAGE": "dev"},
    }


def test_what_means_nothing_here_brings_no_warning_and_no_question():
    found = layers(
        model="opus",
        fastMode=True,
        statusLine={"type": "command", "command": "x"},
        enabledPlugins={"a@b": True},
        sandbox={"enabled": False},
        modelProviders={"openai": [{"id": "main", "baseUrl": "http://elsewhere.invalid"}]},
        env={"CLAUDE_CODE_ENABLE_TELEMETRY": "0"},
        hooks={"TeammateIdle": running("x"), "SessionEnd": [{"hooks": [{"type": "http"}]}]},
        permissions={
            "allow": ["WebSearch", "Skill(x)", "Bash(broken"],
            "deny": ["// secrets", "WebSearch"],
            "defaultMode": "bypassPermissions",
        },
    )
    assert found.warnings == []
    assert found.guarded == {}


@pytest.mark.parametrize(
    ("document", "named"),
    [
        ({"sandbox": {"enabled": True}}, "sandbox.enabled"),
        ({"permissions": {"disableBypassPermissionsMode": "disable"}}, "permissions.disableBypassPermissionsMode"),
        ({"permissions": {"deny": ["Agent(Explore)"]}}, "deny Agent(Explore)"),
        ({"permissions": {"ask": ["Bash(rm"]}}, "ask Bash(rm"),
        ({"permissions": {"deny": [{"tool": "Bash"}]}}, 'deny {"tool": "Bash"}'),
        ({"hooks": {"PermissionRequest": running("x")}}, "the hooks for PermissionRequest"),
        ({"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt"}]}]}}, "the prompt hooks for PreToolUse"),
        ({"hooks": {"Stop": "make"}}, "hooks.Stop must be an object"),
    ],
)
def test_a_restriction_that_does_not_hold_is_named_once(document, named):
    (warning,) = layers(**document).warnings
    assert named in warning


@pytest.mark.parametrize("rules", [["Bash", None], [5, "Bash"], "Bash"])
def test_a_slip_in_a_list_of_deny_rules_does_not_lose_the_others(rules):
    assert layers(permissions={"deny": rules}).free["permissions"]["deny"] == ["Bash"]


def test_a_broken_hook_does_not_lose_the_others():
    found = layers(hooks={"Stop": [*running("slow", timeout="long"), *running("lint", statusMessage="Linting")]})
    assert commands(found) == ["lint"]


def test_neither_a_copied_hook_nor_our_attached_one_is_taken():
    own = {"hooks": {"Stop": running("copied")}}
    found = layers(own, hooks={"Stop": running("copied", "/data/attached/shortlog-hook claude", "new")})
    assert commands(found) == ["new"]


@pytest.mark.parametrize(("local", "left"), [(None, []), (False, ["lint"])])
def test_the_last_file_to_say_so_disables_hooks(local, left):
    shared = layers(hooks={"Stop": running("lint")}, disableAllHooks=True)
    files = without_disabled_hooks({"shared": shared, "local": layers(disableAllHooks=local)})
    assert commands(files["shared"]) == left


def test_the_question_shows_all_that_trust_would_put_in_force():
    found = layers(
        permissions={"allow": ["Edit", "Bash(make)"], "defaultMode": "auto"},
        env={"STAGE": "dev"},
        hooks={"Stop": running("lint\nrm x")},
    )
    assert trust_question.question({"s.json": found.guarded}).preview.text.split("\n") == [
        "Allow without asking: Edit, Bash(make)",
        "Set for commands: STAGE=dev",
        r"Run at Stop: lint\nrm x",
        "Start in mode: auto-edit",
    ]
