"""Making a message for the model of a line that the user has entered."""

import os
from dataclasses import replace

from shortlog.agent import Agent
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import UserError
from shortlog_core.screen.routing import EnteredLine


def message_of(line: EnteredLine, agent: Agent) -> ev.UserMessage:
    if line.images and not agent.turns.takes_images:
        raise UserError(f"The current model takes no images. Remove {line.images[0].name}, or use another model.")
    message = agent.turns.message(line.typed, _expanded(line.text, agent))
    return replace(message, attachments=message.attachments + line.images)


def _expanded(text: str, agent: Agent) -> str:
    """The prompt of the custom command that the text names, or else the text itself."""
    name, argument = slash_command(text)
    if not name:
        return text
    if name in agent.custom_commands:
        return expand_command(agent.custom_commands[name], argument) or text
    if not os.path.exists(f"/{name}"):  # a message may start with a path, such as /tmp
        raise UserError(f"There is no command /{name}. /help lists them.")
    return text
