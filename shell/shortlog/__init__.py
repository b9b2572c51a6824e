"""A terminal coding agent. The public Python API is `query` and `UserError`: see docs/scripting.md."""

from shortlog.api import query
from shortlog_core.errors import UserError

__all__ = ["UserError", "query"]
