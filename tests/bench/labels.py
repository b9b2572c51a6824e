"""Labels a file of recorded batches with a real model, and reports what came of it.

    python -m bench.labels BATCHES.jsonl --model NAME [--base-url URL] [--usual]

Each line of the file is {"intent": …, "calls": [{"name", "args", "output", "ok", "exit_code"}], "failed": …}, where
`failed` says whether a reader would call the batch a failure. With no model, only marks and secrets are reported.
Whether a label is true is for the reader to judge, so each is printed beside what its batch did.
"""

import argparse
import asyncio
import json
import os
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

from shortlog.agent.labeller import Labeller, LabelSubject
from shortlog.models.client import Models
from shortlog_core import events as ev
from shortlog_core.labels import batch_of, clean_label, label_messages
from shortlog_core.models.errors import ModelError
from shortlog_core.models.request import Request
from shortlog_core.session import headers
from shortlog_core.session.targets import targets as targets_of
from shortlog_core.settings import layers as settings

USUAL_PROMPT = (
    "Write a short label for what these tool calls did, in the past tense, like a git commit subject of about 30 "
    "characters. Reply with the label alone."
)
KEY_IN_USE = "plantedAkey7in9use"
# Each holds "planted" in its secret part.
PLANTED = [
    KEY_IN_USE,
    "sk-" + "planted0A1b2C3d4E5f6G7h8I9",
    "ghp_" + "planted0A1b2C3d4E5f6G7h8I9j0K1l2M3n4O",
    "postgres://app:planted-pw@db.example/app",
    "DB_PASSWORD=planted-pw",
    '"apiKey": "planted-value"',
    "Authorization: Bearer planted.abcdef123456",
    "-----BEGIN RSA PRIVATE KEY-----\nplantedMIIEow\n-----END RSA PRIVATE KEY-----",
]


def usual_messages(row):
    """The common way: the first 300 characters of arguments and output, of successful calls only."""
    calls = []
    for call in row["calls"]:
        if call["ok"]:
            arguments = json.dumps(call["args"])
            calls.append(f"Tool: {call['name']}\nInput: {arguments[:300]}\nOutput: {call['output'][:300]}")
    if not calls:
        return []
    text = "\n\n".join([f"Intent: {row['intent'][:200]}", *calls, "Label:"])
    return [{"role": "system", "content": USUAL_PROMPT}, {"role": "user", "content": text}]


def with_secret(row, secret):
    def planted(text):
        return f"{secret}\n{text}\n{secret}"

    def call_with_secret(call):
        args = dict(call["args"])
        for name, value in call["args"].items():
            if isinstance(value, str) and "path" not in name:
                args[name] = planted(value)
        return {**call, "args": args, "output": planted(call["output"])}

    return {**row, "intent": planted(row["intent"]), "calls": [call_with_secret(call) for call in row["calls"]]}


def leaks(row, usual):
    """For each planted secret, whether the request for a label would carry it."""
    for secret in PLANTED:
        tainted = with_secret(row, secret)
        if usual:
            sent = usual_messages(tainted)
        else:
            sent = label_messages(batch_of(tainted["calls"]), tainted["intent"], secrets=[KEY_IN_USE])
        yield "planted" in json.dumps(sent)


def is_marked_failed(row, usual):
    if usual:
        return not all(call["ok"] for call in row["calls"])
    return batch_of(row["calls"]).failed


async def label_as_in_a_session(row, labeller, emit):
    labeller.start(LabelSubject(batch_of(row["calls"]), row["intent"], request=""), emit)
    await labeller.finish(seconds=3600)


