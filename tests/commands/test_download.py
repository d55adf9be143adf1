import gzip
import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import ROOT
from toy_task import metrics_in

from domiknows_lite.data import downloads

SAMPLE = (ROOT / "programs/samples/conll04.corp").read_bytes()
QUICK = ("run", "programs/conll04.kb", "--set", "words=embedding", "--set", "epochs=1", "--out", "out")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The corpus's entry, pointed at a file on a loopback server."""
    (folder := tmp_path / "served").mkdir()
    (folder / "corpus").write_bytes(SAMPLE)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/corpus"
    file = downloads.DataFile("conll04/conll04.corp", 249, url, hashlib.sha256(SAMPLE).hexdigest())
    monkeypatch.setitem(downloads.DATA_SETS, "conll04", downloads.DataSet("its makers", "its home", (file,)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder / "corpus"
    server.shutdown()
    server.server_close()


@pytest.mark.slow
def test_a_download_is_what_run_then_reads_and_damage_to_it_is_an_error(cli, served):
    path = Path(cli("download", "conll04").out.strip())
    assert path.read_bytes() == SAMPLE
    assert cli(*QUICK).status == 0
    assert metrics_in(Path("out"))["sample"] is False
    path.write_bytes(SAMPLE[: SAMPLE.index(b"\n\n\n", 20_000)])
    done = cli(*QUICK, "--overwrite")
    assert (done.status, "the download is damaged" in done.err) == (2, True)
    assert metrics_in(Path("out"))["sample"] is False


@pytest.mark.parametrize(
    ("spoil", "says"), [(Path.unlink, "cannot download"), (lambda p: p.write_text("x"), "SHA-256")]
)
def test_a_failed_download_leaves_nothing_and_says_where_the_data_is_published(cli, served, spoil, says):
    spoil(served)
    done = cli("download", "conll04", "--data", "mine")
    assert done.status == 2
    assert says in done.err
    assert "its home" in done.err
    assert not [path for path in Path("mine").rglob("*") if path.is_file()]


@pytest.mark.slow
def test_the_pins_are_those_of_the_real_files(data_folder):
    pinned = [file for data in downloads.DATA_SETS.values() for file in data.files if file.sha256]
    assert pinned
    for file in pinned:
        path = data_folder / file.path
        content = path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
        assert hashlib.sha256(content).hexdigest() == file.sha256, file.path


def test_a_zipped_source_is_kept_unzipped_and_what_is_not_pinned_is_left_to_the_user(cli, served, monkeypatch):
    served.with_suffix(".gz").write_bytes(gzip.compress(SAMPLE))
    (file,) = downloads.DATA_SETS["conll04"].files
    files = (downloads.DataFile("conll04/other", 1), replace(file, url=f"{file.url}.gz"))
    monkeypatch.setitem(downloads.DATA_SETS, "conll04", downloads.DataSet("its makers", "its home", files))
    done = cli("download", "conll04", "--data", "mine")
    assert Path(done.out.strip()).read_bytes() == SAMPLE
    assert (done.status, "the rest of conll04" in done.err, "mine/conll04/other" in done.err) == (2, True, True)


def test_each_file_is_named_as_it_lies_among_the_real_data(data_folder):
    for file in (file for data in downloads.DATA_SETS.values() for file in data.files):
        assert (data_folder / file.path).exists() or (data_folder / f"{file.path}.gz").exists(), file.path


@pytest.mark.slow
def test_mnist_is_four_files_that_the_program_then_reads(cli, served, monkeypatch):
    files = []
    for file in downloads.DATA_SETS["mnist"].files:
        name = Path(file.path).name
        assert file.url.endswith(f"/{name}.gz")
        zipped = (ROOT / f"programs/samples/digits_{name.replace('t10k', 'test')}.gz").read_bytes()
        (served.parent / f"{name}.gz").write_bytes(zipped)
        url = downloads.DATA_SETS["conll04"].files[0].url.replace("corpus", f"{name}.gz")
        files.append(downloads.DataFile(file.path, None, url, hashlib.sha256(gzip.decompress(zipped)).hexdigest()))
    monkeypatch.setitem(downloads.DATA_SETS, "mnist", downloads.DataSet("its makers", "its home", tuple(files)))
    assert len(cli("download", "mnist").out.splitlines()) == 4
    assert cli("run", "programs/mnist_addition.kb", "--set", "epochs=1", "--out", "out").status == 0
    assert metrics_in(Path("out"))["sample"] is False
