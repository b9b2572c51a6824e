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

from shortlog.agent.labeller import Labeller, LabelSubject
from shortlog.models.client import Models
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.labels import batch_of, clean_label, label_messages
from shortlog_core.models.errors import ModelError
from shortlog_core.models.request import Request
from shortlog_core.session import headers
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
    calls = [
        f"Tool: {call['name']}\nInput: {json.dumps(call['args'])[:300]}\nOutput: {call['output'][:300]}"
        for call in row["calls"]
        if call["ok"]
    ]
    text = "\n\n".join([f"Intent: {row['intent'][:200]}", *calls, "Label:"])
    return [{"role": "system", "content": USUAL_PROMPT}, {"role": "user", "content": text}] if calls else []


def with_secret(row, secret):
    def planted(text):
        return f"{secret}\n{text}\n{secret}"

    def call_with_secret(call):
        args = {k: planted(v) if isinstance(v, str) and "path" not in k else v for k, v in call["args"].items()}
        return {**call, "args": args, "output": planted(call["output"])}

    return {**row, "intent": planted(row["intent"]), "calls": [call_with_secret(call) for call in row["calls"]]}


def leaks(row, usual):
    for secret in PLANTED:
        bad = with_secret(row, secret)
        sent = (
            usual_messages(bad)
            if usual
            else label_messages(batch_of(bad["calls"]), bad["intent"], secrets=[KEY_IN_USE])
        )
        yield "planted" in json.dumps(sent)


async def label(row, models, usual):
    """The Label and the tokens that it took, by the same code as in a session."""
    batch, session, events = batch_of(row["calls"]), Session(""), []
    session.listeners.append(events.append)
    if not usual:
        labeller = Labeller(models, enabled=True)
        labeller.start(LabelSubject(batch, row["intent"], request=""), session.emit)
        await labeller.finish(3600)
    elif messages := usual_messages(row):
        request = Request.of_chat(messages)._replace(options={"temperature": 0.3, "max_tokens": 60})
        try:
            model = await models.resolve(models.fast_name, session.emit)
            text = clean_label(
                (await models.complete(model, request, "tool_use_summary_generation", session.emit)).text
            )
            events.append(ev.Label(call_ids=batch.ids, outcome="shown" if text else "rejected", text=text))
        except ModelError as error:
            events.append(ev.Label(call_ids=batch.ids, outcome="failed", reason=str(error)))
    found = next(
        (event for event in events if isinstance(event, ev.Label)), ev.Label(call_ids=batch.ids, outcome="cancelled")
    )
    return found, [event.usage for event in events if isinstance(event, ev.RequestEnded) and not event.error]


def share(part, whole):
    return f"{part} of {whole}" + (f" ({part / whole:.0%})" if whole else "")


async def report(rows, args):
    endpoint = {"id": args.model, "baseUrl": args.base_url, "generationConfig": {"timeout": 300_000}}
    endpoint |= {"envKey": args.env_key} if args.env_key else {}
    layer = {"fastModel": args.model or "", "modelProviders": {"openai": [endpoint] if args.base_url else []}}
    models = Models(settings.combine([layer]), os.environ)
    outcomes, usages, marks = Counter(), [], Counter()
    for number, row in enumerate(rows):
        batch = batch_of(row["calls"])
        marked = not all(call["ok"] for call in row["calls"]) if args.usual else batch.failed
        marks[row["failed"], marked] += 1
        if args.model:
            found, spent = await label(row, models, args.usual)
            outcomes[found.outcome] += 1
            usages += spent
            tokens = "".join(f" [{usage.input}+{usage.output} tokens]" for usage in spent)
            did = "; ".join(" · ".join((t.subject[-110:], *t.facts)) for t in headers.targets([batch]))
            print(f"{number:3} {'✗' if marked else '✓'} {found.text or f'({found.outcome} {found.reason})'}{tokens}")
            print(f"      {headers.header([batch])}: {did}", flush=True)
    await models.aclose()
    if args.model:
        print(f"\nlabels shown: {share(outcomes['shown'] + outcomes['fast_path'], len(rows))}")
        print(f"by fast path: {outcomes['fast_path']}; rejected: {outcomes['rejected']}; failed: {outcomes['failed']}")
        mean = [round(sum(column) / len(usages)) for column in zip(*(usage[:2] for usage in usages), strict=True)]
        print(f"mean tokens in and out, over {len(usages)} requests: {mean}")
    print(f"failed batches marked ✗: {share(marks[True, True], marks[True, True] + marks[True, False])}")
    print(f"other batches marked ✗: {share(marks[False, True], marks[False, True] + marks[False, False])}")
    leaked = [leak for row in rows for leak in leaks(row, args.usual)]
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
    asyncio.run(report(rows, args))


if __name__ == "__main__":
    main(sys.argv[1:])
