"""How long a reply may be, and what comes of one that is cut off."""

import pytest

from support.provider import Reply


@pytest.mark.parametrize("cut", [Reply(reasoning="First I", finish="length"), Reply("It is", finish="length")])
def test_a_reply_cut_at_the_output_limit_is_no_answer(world, cut):
    world.script(cut)
    done = world.run("-p", "go")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("output limit") == 1


def test_a_cut_reply_ends_the_turn_as_max_tokens_on_every_wire(wired):
    wired.script(Reply(reasoning="First I", finish="length"))
    assert wired.query()[-1]["subtype"] == "error_during_execution"
    assert wired.events("turn_ended")[-1]["outcome"] == "max_tokens"


def test_a_reply_cut_by_a_content_filter_is_no_answer(world):
    world.script(Reply("It is", finish="content_filter"))
    assert world.query()[-1]["result"] == "The provider's content filter cut the reply off."
