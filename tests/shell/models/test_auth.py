"""/auth: the key, the region, the models on offer, and what is kept of the provider's list."""

import asyncio
import json
import os
import re
from unittest import mock

import pytest

from shortlog.agent.model_checks import ModelChecks
from shortlog.models.client import Models
from shortlog_core.models.choices import offer_for
from shortlog_core.models.model import Model
from shortlog_core.settings.layers import combine
from support.projects import Listener
from support.provider import Reply
from support.world import IDLE, KEY, calls, read


@pytest.fixture
def new(by_name):
    """A first run, with every provider's URL at the scripted server and no key."""
    (by_name.config / "settings.json").unlink()
    by_name.env = {name: value for name, value in by_name.env.items() if not name.endswith("_KEY")}
    by_name.fast = lambda request: by_name.main(request)
    return by_name


def answer(screen, question, text=""):
    """Answers a question once it is the one on the screen, and returns the screen as it was."""
    shown = screen.see(re.compile(rf"{re.escape(question)}[^\n]*\n(?:[› ] [^\n]*\n)*[─\s]*>"))
    screen.say(text)
    return shown


def rows(shown):
    return re.findall(r"(?m)^[› ] +\d+\. (\S+)", shown)


def sign_in(screen, provider):
    answer(screen, "Which model?", provider)
    answer(screen, "Paste your key", KEY)


def finish(screen):
    answer(screen, "Which main model?")
    answer(screen, "Which fast model?", "off")
    screen.see("Fast model: off")


def saved(world):
    return json.loads((world.config / "settings.json").read_text())


def test_only_models_that_the_provider_lists_and_has_not_retired_are_offered(new):
    new.provider.models = ["deepseek-v4-flash", "deepseek-flash"]
    with new.repl() as screen:
        sign_in(screen, "deepseek")
        assert rows(answer(screen, "Which main model?")) == ["deepseek/deepseek-flash"]


def test_gemini_is_asked_for_its_list_too(by_name):
    """It runs in this process, since a new one would import litellm again."""
    by_name.provider.models = ["models/gemini-9-flash"]
    models = Models(combine([]), by_name.env)
    checks = ModelChecks(models, user=None, emit=lambda event: None, environment=by_name.env)
    with mock.patch.dict(os.environ, by_name.env, clear=True):
        offered = asyncio.run(checks.shortlist(offer_for("gemini")))
    assert offered.main == ["gemini/gemini-9-flash"]


def test_a_key_that_may_not_list_models_gets_the_catalogues(new):
    new.provider.key = "another"
    with new.repl() as screen:
        sign_in(screen, "openai")
        shown = answer(screen, "Which main model?")
    assert "gave no list" in shown
    assert rows(shown)
    assert "openai/gpt-5.6" not in rows(shown)


def test_a_main_model_that_is_gone_is_not_saved(new):
    new.provider.models = ["openai/gpt-oss-120b", "openai/gpt-oss-20b"]
    new.main = lambda request: Reply(status=404, error="Gone") if "120b" in request.model else Reply("OK")
    with new.repl() as screen:
        sign_in(screen, "groq")
        answer(screen, "Which main model?")
        screen.see("404: Gone", seconds=10)
        finish(screen)
    assert saved(new)["model"]["name"] == "groq/openai/gpt-oss-20b"


def test_a_wrong_key_that_xai_answers_with_a_400_is_not_stored(new):
    new.main = lambda request: Reply(
        status=400, error={"code": "invalid-argument", "error": "Incorrect API key provided."}
    )
    with new.repl() as screen:
        sign_in(screen, "xai")
        screen.see(re.compile(r"(?s)Incorrect API key.*(Paste your key|Which main)"))
    assert not (new.data / "credentials.json").exists()


def test_a_variable_that_cannot_be_a_key_is_not_taken_for_one(new):
    new.env["XAI_API_KEY"] = "\u201ckey\u201d"
    with new.repl() as screen:
        answer(screen, "Which model?", "xai")
        answer(screen, "Paste your key")
        shown = screen.see(re.compile(r"(?s)holds characters.*(Paste your key|Which main)"))
    assert "Which main" not in shown


def test_dashscopes_region_is_asked_for_and_holds_in_the_next_run(new):
    del new.env["DASHSCOPE_API_BASE"]
    new.provider.models = ["qwen3.7-plus"]
    with new.repl() as screen:
        answer(screen, "Which model?", "dashscope")
        screen.see("Which region", seconds=10)
        assert rows(answer(screen, "Which region", new.provider.url)) == ["International", "China", "US"]
        answer(screen, "Paste your key", KEY)
        finish(screen)
    assert saved(new)["env"] == {"DASHSCOPE_API_BASE": new.provider.url}
    assert new.run("-p", "go").stdout == "All done.\n"


