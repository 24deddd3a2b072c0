import pytest

from limette.models.remote import calls


@pytest.fixture(autouse=True)
def _short_waits_and_no_proxy(monkeypatch):
    monkeypatch.setattr(calls, "_FIRST_WAIT_SECONDS", 0.004)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
