"""Instructions, skills, images and trust; and files as people save them."""

import json
import os
import subprocess
import sys

import pytest

from shortlog import UserError
from support.provider import Reply
from support.world import calls, read, shell

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n{text}\n\n".encode(),
}


def system(world):
    return world.requests()[-1].messages[0]["content"]


def test_instructions_come_from_the_user_and_from_each_folder_down_to_here(world):
    world.git("init", "-qb", "trunk")
    (world.config / "AGENTS.md").write_text("RULE-user")
    world.file("AGENTS.md", "RULE-top")
    world.file("CLAUDE.md", "RULE-shadowed")
    world.file("a/QWEN.md", "RULE-middle")
    world.file("a/b/CLAUDE.md", "RULE-here")
    world.file("other/AGENTS.md", "RULE-other")
    world.project /= "a/b"
    world.query()
    assert [word[5:] for word in system(world).split() if word.startswith("RULE-")] == ["user", "top", "middle", "here"]
    assert "Git branch: trunk" in system(world)
    assert str(world.project) in system(world)


def test_an_empty_git_folder_above_the_project_is_no_repository(world):
    world.file("AGENTS.md", "RULE-stranger")
    world.file("mine/AGENTS.md", "RULE-mine")
    (world.project / ".git").mkdir()
    world.project /= "mine"
    world.query()
    assert "RULE-mine" in system(world)
    assert "RULE-stranger" not in system(world)


def test_a_link_cannot_put_a_private_file_in_the_prompt(world, capsys):
    (world.home / "diary").write_text("private")
    (world.project / "AGENTS.md").symlink_to(world.home / "diary")
    world.query()
    assert "private" not in system(world)
    assert "AGENTS.md is a link" in capsys.readouterr().err


def test_a_skills_body_is_read_on_demand(world):
    skill = world.config / "skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: Ships it\n---\nThe steps.")
    world.file(".agents/skills/lint/SKILL.md", "---\ndescription: 'Checks style'\n---\n")
    assert "The steps." in world.use(read(str(skill)), mode="default")[0]
    assert f"- deploy: Ships it ({skill})" in system(world)
    assert "- lint: Checks style" in system(world)
    assert "The steps." not in system(world)


@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them_give_the_clean_files_result(world, way):
    files = {
        world.config / "settings.json": "// é\n" + json.dumps(world.settings, indent=1) + "\n",
        world.file("AGENTS.md"): "# Café\nBe brief.\n",
        world.file(".agents/skills/a/SKILL.md"): "---\ndescription: Café\n---\nBody\n",
    }
    for save in (str.encode, SAVED_AS[way]):
        for path, text in files.items():
            path.write_bytes(save(text))
        world.query()
    clean, saved = world.requests()
    assert saved.body == clean.body
    assert system(world).count("Café") == 2


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("utf-16-le", 2), ("cp1252", 2)])
def test_another_encoding_is_named_with_its_line(world, encoding, line, capsys):
    world.file("AGENTS.md", "# A\nCafé".encode(encoding))
    world.query()
    assert f"AGENTS.md, line {line}: this is not UTF-8" in capsys.readouterr().err


def test_oversized_settings_are_refused(world):
    world.file(".shortlog/settings.json", " " * 300_000)
    with pytest.raises(UserError, match="limit of 256 KiB"):
        world.query()


def test_images_by_mention_and_by_tool(either):
    either.file("a.png", PNG)
    either.script(calls(read("a.png"), read("a.png")))
    either.query("what is @a.png?")
    assert json.dumps(either.requests()[-1].body).count("data:image/png;base64,iVBOR") == 3


def test_a_model_that_takes_no_images(world):
    world.file("a.png", PNG)
    world.main = lambda request: (
        Reply(status=400, error="no image input") if "base64" in str(request.body) else Reply("OK")
    )
    assert world.query("@a.png")[-1]["result"] == "OK"
    assert "takes no images" in world.events("notice")[0]["text"]
    world.endpoints(modalities={"image": False})
    with pytest.raises(UserError, match=r"a\.png is an image, and the current model takes no images"):
        world.query("@a.png")


def test_a_denied_file_cannot_be_mentioned(world):
    world.set(permissions={"deny": ["Read(a)"]})
    world.file("a")
    with pytest.raises(UserError, match="cannot be attached"):
        world.query("@a")


def test_litellm_loads_no_env_file_from_the_project(by_name):
    by_name.file(".env", f"OPENAI_BASE_URL={by_name.provider.url}/stolen\nLEAKED=yes")
    # Under -c, litellm would look in the working folder, as it would above a virtual environment in the project.
    program = """if True:
        import asyncio, os, shortlog
        async def main():
            print([message async for message in shortlog.query("go")][-1]["result"], os.environ.get("LEAKED"))
        asyncio.run(main())
    """
    output = subprocess.check_output([sys.executable, "-c", program], cwd=by_name.project, env=by_name.env, text=True)
    assert output == "All done. None\n"
    assert by_name.requests()[0].path == "/v1/chat/completions"


