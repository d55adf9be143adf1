"""The Language Server Protocol, on pygls. Columns count characters everywhere but here, where they are the client's."""

from __future__ import annotations

import asyncio
import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from domiknows_lite.lsp.completion import MOST_OFFERED, complete
from domiknows_lite.lsp.definition import definitions
from domiknows_lite.lsp.diagnostics import Diagnostic, diagnostics
from domiknows_lite.lsp.hover import hover
from domiknows_lite.lsp.project import Project
from domiknows_lite.lsp.rename import rename, require_renamable
from domiknows_lite.lsp.symbols import Category, Occurrence, Symbols
from domiknows_lite.runs.programs import Checked
from domiknows_lite.util.errors import InputError, Source

NAME = "domiknows-lite"
_PAUSE_SECONDS = 0.002
"""Changes that arrive within this time, or during a check, are checked together."""
_LINE_END = re.compile(r"\r\n?")
_ICONS = {
    None: types.CompletionItemKind.Keyword,
    Category.CONCEPT: types.CompletionItemKind.Class,
    Category.CHOICE: types.CompletionItemKind.Enum,
    Category.BUILTIN: types.CompletionItemKind.Function,
    Category.ARGUMENT: types.CompletionItemKind.Property,
}


class KbServer(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls applies a partial change wrongly after a character such as U+2028.
        super().__init__(NAME, "1", text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.project = Project()
        self.uris: dict[Path, str] = {}
        self._checked: dict[Path, Checked] = {}
        self._stale: dict[Path, None] = {}
        self._timer: asyncio.TimerHandle | None = None

    def changed(self, uri: str, text: str | None) -> None:
        """Take a file's new text, or None if the disk has it. It and the open files that import it are checked soon."""
        path = _path_of(uri)
        if text is None:
            self.project.close(path)
            self.uris.pop(path, None)
            self._checked.pop(path, None)
        else:
            self.project.buffers[path], self.uris[path] = _LINE_END.sub("\n", text), uri
        affected = (o for o, c in self._checked.items() if c.errors or not c.file or path in c.file.files)
        self._stale = dict.fromkeys([path, *affected]) | self._stale
        self._schedule()

    def check_all(self) -> None:
        self._stale |= dict.fromkeys(self.uris)
        self._schedule()

    def _schedule(self) -> None:
        if self._stale and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._check_next)

    def _check_next(self) -> None:
        self._timer = None
        try:
            if self._stale:
                self.check(next(iter(self._stale)))
        finally:
            self._schedule()

    def check(self, path: Path) -> Checked | None:
        """Check an open file against what its imports are now, and publish what is found."""
        self._stale.pop(path, None)
        if path not in self.uris:
            return None
        self._checked[path] = checked = self.project.check(path)
        found = [self._diagnostic(one) for one in diagnostics(self.project, path, checked)]
        version = self.workspace.get_text_document(self.uris[path]).version
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(self.uris[path], found, version))
        return checked

    def _diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        origin = found.origin
        related = [types.DiagnosticRelatedInformation(self.location(origin), "It is here.")] if origin else None
        severity = types.DiagnosticSeverity.Error if found.is_error else types.DiagnosticSeverity.Warning
        return types.Diagnostic(
            self.range(found.source), found.message, severity, found.code, source=NAME, related_information=related
        )

    def symbols(self, path: Path) -> Symbols | None:
        checked = self.check(path) if path in self._stale else self._checked.get(path)
        return Symbols(checked.file) if checked and checked.file else None

    def cursor(self, uri: str, position: types.Position) -> tuple[Path, list[str], int, int]:
        """The file, its lines, and the cursor's line and column, from 1."""
        path = _path_of(uri)
        lines = self.project.buffers.get(path, "").split("\n")
        line, units, column = min(position.line, len(lines) - 1), 0, 1
        for character in lines[line]:
            units += self._units(character)
            column += units <= position.character
        return path, lines, line + 1, column

    def occurrence(self, uri: str, position: types.Position) -> tuple[Symbols, Occurrence] | None:
        path, _, line, column = self.cursor(uri, position)
        symbols = self.symbols(path)
        found = symbols.at(line, column) if symbols else None
        return (symbols, found) if symbols and found else None

    def _units(self, text: str) -> int:
        return self.workspace.position_codec.client_num_units(text)

    def range(self, source: Source) -> types.Range:
        line, end_line, last = max(source.line, 1), source.end_line or max(source.line, 1), source.text
        if end_line > line:
            lines = self.project.text(Path(source.file)).split("\n") if self.project.exists(Path(source.file)) else []
            last = lines[end_line - 1] if end_line <= len(lines) else ""
        start = self._units(source.text[: max(source.column - 1, 0)])
        end = self._units(last[: source.end_column - 1]) if source.end_column else start
        return types.Range(types.Position(line - 1, start), types.Position(end_line - 1, end))

    def uri(self, file: Path | str) -> str:
        path = Path(str(file).removesuffix(" (annotation)")).resolve()
        return self.uris.get(path) or path.as_uri()

    def location(self, source: Source) -> types.Location:
        return types.Location(self.uri(source.file), self.range(source))


