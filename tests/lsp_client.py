"""An editor, made of pygls's client, that drives `domiknows-lite lsp` over standard input and output."""

import asyncio
import sys

from lsprotocol import types
from pygls.lsp.client import LanguageClient

TIMEOUT = 60


def units(text):
    return len(text.encode("utf-16-le")) // 2


def offset(text, position):
    """The index in `text` of a position in UTF-16."""
    lines = text.split("\n")
    start = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position.line]) + len(start)


def spanned(text, span):
    return text[offset(text, span.start) : offset(text, span.end)]


def applied(text, edits):
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset(text, edit.range.start)] + edit.new_text + text[offset(text, edit.range.end) :]
    return text


class Editor:
    """Each method waits for the server's answer. In a text, `‸` marks the cursor."""

    def __init__(self, command=("-m", "domiknows_lite", "lsp"), folder=None):
        self._loop, self._client = asyncio.new_event_loop(), LanguageClient("tests", "1")
        self.texts, self._versions, self._published = {}, {}, {}
        self._news = asyncio.Event()

        @self._client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def _keep(params):
            self._published[params.uri] = params
            self._news.set()

        self._run(self._client.start_io(sys.executable, *command))
        opening = types.InitializeParams(types.ClientCapabilities(), root_uri=folder and folder.as_uri())
        self.capabilities = self._run(self._client.initialize_async(opening)).capabilities
        self._notify(self._client.initialized, types.InitializedParams())

    def _run(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, TIMEOUT))

    def _notify(self, send, params):
        async def notify():
            send(params)

        self._run(notify())

    def stop(self):
        """Ends the session, and gives the server's exit status and standard error."""
        self._run(self._client.shutdown_async(None))
        self._notify(self._client.exit, None)
        process = self._client._server
        ending = self._run(process.wait()), self._run(process.stderr.read()).decode()
        self._run(self._client.stop())
        self._loop.close()
        return ending

    def type(self, path, text):
        """Opens or changes a file, without saving it, and gives its diagnostics."""
        uri, (before, _, after) = path.as_uri(), text.partition("‸")
        text, version = before + after, self._versions.get(uri, 0) + 1
        position = types.Position(before.count("\n"), units(before.rpartition("\n")[2]))
        self._cursor = {"text_document": types.TextDocumentIdentifier(uri), "position": position}
        self._published.clear()
        if uri in self.texts:
            change = [types.TextDocumentContentChangeWholeDocument(text)]
            params = types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(version, uri), change)
            self._notify(self._client.text_document_did_change, params)
        else:
            params = types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "kb", version, text))
            self._notify(self._client.text_document_did_open, params)
        self.texts[uri], self._versions[uri] = text, version
        return self.diagnostics(path, version)

    def close(self, path):
        self._published.clear()
        del self.texts[path.as_uri()]
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(path.as_uri()))
        self._notify(self._client.text_document_did_close, params)
        return self.diagnostics(path)

    def diagnostics(self, path, version=None):
        """Those that were published after the last change to any file."""

        async def wait():
            while not (found := self._published.get(path.as_uri())) or version not in (None, found.version):
                self._news.clear()
                await self._news.wait()
            return list(found.diagnostics)

        return self._run(wait())

    def complete(self):
        return self._run(self._client.text_document_completion_async(types.CompletionParams(**self._cursor)))

    def hover(self):
        return self._run(self._client.text_document_hover_async(types.HoverParams(**self._cursor)))

    def definition(self):
        return self._run(self._client.text_document_definition_async(types.DefinitionParams(**self._cursor)))

    def prepare_rename(self):
        return self._run(self._client.text_document_prepare_rename_async(types.PrepareRenameParams(**self._cursor)))

    def rename(self, name):
        params = types.RenameParams(**self._cursor, new_name=name)
        return self._run(self._client.text_document_rename_async(params)).changes or {}
