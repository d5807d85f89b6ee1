"""The Language Server Protocol, over standard input and output."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from plcdsl import __version__
from plcdsl.core.errors import PlcError
from plcdsl.lsp import navigation
from plcdsl.lsp.completion import complete
from plcdsl.lsp.document import Document
from plcdsl.syntax.formatter import format_source

_PAUSE = 0.15  # seconds without a keystroke before a netlist is checked


class Server(LanguageServer):
    """pygls answers an exception in any handler with an error message, and goes on."""

    def __init__(self) -> None:
        super().__init__("plcdsl", __version__, types.TextDocumentSyncKind.Full)
        self.documents: dict[str, Document] = {}
        self.orderly = False

    def document(self, uri: str) -> Document:
        return self.documents.get(uri) or self._read(uri)

    def refresh(self, uri: str) -> None:
        """Drops what is known of an open netlist, and checks it once typing pauses."""
        self.documents[uri] = self._read(uri)
        asyncio.get_running_loop().call_later(_PAUSE, self._publish, self.documents[uri])

    def _read(self, uri: str) -> Document:
        held = self.workspace.get_text_document(uri)
        return Document(uri, Path(held.path).absolute(), held.source, self.workspace.position_codec)

    def _publish(self, document: Document) -> None:
        if self.documents.get(document.uri) is document:
            found = list(map(document.diagnostic, document.analysis.remarks))
            number = self.workspace.get_text_document(document.uri).version
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, found, number))


def serve() -> bool:
    """Whether the client sent `shutdown` before it left, as the protocol asks."""
    server = Server()

    @server.feature(types.SHUTDOWN)
    def shutdown(_: None) -> None:
        server.orderly = True

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
        server.refresh(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        for uri in list(server.documents):  # any of them may include the saved file
            server.refresh(uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.documents.pop(params.text_document.uri, None)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "("]))
    def completion(params: types.CompletionParams) -> list[types.CompletionItem]:
        document = server.document(params.text_document.uri)
        return complete(document, document.offset(params.position))

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        document = server.document(params.text_document.uri)
        return navigation.hover(document, document.offset(params.position))

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> types.Location | None:
        document = server.document(params.text_document.uri)
        return navigation.definition(document, document.offset(params.position))

    @server.feature(types.TEXT_DOCUMENT_FORMATTING)
    def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
        document = server.document(params.text_document.uri)
        with suppress(PlcError):  # its syntax errors have been published already
            if (text := format_source(document.source)) != document.source.text:
                lines = document.source.lines
                end = types.Position(len(lines) - 1, document.codec.client_num_units(lines[-1]))
                return [types.TextEdit(types.Range(types.Position(0, 0), end), text)]
        return []

    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes the stream that it is given
        server.start_io(stdout=output)
    return server.orderly
