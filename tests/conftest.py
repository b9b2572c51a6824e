import pytest
from hypothesis import settings

from shortlog.agent import requests
from support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def _world(folder, route):
    world = World(folder, route)
    with world.provider:
        yield world
    assert world.provider.violations == []


@pytest.fixture
def world(tmp_path):
    yield from _world(tmp_path, "direct")


@pytest.fixture(params=["direct", "litellm"])
def either(tmp_path, request):
    """The same test on both routes."""
    yield from _world(tmp_path, request.param)


@pytest.fixture(params=["chat", "messages", "responses"])
def wired(tmp_path, request):
    """The same test on each of our wires."""
    yield from _world(tmp_path, request.param)


@pytest.fixture
def by_name(tmp_path):
    yield from _world(tmp_path, "chat")


@pytest.fixture
def no_waiting(monkeypatch):
    real = requests.retry_delay
    monkeypatch.setattr(requests, "retry_delay", lambda *args: real(*args) and 0)
