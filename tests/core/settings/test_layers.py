import pytest

from shortlog_core.context.documents import parse_document
from shortlog_core.context.mentions import best_matches, mentions
from shortlog_core.context.prompts import expand_command
from shortlog_core.errors import UserError
from shortlog_core.permissions.trust import split_by_trust
from shortlog_core.screen.pastes import Pastes
from shortlog_core.settings import jsonc
from shortlog_core.settings import layers as settings
from shortlog_core.settings.checking import check
from shortlog_core.settings.endpoints import endpoint_change


def checked(text):
    return check(jsonc.loads(text, "s.json"), "s.json")


def test_unknown_keys_are_ignored_and_a_near_miss_gets_a_warning():
    layer, warnings = checked('// mine\n{"fastmodel": "a", "ui": {"theme": "x"}, "general": {}, "model": "m",}')
    assert settings.combine([layer]).model == "m"
    assert warnings == ["s.json: fastmodel is ignored; did you mean fastModel?"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\r\n"a": 1\r\n"b": 2}', "s.json, line 3: Unexpected"),
        ('{"a": 1, "a": 2}', "Duplicate key"),
        ("[]", "the file must be an object"),
        ("[" * 5000, "nested too deeply"),
        ('{"ui": {"compactMode": "no"}}', 'ui.compactMode must be true or false, not "no"'),
        ('{"tools": {"approvalMode": "all"}}', "one of plan, default"),
        ('{"permissions": {"deny": ["Bash(rm"]}}', "is not a rule"),
        ('{"modelProviders": {"openai": [{"id": "a", "baseUrl": "localhost:80"}]}}', "baseUrl of a must be a URL"),
    ],
)
def test_bad_settings_name_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        checked(text)


@pytest.mark.parametrize(
    ("document", "kept", "path"),
    [
        ({"model": {"name": "m", "reasoningEffort": "auto"}}, {"model": {"name": "m"}}, "model.reasoningEffort"),
        ({"model": {"generationConfig": {"timeot": 1, "timeout": 0}}}, {"model": {}}, "model.generationConfig"),
        ({"hooks": {"Stop": [{"matcher": "*.py"}], "PreToolUse": []}}, {"hooks": {"PreToolUse": []}}, "hooks.Stop"),
        ({"hooks": []}, {}, "hooks"),
        ({"env": []}, {}, "env"),
    ],
)
def test_a_wrong_value_that_the_first_release_passed_over_costs_a_file_only_that_key(document, kept, path):
    layer, [warning] = check(document, "s.json", may_drop=True)
    assert layer == kept
    assert warning.endswith(f". {path} is ignored.")


def test_outside_a_file_every_wrong_value_is_an_error():
    with pytest.raises(UserError, match="reasoningEffort must be one of"):
        check({"model": {"reasoningEffort": "auto"}}, "The command line")


@pytest.mark.parametrize(
    ("argument", "filled"),
    [("$DIR/a", "/p/a"), ("${DIR}a", "/pa"), ("$OTHER", "$OTHER"), ("${OTHER:-$DIR}", "${OTHER:-/p}"), ("$$", "$$")],
)
def test_a_hooks_arguments_get_only_the_variables_that_are_given(argument, filled):
    layer = {"hooks": {"Stop": [{"hooks": [{"command": "run", "args": [argument]}]}]}}
    [hook] = settings.combine([layer]).hooks
    assert hook.words({"DIR": "/p"}) == ["run", filled]


def test_a_restriction_that_does_nothing_gets_a_warning():
    rules = '"permissions": {"deny": ["Bsh(rm *)", "Raed", "WebFetch", "TodoWrite", "mcp__x", "Grep", "glob"]}'
    _, warnings = checked('{"tools": {"exclude": ["edit"], "sandbox": false}, ' + rules + "}")
    assert warnings == [
        "s.json: tools.exclude is ignored, so it restricts nothing; use permissions.deny or --sandbox.",
        "s.json: the rule Bsh(rm *) names no tool, so it does nothing; did you mean Bash?",
        "s.json: the rule Raed names no tool, so it does nothing; did you mean Read?",
    ]


def test_a_hook_that_does_not_run_may_have_an_if_that_is_no_rule():
    _, warnings = checked('{"hooks": {"Stop": [{"hooks": [{"type": "prompt", "if": "Bash(rm"}]}]}}')
    assert warnings == [
        "s.json: a hook for Stop is of type prompt, so it does not run.",
        "s.json: a hook for Stop does not run, since its `if`, Bash(rm, is not one rule that can match.",
    ]


