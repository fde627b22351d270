"""`predict`: a table as CSV, with each row's outcome and deciding rule added."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from treec.api.data import predict_to
from treec.api.load import load
from treec.api.options import Options
from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.formats import Format, format_of
from treec.io.outputs import Writer, ends_with_columns
from treec.options import ReadingOptions, names_in


def predict(rules: str, data: str, sink: Path | IO[bytes], force: bool, options: Mapping[str, Any]) -> list[Any]:
    """The options of reading are for the data, and the others for the rules."""
    file = InputFile(data)
    loaded = load(rules, **{name: value for name, value in options.items() if name not in names_in(ReadingOptions)})
    loaded = loaded.with_caveats_told()
    if not isinstance(sink, Path):
        return [*loaded.notices, *predict_to(sink, loaded.ast, file, Options.of(options))]
    if sink.suffix.lower() in (".gz", ".tsv") or format_of(sink) not in (None, Format.DELIMITED):
        raise TreecError("`predict` writes CSV", source=str(sink), hint="end the name with .csv")
    writer = Writer(force, ends_with_columns("prediction", "rule"))
    writer.check(sink)
    with writer.stream(sink) as stream:
        return [*loaded.notices, *predict_to(stream, loaded.ast, file, Options.of(options))]
