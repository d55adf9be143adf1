import logging
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

# The networks here are tiny, and more threads only wait on each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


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


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder, with no real data in reach unless `--data` names it."""
    from domiknows_lite.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        with monkeypatch.context() as patch:
            patch.delenv("DOMIKNOWS_DATA", raising=False)
            status = main([str(argument) for argument in arguments])
        return SimpleNamespace(status=status, **capfd.readouterr()._asdict())

    yield run
    log = logging.getLogger("domiknows_lite")
    log.handlers, log.propagate, log.level = [], True, logging.NOTSET
