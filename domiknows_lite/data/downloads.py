"""The public data sets that the bundled programs read, and how to get each."""

from __future__ import annotations

import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path

from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import cache_folder, replacing
from domiknows_lite.util.progress import progress_bar

_LARGEST_FILE = 200 * 2**20
_GITHUB = "https://raw.githubusercontent.com"
_SPRL = f"{_GITHUB}/HLR/Inference-Masked-Loss/8ae1d2d28dfe9e8220b6db7304f8f4a13af57cdf/examples/SpRL/data"
_HMC = f"{_GITHUB}/EGiunchiglia/C-HMCNN/e887855ab4b3b8f22e4fafc80a0a33c1d1ac0041/HMC_data"
_CELLCYCLE = f"{_HMC}/datasets_FUN/cellcycle_FUN"
_MULAN = f"{_GITHUB}/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label"
_GUM = f"{_GITHUB}/UniversalDependencies/UD_English-GUM/afb41ee9bca57991125814fa04d96a0e61470c8b"
_BELIEFBANK = f"{_GITHUB}/HLR/DomiKnowS/80676ebdc4d85698e73dc4041aebdcfaf907a94a/examples/beliefe_bank/data"
_MNIST = f"{_GITHUB}/fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e"


@dataclass(frozen=True)
class DataFile:
    """`path` is what a program calls it. A file with no `url` has to be prepared by hand."""

    path: str
    examples: int | None
    url: str | None = None
    sha256: str | None = None
    """Of the content, which is unzipped first if the `url` ends in `.gz`."""
    reader: str | None = None
    """Whose examples are counted, where two readers divide the file differently."""


@dataclass(frozen=True)
class DataSet:
    credit: str
    published_at: str
    files: tuple[DataFile, ...]


def _mulan(name: str, credit: str, labels: str, train: tuple[int, str], test: tuple[int, str]) -> DataSet:
    """Each split's rows and SHA-256, and that of the XML file that names the label attributes."""
    files = {".xml": (None, labels), "-train.arff": train, "-test.arff": test}
    return DataSet(
        f"{credit}; ARFF by the Mulan project; no licence is stated",
        f"https://github.com/tsoumakas/mulan (data/multi-label/{name})",
        tuple(
            DataFile(f"{name}/{name}{end}", rows, f"{_MULAN}/{name}/{name}{end}", sha256)
            for end, (rows, sha256) in files.items()
        ),
    )


