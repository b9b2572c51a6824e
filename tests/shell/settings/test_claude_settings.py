"""A project's .claude/settings.json and settings.local.json, in use."""

import json

import pytest

from shortlog import UserError, disk
from shortlog.settings.config import Config, Options
from shortlog_core.permissions import listing
from support.world import calls, read, shell, write


def config_of(world):
    return Config(str(world.project), Options(), home=world.config)


def allowed(world):
    return [rule.text for rule in config_of(world).settings.allow]


def allowing(*rules):
    return json.dumps({"permissions": {"allow": rules}})


def at_stop(command):
    return {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}


def test_a_deny_rule_holds_at_once_and_the_rest_after_trust(world, capsys):
    settings = {
        "model": "opus",
        "permissions": {"deny": ["Read(./private.txt)"], "allow": ["Bash"]},
        "env": {"STAGE": "dev"},
        "hooks": at_stop('echo $STAGE >> "$CLAUDE_PROJECT_DIR/ran"'),
    }
    world.file(".claude/settings.json", json.dumps(settings))
    world.file("sub/private.txt")
    denied, unasked = world.use(read("sub/private.txt"), shell("touch made"), mode="default")
    assert "forbids it" in denied
    assert "needs the user's approval" in unasked
    assert ".claude/settings.json (hooks, allow rules, variables)" in capsys.readouterr().err
    assert not (world.project / "ran").exists()

    world.script(calls(shell("touch made")))
    with world.repl() as screen:
        screen.answer("y", "Allow without asking: Bash")
        screen.say("go")
        screen.idle("All done.")
    assert (world.project / "made").exists()
    assert (world.project / "ran").read_text() == "dev\n"


def test_trust_that_an_earlier_release_stored_holds_for_what_it_covered(world):
    own = allowing("Bash(make)")
    world.file(".shortlog/settings.json", own)
    world.file(".claude/settings.json", allowing("Bash(make)", "Edit"))
    record = {"format": 2, "project": str(world.project), "settings": json.loads(own), "trusted": True}
    stored = world.config / "trust" / f"{disk.project_key(str(world.project))}.json"
    disk.write_private(stored, json.dumps(record).encode())
    assert allowed(world) == ["Bash(make)"]
    config = config_of(world)
    assert config.undecided == {".claude/settings.json": {"permissions": {"allow": ["Edit"]}}}
    config.remember_trust(trusted=False)
    assert allowed(world) == ["Bash(make)"]


def test_a_change_to_one_file_leaves_the_other_trusted(world):
    world.file(".claude/settings.json", allowing("Bash(make)"))
    world.file(".claude/settings.local.json", allowing("Edit"))
    config_of(world).remember_trust(trusted=True)
    assert allowed(world) == ["Bash(make)", "Edit"]
    world.file(".claude/settings.local.json", allowing("Edit", "Bash"))
    assert allowed(world) == ["Bash(make)"]


def test_a_subfolder_has_the_repositorys_local_settings(world):
    world.git("init", "-q")
    world.file(".claude/settings.local.json", '{"permissions": {"deny": ["Bash"]}}')
    world.project = world.file("sub/a").parent
    with pytest.raises(UserError, match=r"project's \.\./\.claude/settings\.local\.json,"):
        config_of(world).remove_rule(listing.ListedRule("deny", "Bash", listing.PROJECT))


def test_a_hook_that_is_in_several_files_runs_once(world):
    settings = {"hooks": at_stop("echo once >> ran")}
    world.set(**settings)
    for name in (".shortlog/settings.json", ".claude/settings.json", ".claude/settings.local.json"):
        world.file(name, json.dumps(settings))
    assert world.run("-p", "go", "--trust").stderr == ""
    assert (world.project / "ran").read_text() == "once\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"a": 1\n"b": 2}', "line 3"), ("[]", "must be an object"), ('{"permissions": {"deny": [ ]}', "line 1")],
)
def test_a_broken_file_is_named_and_the_start_goes_on(world, text, cause):
    world.file(".claude/settings.json", text)
    (warning,) = config_of(world).warnings
    assert warning.startswith(".claude/settings.json")
    assert cause in warning
    assert "Nothing in that file applies" in warning


@pytest.mark.parametrize(
    "content",
    [
        '{"permissions": {"deny": ["Bash(touch *)"] "allow": []}}',
        "{permissions: {ask: ['Bash(touch *)']}",
        '{"permissions": {"deny": ["Bash(touch *)"]}}'.encode("utf-16"),
    ],
    ids=["a lost comma", "a lost brace", "UTF-16"],
)
def test_a_broken_file_with_restricting_rules_stops_the_start(world, content):
    world.file(".claude/settings.json", content)
    with pytest.raises(UserError, match=r"\.claude/settings\.json.*deny and ask rules"):
        world.use(shell("touch made"))
    assert world.provider.requests == []


def test_the_model_cannot_edit_these_files_unasked(world):
    world.file(".claude/hooks/check.sh")
    (world.project / ".claude/settings.json").symlink_to(world.file("shared.json", "{}"))
    protected = (".claude/settings.local.json", ".claude/agents/a.md", ".claude/hooks/check.sh", "shared.json")
    writes = [write(path, "{}") for path in (*protected, ".claude/worktrees/fix/a.py")]
    reads = [read(".claude/hooks/check.sh"), read("shared.json")]
    results = world.use(*reads, *writes, mode="auto-edit", allowed_tools=["Edit"])
    assert sum("needs the user's approval" in result for result in results) == len(protected)
    assert (world.project / ".claude/worktrees/fix/a.py").exists()
