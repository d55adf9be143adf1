"""The public data sets that the bundled programs read, and how to get each."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from domiknows_lite.errors import InputError, Source
from domiknows_lite.files import cache_folder, replacing
from domiknows_lite.progress import progress_bar

_LARGEST_FILE = 200 * 2**20
_GITHUB = "https://raw.githubusercontent.com"
_SPRL = f"{_GITHUB}/HLR/Inference-Masked-Loss/8ae1d2d28dfe9e8220b6db7304f8f4a13af57cdf/examples/SpRL/data"
_CELLCYCLE = (
    f"{_GITHUB}/EGiunchiglia/C-HMCNN/e887855ab4b3b8f22e4fafc80a0a33c1d1ac0041/HMC_data/datasets_FUN/cellcycle_FUN"
)


@dataclass(frozen=True)
class DataFile:
    """`path` is what a program calls it. A file with no `url` has to be prepared by hand."""

    path: str
    examples: int
    url: str | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class DataSet:
    credit: str
    published_at: str
    files: tuple[DataFile, ...]


DATA_SETS = {
    "conll04": DataSet(
        "Dan Roth and Wen-tau Yih, CoNLL 2004; no licence is stated",
        "https://cogcomp.seas.upenn.edu/page/resource_view/43",
        (
            DataFile(
                "conll04/conll04.corp",
                5516,
                f"{_GITHUB}/HLR/Inference-Masked-Loss/8ae1d2d28dfe9e8220b6db7304f8f4a13af57cdf"
                "/examples/conll04/data/EntityMentionRelation/conll04.corp",
                "5730a949635dad76f3b2a9ba20fd1312d2f5cf1ea0807bd97a4ba59ca73ad4cb",
            ),
        ),
    ),
    "conll04_spans": DataSet(
        "Dan Roth and Wen-tau Yih, CoNLL 2004; split by Gupta et al., in the JSON of Eberts and Ulges",
        "https://github.com/btaille/sincere (data/conll04.json: write its train, dev and test lists to a file each)",
        (
            DataFile("conll04_spans/conll04_train.json", 922),
            DataFile("conll04_spans/conll04_dev.json", 231),
            DataFile("conll04_spans/conll04_test.json", 288),
        ),
    ),
    "msprl": DataSet(
        "Kordjamshidi, Rahgooy, Moens, Pustejovsky, Manzoor and Roberts, CLEF 2017; no licence is stated",
        "https://github.com/HLR/Inference-Masked-Loss (examples/SpRL/data)",
        (
            DataFile(
                "msprl/sprl2017_train.xml",
                600,
                f"{_SPRL}/sprl2017_train.xml",
                "8eca12d0c76ea69f19f713878d56a1400da651becd2e31434391dc4bc8da9096",
            ),
            DataFile(
                "msprl/sprl2017_gold.xml",
                613,
                f"{_SPRL}/sprl2017_gold.xml",
                "81ab9ed8402c02f5f99ab106f823539d9b2099a6f5e2f9d90bf82cf2de5ef416",
            ),
        ),
    ),
    "cellcycle": DataSet(
        "Spellman et al. 1998 and MIPS FunCat, prepared by Amanda Clare and by Vens et al. 2008; no licence is stated",
        "https://github.com/EGiunchiglia/C-HMCNN (HMC_data/datasets_FUN/cellcycle_FUN)",
        (
            DataFile(
                "hmc/cellcycle_FUN.train.arff",
                1628,
                f"{_CELLCYCLE}/cellcycle_FUN.train.arff",
                "4c97ccf6f15b49392b3bda7fec1f601ed921746ef0b78d6fcd4c85a0424dfd66",
            ),
            DataFile(
                "hmc/cellcycle_FUN.valid.arff",
                848,
                f"{_CELLCYCLE}/cellcycle_FUN.valid.arff",
                "8914f37522a484ce1790625e4993d89eed73ce4f6d667711c691a389e3a4f982",
            ),
            DataFile(
                "hmc/cellcycle_FUN.test.arff",
                1281,
                f"{_CELLCYCLE}/cellcycle_FUN.test.arff",
                "2dd7798e23375743b2e31e0236d9a6cb7a73351a777efe381946105417fd1299",
            ),
        ),
    ),
    "fewnerd": DataSet(
        "Ning Ding and colleagues, ACL-IJCNLP 2021; CC BY-SA 4.0",
        "https://github.com/antonioloison/structshot (data/fewnerd: join test.txt and dev.txt, drop the B- and I- "
        "prefixes and the repeated sentences, and take the first 20,000 sentences as train and the rest as test)",
        (DataFile("fewnerd/fewnerd36_train.txt", 20000), DataFile("fewnerd/fewnerd36_test.txt", 4412)),
    ),
}


def downloads_folder() -> Path:
    return cache_folder() / "data"


def published_as(path: str) -> tuple[str, DataFile] | None:
    """The data set that a program's path belongs to."""
    wanted = path.removesuffix(".gz")
    return next(((name, file) for name, data in DATA_SETS.items() for file in data.files if file.path == wanted), None)


def is_intact(path: Path, file: DataFile) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256


def fetch(data: DataSet, file: DataFile, folder: Path) -> Path:
    """Nothing is left at the file's path unless it has the pinned SHA-256."""
    assert file.url
    target = folder / file.path
    if target.is_file():
        if is_intact(target, file):
            return target
        if folder != downloads_folder():
            raise InputError("another file is already here", Source(str(target)), "Move it away, and download again.")
    by_hand = f"Get it from {data.published_at}, and save it as {target}."
    with replacing(target) as scratch:
        scratch.write_bytes(_read(file.url, by_hand))
        if not is_intact(scratch, file):
            raise InputError(f"{file.url} did not give the expected file: its SHA-256 differs", hint=by_hand)
    return target


def _read(url: str, hint: str) -> bytearray:
    import http.client  # slow to import, and most commands never download
    import urllib.request

    content = bytearray()
    try:
        with (
            urllib.request.urlopen(url, timeout=60) as response,
            progress_bar("downloading", response.length, "B", unit_scale=True, delay=1) as bar,
        ):
            while len(content) <= _LARGEST_FILE and (chunk := response.read(2**16)):
                content += chunk
                bar.update(len(chunk))
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {url}: {getattr(error, 'reason', error)}", hint=hint) from None
    return content
