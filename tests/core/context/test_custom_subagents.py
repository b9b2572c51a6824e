"""A custom subagent's file, tools and model; and Claude Code's form of a command."""

import pytest

from shortlog_core import limits
from shortlog_core.context.documents import as_claude_code_reads, parse_document
from shortlog_core.context.prompts import expand_command
from shortlog_core.context.subagent_models import SubagentModel, chosen_model
from shortlog_core.context.subagents import parse_subagent
from shortlog_core.errors import UserError
from shortlog_core.models.model import Model
from shortlog_core.tools.calls.registry import spec_of

TOOLS = ("read_file", "edit", "apply_patch", "run_shell_command", "job", "mcp__db__query")
REFUSED = SubagentModel(is_refused=True)


def subagent(fields):
    return parse_subagent(f"---\ndescription: Reviews\n{fields}\n---\nYou review.", "/p/agents/reviewer.md")


@pytest.mark.parametrize(
    ("fields", "tools"),
    [
        ("", TOOLS),
        ("tools:", TOOLS),
        ('tools: "*"', TOOLS),
        ("tools: []", ()),
        ("tools: WebSearch", ()),
        ("tools: Read, Bash  # but no Edit", ("read_file", "run_shell_command", "job")),
        ('tools: ["Read", "mcp__db__*"]', ("read_file", "mcp__db__query")),
        ("tools:\n- Edit\n- mcp__db\nmodel: Read", ("edit", "apply_patch", "mcp__db__query")),
        ("tools:\n# only these\n- Read\n#- Edit\n- mcp__db", ("read_file", "mcp__db__query")),
        ("tools : Read", ("read_file",)),
        ('"tools": Read', ("read_file",)),
        ("disallowedTools: Edit, Bash(rm *), mcp__db", ("read_file",)),
    ],
)
def test_its_tools(fields, tools):
    assert tuple(name for name in TOOLS if subagent(fields).has_tool(spec_of(name))) == tools


def test_its_name_is_the_files_unless_it_gives_one():
    assert subagent("").name == "reviewer"
    assert subagent("name: 'critic'").name == "critic"


@pytest.mark.parametrize("below", ["\n# a comment", "\n# a comment\nmodel: x"])
def test_a_comment_is_no_part_of_a_description(below):
    assert parse_document("a", f"---\ndescription: Fixes #1{below}\n---\n", "a.md").description == "Fixes #1"


def test_a_description_with_an_impossible_character_is_named():
    with pytest.raises(UserError, match=r"a\.md, line 2"):
        parse_document("a", '---\ndescription: "\\U99999999"\n---\n', "a.md")


def test_a_readme_is_no_subagent():
    assert parse_subagent("# Our agents\n", "/p/agents/README.md") is None


def test_it_cannot_raise_the_limit_on_requests():
    assert subagent("maxTurns: 3").most_requests == 3
    assert subagent("maxTurns: 5000").most_requests == limits.SUBAGENT_REQUESTS


def test_restrictions_that_do_not_hold_are_kept_to_be_named():
    fields = "tools: Bash(git log *), Read(*)\nhooks:\n  PreToolUse: []"
    assert subagent(fields).not_in_force == ("Bash(git log *)", "hooks")


@pytest.mark.parametrize(
    ("wanted", "main", "chosen"),
    [
        ("inherit", "local", SubagentModel()),
        ("local", "openai/gpt", SubagentModel("local")),
        ("haiku", "local", SubagentModel("anthropic/claude-haiku")),
        ("opus", "local", SubagentModel()),
        ("openai/mini", "openai/gpt", SubagentModel("openai/mini")),
        ("claude-opus-9", "anthropic/claude-sonnet", SubagentModel("anthropic/claude-opus-9")),
        ("claude-opus-9", "local", REFUSED),
        ("openai/mini", "local", REFUSED),
        ("groq/llama", "openai/gpt", REFUSED),
        ("litellm/openai/mini", "openai/gpt", REFUSED),
        ("bedrock/other", "bedrock/one", REFUSED),
        ("https://elsewhere.invalid/v1", "openai/gpt", REFUSED),
        ("gpt-4o", "local", REFUSED),
    ],
)
def test_its_model_is_at_an_address_that_the_user_set(wanted, main, chosen):
    endpoints = [Model("local", base_url="http://127.0.0.1:8080/v1")]
    environment = {"GROQ_API_KEY": "set", "OPENAI_API_KEY": "set"}
    assert chosen_model(wanted, main, "anthropic/claude-haiku", endpoints, environment) == chosen


@pytest.mark.parametrize(
    ("body", "arguments", "sent"),
    [
        ("$0|$ARGUMENTS[1]|$2", 'a "b $0"', "a|b $0|$2"),
        ("Fix $ARGUMENTS", "don't", "Fix don't"),
        ("It costs $5.", "a", "It costs $5.\n\na"),
        ("${CLAUDE_PROJECT_DIR} ${CLAUDE_SKILL_DIR}", "", "/p /p/skill"),
    ],
)
def test_a_command_of_claude_codes_takes_arguments_by_number(body, arguments, sent):
    command = as_claude_code_reads(parse_document("x", body, "/p/skill/SKILL.md"), "/p")
    assert expand_command(command, arguments) == sent


def test_a_command_of_ours_keeps_its_dollars():
    assert expand_command(parse_document("x", "awk '{print $0}'", "f"), "a") == "awk '{print $0}'\n\na"