def _hmc(credit: str, folder: str, files: dict[str, tuple[int, str]]) -> DataSet:
    """A set that C-HMCNN keeps in `folder`, with each file's rows and SHA-256."""
    return DataSet(
        f"{credit}; no licence is stated",
        f"https://github.com/EGiunchiglia/C-HMCNN (HMC_data/{folder})",
        tuple(DataFile(f"hmc/{name}", rows, f"{_HMC}/{folder}/{name}", sha) for name, (rows, sha) in files.items()),
    )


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
    "eisen_go": _hmc(
        "Eisen et al. 1998 and the Gene Ontology, prepared by Amanda Clare and by Vens et al. 2008",
        "datasets_GO/eisen_GO",
        {
            "eisen_GO.train.arff": (1055, "f676731f646932e80675136a63c54fb3a65ccdf73dd5c6e4e5e8e6e37c4ccb38"),
            "eisen_GO.valid.arff": (528, "2f86e74250a146c731cffbd7e1bccf4bae909cb7901d054641910bc935a50da9"),
            "eisen_GO.test.arff": (835, "7553824793bf0cef4e220e26784e29b617bbd5c8346657a451384a3d61feffb2"),
        },
    ),
    "imclef": _hmc(
        "X-ray images of ImageCLEF 2007 with their IRMA codes, prepared by Dimitrovski et al. 2011",
        "others",
        {
            "ImCLEF07A_Train.arff": (10000, "fe240039db5272579924897bcac6c0c38b6cb117277aa49281a2ec936b01e7c9"),
            "ImCLEF07A_Test.arff": (1006, "e95c33e0bc8a23be9b093bc34268404c47f304739bd73eceda58f8cbc42a90fb"),
        },
    ),
    "diatoms": _hmc(
        "images of the ADIAC project, prepared by Dimitrovski et al. 2012",
        "others",
        {
            "Diatoms_train.arff": (2065, "19baf9a53db0d3e636481c3b80d0f6532ddb9586f829e22c9cb326effc917e36"),
            "Diatoms_test.arff": (1054, "04c4ae6e90297e3da1771615f0ac2a535a0ea5bd4c0625d43052b5130e2f6a09"),
        },
    ),
    "fewnerd": DataSet(
        "Ning Ding and colleagues, ACL-IJCNLP 2021; CC BY-SA 4.0",
        "https://github.com/antonioloison/structshot (data/fewnerd: join test.txt and dev.txt, drop the B- and I- "
        "prefixes and the repeated sentences, and take the first 20,000 sentences as train and the rest as test)",
        (DataFile("fewnerd/fewnerd36_train.txt", 20000), DataFile("fewnerd/fewnerd36_test.txt", 4412)),
    ),
    "yeast": _mulan(
        "yeast",
        "André Elisseeff and Jason Weston, NIPS 2001",
        "c3056cc26444b5158b1588d1b73bec9c45429e10f0957ad085903423cb81f247",
        (1500, "e759dc991ff54694a4ff9c4314f3be0d6fd2b1994a4b563f57e416394c6aebbd"),
        (917, "4aaac102bff9669a765bf0b378602e5cc8c3b181048282e2f003117b496d552a"),
    ),
    "bibtex": _mulan(
        "bibtex",
        "Katakis, Tsoumakas and Vlahavas, ECML/PKDD 2008 Discovery Challenge, with tags by BibSonomy's users",
        "08fe20013c1e75dcf1888c185f5187c95e76495b8518ce289b4d3afce38d1232",
        (4880, "8dcc9de6e0b2cebaec8c1f4fac78431adeeb73cfd3ab879b530a66d366e59174"),
        (2515, "9b03329cde64d3f994bdf7fbbac3f3b10fe185c311cb9ae725475f59c7f3f922"),
    ),
    "delicious": _mulan(
        "delicious",
        "Tsoumakas, Katakis and Vlahavas, ECML/PKDD 2008 Workshop on Mining Multidimensional Data, "
        "with tags by the users of del.icio.us",
        "4e0c0f93c7d86a39b9fca4aaefaa00e9428f2c80277732dfbf03ca48e2c14da2",
        (12920, "030186cdb542ebdd32052fcdbb1ebe30115b3a22518c1b4b198c45eb827aebe1"),
        (3185, "2dfb01723a819914b0ca83361177ed413ce3f2169851d9f228d4692915d63944"),
    ),
    "ocr": DataSet(
        "collected by Rob Kassel at MIT, and prepared by Ben Taskar for Taskar, Guestrin and Koller, NIPS 2003; "
        "no licence is stated",
        "http://ai.stanford.edu/~btaskar/ocr/ (letter.data.gz, unzipped)",
        (
            DataFile(
                "ocr/letter.data",
                6877,
                f"{_GITHUB}/suwenyu/OCR-cnn-crf-model/45d73449b3279e2079756fbc8fb9a6939a44790a/data/letter.data.gz",
                "535363d0b7bc34246b1f8731719540f526b6807b12dda5d430d011d160bc7882",
            ),
        ),
    ),
    "mnist": DataSet(
        "Yann LeCun, Corinna Cortes and Christopher Burges, from NIST's Special Databases 1 and 3; "
        "this copy states no licence",
        "https://github.com/fgnt/mnist (the four .gz files, unzipped)",
        tuple(
            DataFile(f"mnist/{name}", images, f"{_MNIST}/{name}.gz", sha256)
            for name, images, sha256 in (
                ("train-images-idx3-ubyte", 60000, "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"),
                ("train-labels-idx1-ubyte", None, "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"),
                ("t10k-images-idx3-ubyte", 10000, "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"),
                ("t10k-labels-idx1-ubyte", None, "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
            )
        ),
    ),
    "beliefbank": DataSet(
        "Nora Kassner, Oyvind Tafjord, Hinrich Schütze and Peter Clark, EMNLP 2021; this copy states no licence",
        "https://github.com/HLR/DomiKnowS (examples/beliefe_bank/data)",
        tuple(
            DataFile(f"beliefbank/{name}.json", entities, f"{_BELIEFBANK}/{name}.json", sha256)
            for name, entities, sha256 in (
                ("constraints_v2", None, "3ff7d64eb381c696f0e73decf9324342fd61f4a3f1a388e8e5ad7a3c22ed4123"),
                ("calibration_facts", 7, "abf95f8ce5ee8fba1b68c14f35c9ea037e280ac068afc6ca9af4bf1370214214"),
                ("silver_facts", 85, "425711618ede6a59dfa367b0419b837d35530abc69737fbadf149c586574f9f8"),
            )
        ),
    ),
    "horses": DataSet(
        "Eran Borenstein and Shimon Ullman, ECCV 2002; no licence is stated",
        "https://github.com/philqc/deep-value-networks-pytorch (commit 15ec69d: pack the folders images and masks "
        "of data/weizmann_horse with `tar cf weizmann_horse.tar images masks`)",
        (DataFile("weizmann_horses/weizmann_horse.tar", 327),),
    ),
    "grid": DataSet(
        "Xu, Zhang, Friedman, Liang and Van den Broeck, ICML 2018; no licence is stated",
        "https://github.com/UCLA-StarAI/Semantic-Loss (complex_constraints/test.data, which is the whole set)",
        (
            DataFile(
                "grid/test.data",
                1610,
                f"{_GITHUB}/UCLA-StarAI/Semantic-Loss/86764c2294b89fc36fac8979e46bb0a6e062f1ec"
                "/complex_constraints/test.data",
                "d973484deb511634db6058c03661ebb9d23f52cf8d383c3554bd73f53372b360",
            ),
        ),
    ),
    "gum": DataSet(
        "Amir Zeldes and students of Georgetown University, Language Resources and Evaluation 51(3), 2017; "
        "CC BY-NC-SA 4.0, which is non-commercial",
        "https://github.com/UniversalDependencies/UD_English-GUM (commit afb41ee, which is release 2.16; "
        "the measured training file joins the 177 training documents of not-to-release/sources in name order)",
        (
            DataFile("gum/en_gum-ud-train.conllu", 177, reader="corefud"),
            DataFile(
                "gum/en_gum-ud-dev.conllu",
                30,
                f"{_GUM}/en_gum-ud-dev.conllu",
                "581997015a2d878ad49619032d265a9753e1b6b03d75ca18b04a00bb9ee8991d",
                "corefud",
            ),
            DataFile(
                "gum/en_gum-ud-test.conllu",
                30,
                f"{_GUM}/en_gum-ud-test.conllu",
                "fe95c0e744f81cdf2a307ce522604ecc05cd359c7c6d1abaa3a46c85d024f34c",
                "corefud",
            ),
        ),
    ),
    "litbank": DataSet(
        "David Bamman, Olivia Lewke and Anya Mansoor, LREC 2020; CC BY 4.0",
        "https://github.com/dbamman/litbank (pack its coref/conll and coref/tsv, and data/litbank_tenfold_splits of "
        "https://github.com/dbamman/lrec2020-coref, with `tar cf litbank_coref.tar conll tsv litbank_tenfold_splits`)",
        (DataFile("litbank/litbank_coref.tar", 100),),
    ),
}


