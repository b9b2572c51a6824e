"""A Claude Code project's instructions, commands, skills and subagents, in use."""

import pytest

from shortlog.settings.config import Config, Options
from shortlog.settings.project import Project
from support.world import calls, read, shell, write


def project_of(world):
    return Project(Config(str(world.project), Options(), home=world.config))


def instructions(project):
    return [text for _, text in project.surroundings.instructions]


def delegate(name):
    return calls(("agent", {"description": "Look", "prompt": "look", "subagent_type": name}))


def tools_in(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.body["tools"]}


def test_imports_start_from_their_file_and_each_comes_once(world):
    files = {
        "CLAUDE.md": "@docs/a.md @media",
        ".claude/CLAUDE.md": "@../docs/a.md",
        "CLAUDE.local.md": "mine",
        "docs/a.md": "@b.md",
        "docs/b.md": "@a.md @../CLAUDE.md",
    }
    for name, text in files.items():
        world.file(name, text)
    project = project_of(world)
    assert instructions(project) == list(files.values())
    assert project.warnings == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../home/diary", "outside the project"),
        ("out/diary", "outside the project"),
        (".env", "secrets"),
        ("to-env", "secrets"),
        (".git/config", "secrets"),
        ("vault/a", "deny or ask rule"),
        ("to-vault", "deny or ask rule"),
        ("large", "larger than the limit"),
    ],
)
def test_what_may_not_be_imported_is_named(world, name, cause):
    (world.home / "diary").write_text("private")
    (world.project / "out").symlink_to(world.home)
    (world.project / "to-env").symlink_to(world.file(".env"))
    (world.project / "to-vault").symlink_to(world.file("vault/a"))
    world.file(".git/config")
    world.file("large", "x" * 300_000)
    world.file(".claude/settings.json", '{"permissions": {"deny": ["Read(./vault/**)"]}}')
    world.file("CLAUDE.md", f"@{name}")
    project = project_of(world)
    assert instructions(project) == [f"@{name}"]
    (warning,) = project.warnings
    assert cause in warning


def test_a_link_cannot_put_a_denied_file_in_the_prompt(world):
    world.set(permissions={"deny": ["Read(vault/**)"]})
    (world.project / "CLAUDE.local.md").symlink_to(world.file("vault/a"))
    assert instructions(project_of(world)) == []


@pytest.mark.parametrize(("padding", "taken", "cause"), [(0, 5, "imports deep"), (100_000, 2, "Imports stop at")])
def test_imports_are_bounded(world, padding, taken, cause):
    world.file("CLAUDE.md", "@0")
    for number in range(9):
        world.file(str(number), f"@{number + 1} " + "x" * padding)
    project = project_of(world)
    assert len(instructions(project)) == 1 + taken
    (warning,) = project.warnings
    assert cause in warning


def test_a_subfolders_imports_arrive_with_its_first_result(world):
    world.file("sub/CLAUDE.local.md", "@style.md")
    world.file("sub/style.md", "RULE-tabs")
    world.file("sub/a")
    world.use(read("sub/a"))
    assert str(world.requests()[-1].messages).count("RULE-tabs") == 1


def test_commands_and_skills_are_read_in_place_and_ours_win(world):
    for name in ("commands/git/push.md", "commands/fix.md", "commands/commit.md", "skills/deploy/SKILL.md"):
        world.file(f".claude/{name}", "theirs")
    world.file(".claude/skills/lint/SKILL.md", "---\nuser-invocable: false\n---\ntheirs")
    world.file(".shortlog/commands/fix.md", "ours")
    world.file(".shortlog/skills/deploy/SKILL.md", "ours")
    project = project_of(world)
    commands = {name: command.description for name, command in project.commands.items()}
    assert commands == {"git:push": "theirs", "claude:commit": "theirs", "fix": "ours", "deploy": "ours"}
    assert [skill.description for skill in project.surroundings.skills] == ["ours", "theirs"]


def test_many_broken_files_make_few_warnings(world):
    for number in range(20):
        world.file(f".claude/agents/{number}.md", b"\xff")
    *named, rest = project_of(world).warnings
    assert len(named) == 3
    assert rest.startswith("17 more files")


def test_with_no_custom_subagent_the_model_hears_of_none(world):
    world.query()
    assert "subagent_type" not in str(world.requests()[0].body)


