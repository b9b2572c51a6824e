"""Opt-in: SHORTLOG_TEST_URL=http://127.0.0.1:8080/v1 SHORTLOG_TEST_MODEL=NAME, a server with all three APIs."""

import os

import pytest

from support.world import until

URL = os.environ.get("SHORTLOG_TEST_URL")
MODEL = os.environ.get("SHORTLOG_TEST_MODEL")


@pytest.mark.skipif(not (URL and MODEL), reason="no real model is set")
@pytest.mark.parametrize("wire", ["chat-completions", "responses", "messages"])
def test_a_real_model_makes_a_call_and_labels_it(world, wire):
    endpoint = {"id": MODEL, "baseUrl": URL, "generationConfig": {"timeout": 180_000}}
    providers = {"anthropic": [endpoint]} if wire == "messages" else {"openai": [{**endpoint, "wireApi": wire}]}
    world.set(model={"name": MODEL}, fastModel=MODEL, modelProviders=providers)
    world.file("notes.txt", "The password is not here.\n")
    with world.repl("--allowed-tools", "Bash(wc *)", "Run the shell command: wc -l notes.txt") as screen:
        label, *_ = until(lambda: world.sessions() and world.events("label"), 300)
        assert label["outcome"] == "shown"
        assert "1 notes.txt" in world.events("tool_result")[0]["output"]
        assert until(lambda: world.events("turn_ended"), 300)[0]["outcome"] == "done"
        screen.send("\x0f")
        screen.see(f"● {label['text']}"[:60])
