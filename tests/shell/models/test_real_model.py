"""Opt-in: SHORTLOG_TEST_URL=http://127.0.0.1:8080/v1 SHORTLOG_TEST_MODEL=NAME, an OpenAI-compatible server of yours."""

import os

import pytest

from support.world import until

URL, MODEL = os.environ.get("SHORTLOG_TEST_URL"), os.environ.get("SHORTLOG_TEST_MODEL")


@pytest.mark.skipif(not (URL and MODEL), reason="no real model is set")
def test_a_real_model_makes_a_call_and_labels_it(world):
    endpoint = {"id": MODEL, "baseUrl": URL, "generationConfig": {"timeout": 180_000}}
    world.set(model={"name": MODEL}, fastModel=MODEL, modelProviders={"openai": [endpoint]})
    world.file("notes.txt", "The password is not here.\n")
    with world.repl("--allowed-tools", "Bash(wc *)", "Run the shell command: wc -l notes.txt") as screen:
        label, *_ = until(lambda: world.sessions() and world.events("label"), 300)
        assert label["outcome"] == "shown"
        assert "1 notes.txt" in world.events("tool_result")[0]["output"]
        screen.send("\x0f")
        screen.see(f"● {label['text']}"[:60])
