"""`predict`: a table as CSV, with each row's outcome and deciding rule added."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from treec.api.load import load
from treec.errors import TreecError
from treec.evaluate.scoring import write_predictions
from treec.io.files import InputFile
from treec.io.formats import Format, format_of
from treec.io.outputs import Writer, ends_with_columns
from treec.io.sources import open_sheet
from treec.notices import Notice
from treec.options import EmittingOptions, ReadingOptions, names_in


def predict(rules: str, data: str, sink: Path | IO[bytes], force: bool, options: Mapping[str, Any]) -> list[Notice]:
    """The options of reading are for the data, and the others for the rules."""
    file, reading, naming = InputFile(data), ReadingOptions.of(options), EmittingOptions.of(options)
    own = (*names_in(ReadingOptions), "as_name", "reasons")
    loaded = load(rules, **{name: value for name, value in options.items() if name not in own}).with_caveats_told()
    as_name = naming.as_name or "prediction"
    writer = Writer(force, ends_with_columns(f"(?:prediction|{re.escape(as_name)})_*,rule_*(?:,reason_[0-9]+_*)*"))
    if isinstance(sink, Path):
        if sink.suffix.lower() in (".gz", ".tsv") or format_of(sink) not in (None, Format.DELIMITED):
            raise TreecError("`predict` writes CSV", source=str(sink), hint="end the name with .csv")
        writer.check(sink)
    with writer.stream(sink) if isinstance(sink, Path) else nullcontext(sink) as stream:
        sheet = open_sheet(file, reading)
        write_predictions(loaded.ast, sheet, reading, stream, as_name, naming.reasons or 0)
    return [*loaded.notices, *sheet.notices]
