"""Each tool's effect: the function `plan` in the module of its name, imported at its first call."""

from importlib import import_module

from shortlog.tools.task import Effect
from shortlog_core.tools.calls.registry import BUILT_IN, MCP_SCHEMA
from shortlog_core.tools.spec import Spec


def effect_of(spec: Spec) -> Effect:
    effect: Effect = import_module(
        f"shortlog.tools.builtin.{spec.name if spec in (*BUILT_IN, MCP_SCHEMA) else 'mcp'}"
    ).plan
    return effect
