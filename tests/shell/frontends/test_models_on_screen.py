"""Choosing models, and watching one think."""

import json
import re

from support.provider import Reply
from support.world import IDLE, KEY, calls, read, shell, write


def test_from_nothing_to_a_labelled_batch(by_name):
    (by_name.config / "settings.json").unlink()
    by_name.env = {name: value for name, value in by_name.env.items() if not name.endswith("_KEY")}
    by_name.fast = lambda r: Reply("Listed variables") if KEY in str(r.headers) else Reply(status=401, error="Wrong")
    by_name.file("a", KEY)
    by_name.provider.models = ["claude-haiku-5-5", "claude-sonnet-5-5"]
    by_name.script("OK", calls(shell("env"), read("a"), shell("cat a")))
    with by_name.repl("-y", "go") as screen:
        screen.see("1. anthropic/")
        screen.say("")
        screen.see("Paste your key")
        screen.say("mistyped-key")
        screen.see("Wrong")
        screen.say(f"export ANTHROPIC_API_KEY='{KEY}'")
        screen.see("Which main model?")
        screen.say("")
        screen.see("Which fast model?")
        screen.say("")
        screen.idle("✓ Listed variables")
        screen.say("/stats")
        text = screen.see("Labels: 1 shown")
        assert re.search(r"key check +3 +1 ", text)
        assert "· $0.0" in text
        assert KEY.encode() not in screen.raw
        assert b"mistyped" not in screen.raw
    stored = by_name.data / "credentials.json"
    assert json.loads(stored.read_text()) == {"ANTHROPIC_API_KEY": KEY}
    assert stored.stat().st_mode & 0o777 == 0o600
    assert KEY not in by_name.requests("claude-sonnet-5-5")[-1].results[0]
    assert KEY not in str(by_name.requests("claude-haiku-5-5")[-1].body)
    assert not any(KEY in path.read_text() for path in by_name.data.glob("history/*"))
    assert by_name.run("-p", "again").stdout == "All done.\n"


def test_a_server_of_ones_own_lists_its_models_and_may_want_a_key(world):
    (world.config / "settings.json").unlink()
    world.provider.key = KEY
    with world.repl("go") as screen:
        screen.see("Which model?")
        screen.say(world.provider.url.removesuffix("/v1"))
        screen.see("Paste your key")
        screen.say(KEY)
        screen.see("2. quick")
        screen.say("")
        screen.see("Which fast model?")
        screen.say("")
        assert "Fast model: quick" in screen.idle("All done.")
    assert world.requests()[0].headers["authorization"] == f"Bearer {KEY}"


def test_reasoning_is_one_live_line_and_a_long_call_says_how_far_it_is(world):
    thought = "First thought.\n" + "and more " * 40
    world.script(calls(write("src/app.py", "x" * 4000), reasoning=thought, chunk_size=100, chunk_delay=0.06))
    with world.repl("-y") as screen:
        screen.see(IDLE)
        screen.say("/effort high")
        screen.say("go")
        screen.wait_for("∴ ")
        screen.wait_for(re.compile(r"Writing src/app\.py, \d kB"))
        assert "∴" not in screen.idle("All done.")
        screen.send("\x0f")
        screen.see("∴ First thought.\n  and more")
    assert world.requests()[0].body["reasoning_effort"] == "high"
