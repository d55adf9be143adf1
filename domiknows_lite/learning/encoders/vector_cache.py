"""A frozen encoder's output on disk, by model and text. SQLite lets runs share it, and survives a kill."""

from __future__ import annotations

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import cache_folder

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_CHECKED = b"checked"
_SECONDS_TO_WAIT_FOR_A_WRITER = 120


def _key(value: object) -> bytes:
    return hashlib.blake2b(orjson.dumps(value), digest_size=16).digest()


def _connect(path: Path | str, **options: Any) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER, **options)
    database.execute("PRAGMA page_size = 16384")
    database.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, words BLOB)")
    return database


@cache
def _temporary(path: Path) -> sqlite3.Connection:
    """Stands in for `path` while this process lasts. SQLite deletes a database without a name, even after a kill."""
    return _connect("", check_same_thread=False)


@cache
def _warn_once(folder: Path, reason: str) -> None:
    hint = "Set DOMIKNOWS_CACHE to a folder that can be written."
    log.warning(
        f"cannot write to the cache in {folder} ({reason}), so the next run must repeat this one's work. {hint}"
    )


class VectorCache:
    """Vectors are kept as 16-bit floats, and read a batch at a time, so memory does not grow with the corpus.

    A cache that cannot be written is still read, and what is new goes to a temporary file.
    """

    def __init__(self, model: object, width: int) -> None:
        self._width, self._databases = width, list[sqlite3.Connection]()
        self.path = cache_folder() / "vectors" / f"{_key([FORMAT_VERSION, model]).hex()}.sqlite"
        with self._explaining():
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._databases.append(_connect(self.path))
            except (sqlite3.OperationalError, OSError) as error:
                self._write_elsewhere(error)

    def checked(self, check: Callable[[], bool]) -> bool:
        """The result of `check`, which loads the model and is called once in the life of the cache.

        Vectors may be here from a release that did not check the model, so none is to be used before this.
        """
        if (result := self._read(_CHECKED)) is None:
            self._write([(_CHECKED, result := bytes([check()]))])
        return any(result)

    def missing(self, texts: Sequence[Sequence[str]]) -> list[Sequence[str]]:
        distinct = {_key(words): words for words in texts}
        return [words for key, words in distinct.items() if self._read(key, "1") is None]

    def store(self, texts: Sequence[Sequence[str]], vectors: np.ndarray) -> None:
        limit = np.finfo(np.float16).max
        by_text = np.split(
            vectors.clip(-limit, limit).astype(np.float16), np.cumsum([len(words) for words in texts])[:-1]
        )
        self._write([(_key(words), part.tobytes()) for words, part in zip(texts, by_text, strict=True)])

    def load(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        blobs = [self._read(_key(words)) for words in texts]
        return np.frombuffer(bytearray().join(blobs), np.float16).reshape(-1, self._width)

    def _read(self, key: bytes, column: str = "words") -> Any:
        with self._explaining():
            for database in self._databases:
                if row := database.execute(f"SELECT {column} FROM vectors WHERE text = ?", (key,)).fetchone():
                    return row[0]
        return None

    def _write(self, rows: list[tuple[bytes, bytes]]) -> None:
        with self._explaining():
            try:
                with self._databases[-1] as database:
                    database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            except sqlite3.OperationalError as error:
                if _temporary(self.path) in self._databases:
                    raise
                self._write_elsewhere(error)
                self._write(rows)

    def _write_elsewhere(self, error: Exception) -> None:
        _warn_once(cache_folder(), getattr(error, "strerror", None) or str(error))
        self._databases.append(_temporary(self.path))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            hint = "If it is damaged, delete it: it is made again. DOMIKNOWS_CACHE moves the cache."
            raise InputError(f"cannot use the cache of encoded text: {error}", Source(str(self.path)), hint) from None