def test_a_key_that_a_region_refuses_leads_back_to_the_regions(new):
    new.main = lambda request: Reply(status=401, error="Incorrect API key provided.")
    with new.repl() as screen:
        answer(screen, "Which model?", "dashscope")
        screen.see("Which region", seconds=10)
        answer(screen, "Which region", new.provider.url)
        answer(screen, "Paste your key", KEY)
        screen.see(re.compile(r"(?s)Incorrect API key.*Which region"))
    assert not (new.config / "settings.json").exists()


def test_a_server_with_an_open_list_may_still_want_a_key(new):
    new.main = lambda request: Reply("OK") if KEY in str(request.headers) else Reply(status=401)
    with new.repl() as screen:
        answer(screen, "Which model?", new.provider.url)
        answer(screen, "Which main model?")
        screen.see("Paste your key", seconds=10)
        answer(screen, "Paste your key", KEY)
        screen.see("Which fast model?")
    assert new.run("-p", "go").stdout == "OK\n"


@pytest.mark.parametrize("window", [{"max_model_len": 6_000}, {"meta": {"n_ctx": 6_000, "n_ctx_train": 99_000}}])
def test_a_servers_window_is_kept_so_that_compaction_waits_for_no_error(new, window):
    new.provider.models = [{"id": "main", **window}]
    with new.repl() as screen:
        answer(screen, "Which model?", new.provider.url)
        finish(screen)
    for name in "abc":
        new.file(name, "some text\n" * 600)
    new.script(*(calls(read(name)) for name in "abc"))
    new.query()
    assert new.events("compacted")


def test_openrouters_prices_are_kept_for_all_its_models(new):
    new.provider.models = ["qwen/qwen3-coder", {"id": "a/b", "pricing": {"prompt": "0", "completion": "0.5"}}]
    with new.repl() as screen:
        sign_in(screen, "openrouter")
        finish(screen)
    result = new.query(model="openrouter/a/b")[-1]
    assert result.get("total_cost_usd") == result["usage"]["output_tokens"] * 0.5


@pytest.mark.parametrize("content", ["{", "[]", '{"URL": 5}', '{"URL": {"main": {"max_input_tokens": "many"}}}'])
def test_a_damaged_file_of_listings_is_passed_over(world, content):
    world.data.mkdir(parents=True)
    (world.data / "models.json").write_text(content.replace("URL", world.provider.url))
    assert world.query()[-1]["result"] == "All done."


def test_a_retired_model_that_is_set_by_hand_is_warned_of(by_name):
    with by_name.repl() as screen:
        screen.see(IDLE)
        screen.say("/model dashscope/qwen3-coder-plus")
        screen.see("retired on 2026-10-10", seconds=10)


@pytest.mark.parametrize("blank", ["", " "])
def test_label_finds_the_stored_key_when_its_variable_is_blank(world, blank):
    world.file("a")
    world.use(read("a"), read("a"))
    (world.data / "credentials.json").write_text(json.dumps({"MY_KEY": KEY}))
    world.env["MY_KEY"] = blank
    assert "Looked around" in world.run("--log", "--label", "--fast-model", "quick").stdout


def test_a_blank_variable_gives_way_to_the_env_setting(world):
    world.set(env={"MY_KEY": KEY})
    world.env["MY_KEY"] = ""
    assert world.query()[-1]["result"] == "All done."


def test_typing_narrows_a_list_and_the_arrows_move_within_it(new):
    new.provider.models = ["alpha", "beta-one", "beta-two"]
    with new.repl() as screen:
        answer(screen, "Which model?", new.provider.url)
        screen.see("3. beta-two")
        screen.send("BETA")
        assert rows(screen.see('"BETA", as typed')) == ["beta-one", "beta-two"]
        screen.send("\x1b[B\r")
        screen.see("Which fast model?")
    assert saved(new)["model"]["name"] == "beta-two"


@pytest.mark.parametrize(("seconds", "warns"), [(9, False), (14, True)])
def test_a_model_that_is_too_slow_for_labels_is_named(seconds, warns):
    user = Listener()
    checks = ModelChecks(mock.AsyncMock(), user, emit=lambda event: None, environment={})
    with mock.patch("shortlog.agent.model_checks.time") as clock:
        clock.monotonic.side_effect = [0, seconds]
        asyncio.run(checks.check_model(Model("big")))
    assert ("The setting is fastModel" in user.take()) == warns