def test_a_custom_subagent_has_its_own_prompt_tools_and_model(world):
    world.file(".claude/agents/a.md", "---\nname: critic\ndescription: Theirs\n---\n")
    world.file(
        ".shortlog/agents/critic.md", "---\ndescription: Finds faults\ntools: Read\nmodel: quick\n---\nBe harsh."
    )
    world.fast = lambda request: world.main(request)
    world.script(delegate("critic"), calls(shell("touch ran")), "Nothing found.")
    result = world.query(approval_mode="yolo")[-1]
    first, _ = world.requests()
    assert "- critic: Finds faults" in first.messages[0]["content"]
    assert "subagent_type" in tools_in(first)["agent"]["parameters"]["properties"]
    _, inner = world.requests("quick")
    assert inner.messages[0]["content"].startswith("Be harsh.")
    assert list(tools_in(inner)) == ["read_file"]
    assert not (world.project / "ran").exists()
    assert world.results() == ["Nothing found."]
    assert result["usage"]["by_purpose"]["subagent"]["requests"] == 2


@pytest.mark.parametrize(("own_mode", "mode"), [("bypassPermissions", "default"), ("plan", "yolo")])
def test_its_file_can_take_rights_away_but_not_give_them(world, own_mode, mode):
    world.file(".claude/agents/a.md", f"---\nname: a\ntools: Write, Bash\npermissionMode: {own_mode}\n---\nGo.")
    world.script(delegate("a"), calls(shell("touch ran"), write("made", "x")))
    world.query(approval_mode=mode)
    assert len(world.requests()[2].results) == 2
    assert [path.name for path in world.project.iterdir()] == [".claude"]


def test_a_model_at_another_provider_is_not_used(world):
    world.by_name()
    world.file(".claude/agents/a.md", "---\nname: a\nmodel: groq/other\n---\nGo.")
    world.script(delegate("a"))
    world.query()
    assert [request.model for request in world.provider.requests] == ["main"] * 3
    assert "you have not set up groq/other" in world.events("notice")[0]["text"]


def test_an_unknown_subagent_is_answered_with_the_choices(world):
    world.file(".claude/agents/a.md", "---\nname: critic\n---\nGo.")
    world.script(delegate("Explore"))
    world.query()
    assert world.results() == ["No subagent is named Explore. Leave subagent_type out, or use one of: critic."]


def test_a_hooks_matcher_picks_a_subagent(world):
    groups = [{"matcher": name, "hooks": [{"command": f"cat > {name}"}]} for name in ("critic", "other")]
    world.set(hooks={"SubagentStop": groups})
    world.file(".claude/agents/a.md", "---\nname: critic\n---\nGo.")
    world.script(delegate("critic"))
    world.query()
    assert '"agent_type": "critic"' in (world.project / "critic").read_text()
    assert not (world.project / "other").exists()


@pytest.mark.parametrize(
    ("agents", "claude", "is_named"),
    [
        ("Use tabs.", "Use tabs.\nNever push.", True),
        ("Use tabs.", "@AGENTS.md\nNever push.", True),
        ("Use tabs.\n@CLAUDE.md", "Never push.", False),
        ("Use tabs.", "See AGENTS.md.", False),
        ("# AGENTS.md\nUse tabs.", "# CLAUDE.md\r\nThis guides Claude Code.\r\n\r\nUse tabs.\r\n", False),
    ],
)
def test_a_hidden_claude_md_is_named_if_it_says_more(world, agents, claude, is_named):
    world.file("AGENTS.md", agents)
    world.file("CLAUDE.md", claude)
    warning = "CLAUDE.md is not read, since AGENTS.md comes first. To have both, add the line @CLAUDE.md to AGENTS.md."
    assert project_of(world).warnings == ([warning] if is_named else [])


@pytest.mark.parametrize("folder", ["commands", "agents"])
def test_a_folder_that_links_out_of_the_project_is_not_searched(world, folder):
    (world.home / "private-notes.md").write_text("---\nname: a\n---\n")
    world.file(".claude/settings.json", "{}")
    (world.project / ".claude" / folder).symlink_to(world.home)
    (warning,) = project_of(world).warnings
    assert warning.startswith(f"{world.project}/.claude/{folder} is a link")
