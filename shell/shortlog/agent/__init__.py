"""The agent. A front end imports these names, and nothing else from this package."""

from shortlog.agent.agent import Agent, AgentStatus
from shortlog.agent.relabelling import Relabelling
from shortlog.agent.subjects import ask_for_subjects
from shortlog.user import User

__all__ = ["Agent", "AgentStatus", "Relabelling", "User", "ask_for_subjects"]
