import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from shortlog_core import events as ev
from shortlog_core.screen.blocks import Calls, Code, Group, LabelLine, Prose, Table
from shortlog_core.screen.markdown import MarkdownLines
from shortlog_core.screen.merge import label_of, merge_batches
from shortlog_core.screen.transcript import Transcript
from support.build import batch, events_of, ran, step
from support.world import read


def reading(number):
    return batch(step(read(f"{number}.txt")), number=number)


def fed(events, compact=True):
    transcript = Transcript("/project", compact)
    for event in (ev.UserMessage(text="go"), *events):
        transcript.apply(event, 0)
    return transcript


def test_only_successful_reads_merge_and_four_at_most():
    failed = batch(step(read("x"), status="failed"))
    batches = [*map(reading, range(5)), batch(ran("ls")), reading(6), failed, reading(7)]
    groups = merge_batches(batches)
    assert [len(group) for group in groups] == [4, 1, 1, 1, 1, 1]
    assert label_of(groups[0], {batches[0].ids[0]: "First", batches[1].ids[0]: "Second"}) == "First"


def test_text_shows_at_once_below_a_batch_that_waits_for_its_label():
    done = reading(1)
    transcript = fed([*events_of(done, labelling=True), ev.TextDelta(text="One.\nTw")])
    assert len(transcript.seal(2.9)) == 1
    assert [type(block) for block in transcript.live()] == [Group, Prose, Prose]
    transcript.apply(ev.Label(call_ids=done.ids, outcome="shown", text="Read it"), 2.9)
    group, prose = transcript.seal(2.9)
    assert (group.label, prose.text) == ("Read it", "One.")


def test_a_late_label_is_stale_but_shows_in_a_replay():
    done = reading(1)
    events = [*events_of(done, labelling=True), ev.AssistantMessage.of("Done."), ev.TurnEnded(outcome="done")]
    transcript = fed(events)
    transcript.seal(0)
    assert transcript.deadline() == 3
    assert transcript.seal(3)[0].label == ""
    transcript.apply(ev.Label(call_ids=done.ids, outcome="shown", text="Read it"), 4)
    assert transcript.seal(4) + transcript.live() == []
    assert Transcript.replay(events, {done.ids[0]: "Read it"}, "/project", True, 5).seal(5)[0].label == "Read it"


def test_with_nothing_after_it_a_batch_waits_however_long():
    transcript = fed(events_of(batch(ran("make")), labelling=True))
    assert len(transcript.seal(1000)) == 1
    assert transcript.deadline() is None


def test_a_retry_doubles_no_text():
    again = ev.Retrying(reason="Lost.", attempt=1, delay=1)
    transcript = fed(
        [ev.TextDelta(text="a\nb\nc"), again, ev.TextDelta(text="a\n"), again, ev.TextDelta(text="a\nb\ncd\n")]
    )
    assert [block.text for block in transcript.seal(0) if isinstance(block, Prose)] == ["a", "b", "cd"]


@st.composite
def timelines(draw):
    events = []
    labels = []
    for number in range(1, draw(st.integers(1, 10)) + 1):
        done = draw(st.sampled_from([reading(number), reading(number), batch(ran("make", "", 1), number=number)]))
        labelling = draw(st.booleans())
        events += events_of(done, draw(st.sampled_from(["", "", "Text."])), labelling)
        if labelling:
            labels.append((len(events), ev.Label(call_ids=done.ids, outcome="shown", text=f"label {number}")))
    events += [ev.AssistantMessage.of("Done."), ev.TurnEnded(outcome="done")]
    placed = [*enumerate(events), *((draw(st.integers(at, len(events))) - 0.5, label) for at, label in labels)]
    waits = st.sampled_from([0, 0, 0.5, 4, "force", "full"])
    return [(event, draw(waits)) for _, event in sorted(placed, key=lambda pair: pair[0])]


@given(timelines(), st.booleans())
def test_the_sealed_part_only_grows_and_labels_keep_their_place(timeline, compact):
    transcript = fed([], compact)
    sealed = []
    now = 0
    ended = 0
    for event, wait in timeline:
        transcript.apply(event, now)
        ended += isinstance(event, ev.BatchEnded)
        if not isinstance(wait, str):
            now += wait
        sealed += transcript.seal(now, force=wait == "force")
        if wait == "full":
            sealed += transcript.seal_first()
        # Whatever was sealed is final, so the screen is right only if nothing in it is repeated or missing.
        numbers = []
        labels = []
        for above, block in pairwise([None, *sealed, *transcript.live()]):
            if isinstance(block, Group):
                numbers += [each.number for each in block.batches]
                assert block.label in ("", f"label {block.batches[0].number}")
                assert len(block.batches) == 1 or all(b.merges and not b.failed for b in block.batches)
                if block.label:
                    labels.append(block.label)
            elif isinstance(block, Calls):
                numbers.append(block.batch.number)
            elif isinstance(block, LabelLine):
                assert not compact
                assert block.text == f"label {numbers[-1]}"
                assert isinstance(above, Calls)
                labels.append(block.text)
        assert numbers == list(range(1, len(numbers) + 1))
        assert len(numbers) >= ended
        assert len(set(labels)) == len(labels)
        assert not any(b.running for block in sealed if isinstance(block, Group) for b in block.batches)
    transcript.seal(now + 3)
    assert transcript.live() == []


DOCUMENT = "# Title\n\nSome *text*.\n- a\n  ```py\n  x = 1\n\n  ```\n| a | b |\n|---|---|\n| 1 | 2 |\nEnd"


def lines_of(pieces):
    lines = MarkdownLines()
    return [line for piece in pieces for line in lines.feed(piece)] + lines.finish()


def test_markdown_is_cut_into_lines():
    assert lines_of([DOCUMENT])[3:] == [
        Code("x = 1", "py", gap=True),
        Code("", "py"),
        Table((("a", "b"), ("1", "2")), markdown=True),
        Prose("End", gap=True),
    ]


@given(st.integers(1, 20))
def test_markdown_lines_do_not_depend_on_the_chunks(size):
    assert lines_of(re.findall(f"(?s).{{1,{size}}}", DOCUMENT)) == lines_of([DOCUMENT])
