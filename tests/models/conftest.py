import os
import re

import pytest

from witnesslab.models import calls
from witnesslab.models.batches import running

_OUTSIDE = re.compile(
    r"(?i).*_proxy|.*_base_url|.*_api_key|(aws|azure|google|vertexai|ollama|anthropic|openai)_.*"
)


@pytest.fixture(autouse=True)
def only_our_servers(request, monkeypatch):
    """No real key, proxy or endpoint from the environment can take part in a test."""
    if not request.node.get_closest_marker("live"):
        for name in filter(_OUTSIDE.fullmatch, list(os.environ)):
            monkeypatch.delenv(name)


@pytest.fixture
def no_waiting(monkeypatch):
    for module in (calls, running):
        monkeypatch.setattr(module, "retry_delay", lambda failure, attempts: 0.001)