def test_giving_a_model_a_url_keeps_its_entry_and_moves_no_key():
    text = """{"modelProviders": {"openai": [{"id": "a", "baseUrl": "http://one"}, // local
        {"id": "b", "baseUrl": "http://two/v1", "envKey": "KEY", "generationConfig": {"timeout": 5}},]}}"""

    def changed(name, url):
        return jsonc.with_value(text, *endpoint_change(checked(text)[0], name, url))

    assert changed("b", "http://two/v1") == text
    assert changed("b", "http://two/v2") == text.replace("v1", "v2")
    assert changed("a", "http://three") == text.replace("one", "three")
    assert '{"id": "c", "baseUrl": "http://two/v1", "envKey": "KEY"}' in changed("c", "http://two/v1")
    assert '{"id": "c", "baseUrl": "http://three"}' in changed("c", "http://three")
    with pytest.raises(UserError, match="b is at two, with KEY"):
        changed("b", "http://three")


def test_a_project_adds_rules_but_drops_none():
    project = {
        "model": {"name": "x"},
        "ui": {"compactMode": False},
        "permissions": {"allow": ["Bash"], "deny": ["Edit"]},
    }
    free, guarded = split_by_trust(project)
    combined = settings.combine([{"permissions": {"deny": ["Read"]}}, free])
    assert combined.model == ""
    assert not combined.compact
    assert combined.allow == ()
    assert [rule.text for rule in combined.deny] == ["Read", "Edit"]
    assert guarded == {"model": {"name": "x"}, "permissions": {"allow": ["Bash"]}}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "model": { "name": "new" }\n}\n'),
        (
            '\ufeff{ // "model"\r\n\t"a": "}",\r\n}',
            '\ufeff{\r\n\t"model": { "name": "new" }, // "model"\r\n\t"a": "}",\r\n}',
        ),
        (
            '{"x": {"model": 1}, model: {/* c */ "name": \'old\'}}',
            '{"x": {"model": 1}, model: {/* c */ "name": "new"}}',
        ),
        ('{"model": {"other": [1, {}]}}', '{"model": {"name": "new", "other": [1, {}]}}'),
        ('{"model": "old"} // end', '{"model": { "name": "new" }} // end'),
    ],
)
def test_saving_keeps_the_rest_of_the_file(before, after):
    assert jsonc.with_value(before, ("model", "name"), "new") == after


@pytest.mark.parametrize(("before", "after"), [("{}", '{"a": [2]}'), ('{"a": [1 /* c */]}', '{"a": [1, 2 /* c */]}')])
def test_appending_to_a_list(before, after):
    assert jsonc.with_value(before, ("a", jsonc.APPEND), 2) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"deny": ["x", "y"]}', '{"deny": [ "y"]}'),
        ("{deny: ['y', /* c */ 'x']}", "{deny: ['y' /* c */ ]}"),
        ('{"ask": ["x"], "deny": ["x"]}', '{"ask": ["x"], "deny": []}'),
        ('{"deny": "x"}', '{"deny": "x"}'),
    ],
)
def test_removing_from_a_list(before, after):
    assert jsonc.without_item(before, "deny", "x") == after


@pytest.mark.parametrize(
    ("front", "description"),
    [
        ("", "Review $ARGUMENTS"),
        ("---\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\n", "Use when: asked"),
        ("---\ndescription: >\n  Two\n  lines\nname: x\n---\n", "Two lines"),
    ],
)
def test_front_matter(front, description):
    command = parse_document("review", front + "Review $ARGUMENTS\n", "f")
    assert command.description == description
    assert expand_command(command, "a.py") == "Review a.py"


def test_mentions_and_their_completion():
    assert list(mentions('see @a.py, @"b c.txt" and me@example.com')) == [["a.py,", "a.py"], ["b c.txt"]]
    assert best_matches("login", ["l/o/g/i/n.py", "login/x.py", "auth/login.py", "other"], 5) == [
        "auth/login.py",
        "login/x.py",
        "l/o/g/i/n.py",
    ]


def test_only_large_pastes_are_folded():
    pastes = Pastes()
    assert pastes.fold("a\nb") == "a\nb"
    assert pastes.fold("a\n" * 20) == "[Pasted #1: 20 lines]"
    assert pastes.unfold("see [Pasted #1: 20 lines]!") == "see " + "a\n" * 20 + "!"
