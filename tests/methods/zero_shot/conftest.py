import pytest
from chat_server import serving

from domiknows_lite.methods.registry import METHODS

collect_ignore_glob = [] if "zero_shot" in METHODS else ["*"]


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving() as running:
        yield running
