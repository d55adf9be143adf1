"""A frozen encoder's output on disk, by model and text. SQLite lets runs share it, and survives a kill."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import orjson

from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import cache_folder

FORMAT_VERSION = 1
_SECONDS_TO_WAIT_FOR_A_WRITER = 120


def _key(value: object) -> bytes:
    return hashlib.blake2b(orjson.dumps(value), digest_size=16).digest()


class VectorCache:
    """Vectors are kept as 16-bit floats, and read a batch at a time, so memory does not grow with the corpus."""

    def __init__(self, model: object, width: int) -> None:
        self._width = width
        self.path = cache_folder() / "vectors" / f"{_key([FORMAT_VERSION, model]).hex()}.sqlite"
        with self._explaining():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER)
            self._database.execute("PRAGMA page_size = 16384")
            self._database.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, words BLOB)")

    def missing(self, texts: Sequence[Sequence[str]]) -> list[Sequence[str]]:
        distinct = {_key(words): words for words in texts}
        with self._explaining():
            query = "SELECT 1 FROM vectors WHERE text = ?"
            return [words for key, words in distinct.items() if not self._database.execute(query, (key,)).fetchone()]

    def store(self, texts: Sequence[Sequence[str]], vectors: np.ndarray) -> None:
        limit = np.finfo(np.float16).max
        by_text = np.split(
            vectors.clip(-limit, limit).astype(np.float16), np.cumsum([len(words) for words in texts])[:-1]
        )
        rows = [(_key(words), part.tobytes()) for words, part in zip(texts, by_text, strict=True)]
        with self._explaining(), self._database:
            self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def load(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        with self._explaining():
            query = "SELECT words FROM vectors WHERE text = ?"
            blobs = [self._database.execute(query, (_key(words),)).fetchone()[0] for words in texts]
        return np.frombuffer(bytearray().join(blobs), np.float16).reshape(-1, self._width)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            hint = "If it is damaged, delete it: it is made again. DOMIKNOWS_CACHE moves the cache."
            raise InputError(f"cannot use the cache of encoded text: {error}", Source(str(self.path)), hint) from None
