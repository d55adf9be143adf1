import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the project."""
    if not os.environ.get("DOMIKNOWS_DATA"):
        pytest.skip("DOMIKNOWS_DATA is not set")
    return Path(os.environ["DOMIKNOWS_DATA"]).resolve()


@pytest.fixture(scope="session")
def owl_folder(data_folder):
    return _beside(data_folder, "owl")


@pytest.fixture(scope="session")
def cases_folder(data_folder):
    return _beside(data_folder, "cases")


def _beside(data_folder, name):
    if not (data_folder.parent / name).is_dir():
        pytest.skip(f"there is no `{name}` folder beside DOMIKNOWS_DATA")
    return data_folder.parent / name


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DOMIKNOWS_CACHE", str(tmp_path_factory.mktemp("cache")))