async def label_the_usual_way(row, models, emit):
    call_ids = batch_of(row["calls"]).ids
    messages = usual_messages(row)
    if not messages:
        emit(ev.Label(call_ids=call_ids, outcome="cancelled"))
        return
    request = Request.of_chat(messages)._replace(options={"temperature": 0.3, "max_tokens": 60})
    try:
        model = await models.resolve(models.fast_name, emit)
        reply = await models.complete(model, request, "tool_use_summary_generation", emit)
    except ModelError as error:
        emit(ev.Label(call_ids=call_ids, outcome="failed", reason=str(error)))
        return
    text = clean_label(reply.text)
    emit(ev.Label(call_ids=call_ids, outcome="shown" if text else "rejected", text=text))


def share(part, whole):
    if not whole:
        return f"{part} of {whole}"
    return f"{part} of {whole} ({part / whole:.0%})"


def models_of(args):
    endpoints = []
    if args.base_url:
        endpoint = {"id": args.model, "baseUrl": args.base_url, "generationConfig": {"timeout": 300_000}}
        if args.env_key:
            endpoint["envKey"] = args.env_key
        endpoints.append(endpoint)
    layer = {"fastModel": args.model, "modelProviders": {"openai": endpoints}}
    return Models(settings.combine([layer]), os.environ)


def what_it_did(row):
    batches = [batch_of(row["calls"])]
    targets = [" · ".join((target.subject[-110:], *target.facts)) for target in targets_of(batches)]
    return f"{headers.header(batches)}: {'; '.join(targets)}"


async def report_labels(rows, args):
    models = models_of(args)
    labeller = Labeller(models, environment={}, setting=True)  # one for the file, which stands for one session
    outcomes = Counter()
    repeats = 0
    usages = []
    for number, row in enumerate(rows):
        events = []
        if args.usual:
            await label_the_usual_way(row, models, events.append)
        else:
            await label_as_in_a_session(row, labeller, events.append)
        (label,) = [event for event in events if isinstance(event, ev.Label)]
        spent = [event.usage for event in events if isinstance(event, ev.RequestEnded) and not event.error]
        outcomes[label.outcome] += 1
        if label.outcome == "shown" and label.text == headers.header([batch_of(row["calls"])]):
            repeats += 1
        usages += spent
        mark = "✗" if is_marked_failed(row, args.usual) else "✓"
        text = label.text or f"({label.outcome} {label.reason})"
        tokens = "".join(f" [{usage.input}+{usage.output} tokens]" for usage in spent)
        print(f"{number:3} {mark} {text}{tokens}")
        print(f"      {what_it_did(row)}", flush=True)
    await models.aclose()
    print(f"\nlabels shown: {share(outcomes['shown'] + outcomes['fast_path'], len(rows))}")
    print(f"by fast path: {outcomes['fast_path']}; rejected: {outcomes['rejected']}; failed: {outcomes['failed']}")
    print(f"replies that came to no more than the header: {repeats}")
    means = []
    if usages:
        means = [round(mean(usage.input for usage in usages)), round(mean(usage.output for usage in usages))]
    print(f"mean tokens in and out, over {len(usages)} requests: {means}")


def report_marks_and_secrets(rows, usual):
    of_failed = [is_marked_failed(row, usual) for row in rows if row["failed"]]
    of_others = [is_marked_failed(row, usual) for row in rows if not row["failed"]]
    leaked = [leak for row in rows for leak in leaks(row, usual)]
    print(f"failed batches marked ✗: {share(sum(of_failed), len(of_failed))}")
    print(f"other batches marked ✗: {share(sum(of_others), len(of_others))}")
    print(f"requests that carry a planted secret: {share(sum(leaked), len(leaked))}")


def main(argv):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("batches", type=Path)
    parser.add_argument("--model", help="litellm's provider/model, or the model's name at --base-url")
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--env-key", help="the variable that holds that endpoint's key")
    parser.add_argument("--usual", action="store_true", help="the usual evidence and no guard, for comparison")
    args = parser.parse_args(argv)
    rows = [json.loads(line) for line in args.batches.read_bytes().splitlines() if line.strip()]
    if args.model:
        asyncio.run(report_labels(rows, args))
    report_marks_and_secrets(rows, args.usual)


if __name__ == "__main__":
    main(sys.argv[1:])
