import pytest


@pytest.fixture(autouse=True)
def no_data_on_this_machine(monkeypatch, tmp_path):
    monkeypatch.delenv("TP_RATIONALE_DATA", raising=False)
    monkeypatch.setenv("TP_RATIONALE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