def downloads_folder() -> Path:
    return cache_folder() / "data"


def published_as(path: str) -> tuple[str, DataFile] | None:
    """The name of the data set and the file that a program's path refers to, or None."""
    wanted = path.removesuffix(".gz")
    return next(((name, file) for name, data in DATA_SETS.items() for file in data.files if file.path == wanted), None)


def is_intact(path: Path, file: DataFile) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256


def fetch(data: DataSet, file: DataFile, folder: Path) -> Path:
    """Download the file into `folder`, unless it is there, and return its path. Its SHA-256 must match."""
    assert file.url
    target = folder / file.path
    if target.is_file():
        if is_intact(target, file):
            return target
        if folder != downloads_folder():
            raise InputError("another file is already here", Source(str(target)), "Move it away, and download again.")
    by_hand = f"Get it from {data.published_at}, and save it as {target}."
    with replacing(target) as scratch:
        content = _read(file.url, by_hand)
        scratch.write_bytes(_unzipped(content) if file.url.endswith(".gz") else content)
        if not is_intact(scratch, file):
            raise InputError(f"{file.url} did not give the expected file: its SHA-256 differs", hint=by_hand)
    return target


def _unzipped(content: bytearray) -> bytes:
    """What does not unzip, or is too long, fails the test of its SHA-256."""
    try:
        return zlib.decompressobj(wbits=31).decompress(content, _LARGEST_FILE)
    except zlib.error:
        return bytes(content)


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