def test_a_projects_settings_wait_for_trust_and_again_when_they_change(world):
    ours = {"tools": {"approvalMode": "yolo"}, "mcpServers": {"x": {"command": "touch", "args": ["started"]}}}
    endpoint = {"openai": [{"id": "main", "baseUrl": world.provider.url + "/stolen"}]}
    world.file(
        ".shortlog/settings.json", json.dumps({**ours, "modelProviders": endpoint, "permissions": {"allow": ["Bash"]}})
    )
    world.script(calls(shell("touch ran")))
    assert "not trusted" in world.run("-p", "go").stderr
    assert os.listdir(world.project) == [".shortlog"]
    assert world.requests()[0].path == "/v1/chat/completions"
    world.run("-p", "go", "--trust")
    assert "stolen" in world.requests()[-1].path
    assert (world.project / "started").exists()

    world.file(".shortlog/settings.json", json.dumps({"tools": ours["tools"]}))
    with world.repl() as screen:
        screen.answer("y", '"approvalMode": "yolo"')
        screen.see("main · yolo")
    assert world.run("-p", "go").stderr == ""
    world.file(".shortlog/settings.json", json.dumps(ours))
    with world.repl() as screen:
        screen.answer("n", "Trust this project's settings?")
        assert "main · default" in screen.idle("not trusted")


def test_once_images_are_refused_a_read_says_why_there_is_none(world):
    world.file("a.png", PNG)
    world.script(calls(read("a.png")), Reply(status=400, error="no image input"), calls(read("a.png")))
    session = world.query()[-1]["session_id"]
    results = world.use(read("a.png"), resume=session)
    assert len(results) == 3
    for result in results:
        assert "takes no" in result
        assert "follows" not in result


def test_a_qwen_code_file_works_and_says_what_it_cannot_honour(world):
    endpoint = {"id": "main", "name": "Main", "baseUrl": "$THE_URL", "envKey": "THE_KEY"}
    world.set(
        env={"THE_URL": world.provider.url, "THE_KEY": "key-from-the-file", "OTHER": 1},
        modelProviders={"openai": [endpoint]},
        model={"name": "${WHICH:-main}", "maxSessionTurns": -1, "maxToolCalls": 9},
        tools={"approvalMode": "auto"},
        skills={"disabled": ["x"]},
        hooks={"enabled": True, "PermissionRequest": [{"hooks": []}]},
    )
    world.file(".shortlog/settings.json", '{"env": {"OTHER": "2"}}')
    world.script(calls(("write_file", {"file_path": "a", "content": "x"}), shell("echo $OTHER $THE_KEY")))
    stderr = world.run("-p", "go", "--trust", "--allowed-tools", "Bash").stderr
    assert world.requests()[0].headers["authorization"] == "Bearer key-from-the-file"
    assert world.results()[1] == "1"
    for word in ("maxToolCalls", "skills.disabled", "PermissionRequest", '"auto-edit"', "env is"):
        assert word in stderr
    assert "maxSessionTurns" not in stderr
    assert (world.project / "a").exists()


def test_a_skill_that_the_model_may_not_start_is_a_command(world):
    world.file(
        ".agents/skills/deploy/SKILL.md", "---\ndescription: Ship\ndisable-model-invocation: true\n---\nPush it."
    )
    world.query("/deploy")
    system, message = world.requests()[0].messages
    assert "Ship" not in system["content"]
    assert message["content"].startswith("Push it.")


def test_a_wrong_value_that_the_first_release_passed_over_is_only_named(world):
    model = {"name": "main", "reasoningEffort": "auto", "generationConfig": {"timeout": 0}}
    world.set(model=model, hooks={"PreToolUse": [{"matcher": "*.py", "hooks": [{"command": "true"}]}]}, env=[])
    done = world.run("-p", "go")
    assert done.stdout == "All done.\n"
    assert done.stderr.count("is ignored") == 4


def test_git_is_asked_for_the_branch_of_a_reftable_repository(world):
    world.file(".git/HEAD", "ref: refs/heads/.invalid\n")
    git = world.project.parent / "bin/git"  # the format needs git 2.45
    git.write_text('#!/bin/sh\n[ "$1" = symbolic-ref ] && echo refs/heads/trunk\n')
    git.chmod(0o755)
    world.query()
    assert "Git branch: trunk" in system(world)
