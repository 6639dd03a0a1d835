import pytest
from program import train_on_sample


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    return train_on_sample(tmp_path_factory)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