def _path_of(uri: str) -> Path:
    """A text that has no file yet gets a name in the working directory, to which its imports are then relative."""
    return Path((uri.startswith("file:") and to_fs_path(uri)) or quote(uri, safe="") + ".kb").resolve()


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None


server = KbServer()


@server.feature(types.INITIALIZED)
def _initialized(_: types.InitializedParams) -> None:
    gc.freeze()  # the collector need not scan the libraries during a check


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    server.changed(params.text_document.uri, params.text_document.text)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: types.DidChangeTextDocumentParams) -> None:
    server.changed(params.text_document.uri, server.workspace.get_text_document(params.text_document.uri).source)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    server.changed(params.text_document.uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(_: types.DidSaveTextDocumentParams) -> None:
    server.check_all()


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(_: types.DidChangeWatchedFilesParams) -> None:
    server.check_all()


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["(", "`"]))
def _completion(params: types.CompletionParams) -> types.CompletionList:
    path, lines, line, column = server.cursor(params.text_document.uri, params.position)
    typed, offers = complete(server.symbols(path), lines, line, column)
    closing = typed.startswith("`") and lines[line - 1][column - 1 : column] == "`"  # which the editor put there
    replaced = server.range(Source(str(path), line, column - len(typed), lines[line - 1], line, column + closing))
    items = [
        types.CompletionItem(
            offer.label,
            kind=_ICONS.get(offer.category, types.CompletionItemKind.Variable),
            detail=offer.detail or None,
            filter_text="`" * typed.startswith("`") + offer.label,
            sort_text=f"{rank:03}",
            text_edit=types.TextEdit(replaced, offer.text),
        )
        for rank, offer in enumerate(offers)
    ]
    return types.CompletionList(is_incomplete=len(items) == MOST_OFFERED, items=items)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    found = server.occurrence(params.text_document.uri, params.position)
    if not found or not (text := hover(found[0], found[1].symbol)):
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), server.range(found[1].source))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.DefinitionParams) -> list[types.Location]:
    with _refusing():
        found = server.occurrence(params.text_document.uri, params.position)
        return [server.location(source) for source in definitions(found[0], found[1].symbol)] if found else []


def _renamable(uri: str, position: types.Position) -> Occurrence:
    server.check(_path_of(uri))
    if not (found := server.occurrence(uri, position)):
        raise InputError("only a concept, a choice, a value, a `let`, data or a variable can be renamed")
    require_renamable(found[0], found[1].symbol)
    return found[1]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
    with _refusing():
        found = _renamable(params.text_document.uri, params.position)
    return types.PrepareRenamePlaceholder(server.range(found.source), found.symbol.name)


@server.feature(types.TEXT_DOCUMENT_RENAME, types.RenameOptions(prepare_provider=True))
def _rename(params: types.RenameParams) -> types.WorkspaceEdit:
    uri, workspace = params.text_document.uri, server.workspace
    folders = [*workspace.folders, *filter(None, [workspace.root_uri])]
    server.project.folders = list(dict.fromkeys(_path_of(folder) for folder in folders))
    with _refusing():
        edits = rename(server.project, _path_of(uri), _renamable(uri, params.position).symbol, params.new_name)
    changes = {
        server.uri(file): [types.TextEdit(server.range(source), text) for source, text in in_file]
        for file, in_file in edits.items()
    }
    return types.WorkspaceEdit(changes)
