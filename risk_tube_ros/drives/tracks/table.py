"""CSV files whose columns are named in a header row."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import read_text

MAX_BYTES = 64 << 20
DELIMITERS = ",;\t"
HEADER_LINES = 20  # among which the header is looked for, since a title may stand above it
HEADER_LENGTH = 1 << 16  # characters
DECIMAL_COMMA = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Table:
    path: Path
    lines: Array  # each row's line in the file
    cells: dict[str, Sequence[str]]  # by column
    delimiter: str

    def refusal(self, row: int | np.integer, fault: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {fault}")

    def refuse(self, wrong: Array, name: str, cure: str) -> None:
        """Raise an error for the first row that is `wrong` in the column `name`, if one is."""
        if wrong.any():
            row = int(wrong.argmax())
            raise self.refusal(row, f"{name} is {self.cells[name][row][:40]!r}: {cure}")

    def words(self, name: str) -> tuple[list[str], Array]:
        """A column's distinct texts in order, and each row's index among them."""
        texts = [cell.strip() for cell in self.cells[name]]
        index = {word: at for at, word in enumerate(sorted(set(texts)))}
        return list(index), np.array([index[text] for text in texts], int)

    def numbers(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Array]:
        """Finite numbers by column. An optional one is NaN where it is absent, empty or NaN."""
        cells = {name: self.cells[name] for name in (*required, *optional) if name in self.cells}
        cure = "write a finite number, with a decimal point and no unit"
        if self.delimiter != "," and any("," in "".join(each) for each in cells.values()):
            cure = "write a finite number, with a decimal comma like the others and no point"
            cells = {n: [cell.translate(DECIMAL_COMMA) for cell in cells[n]] for n in cells}
        columns = {name: np.full(len(self.lines), np.nan) for name in optional}
        for name, texts in cells.items():
            try:
                values = np.fromiter(map(float, texts), float, len(texts))
            except ValueError:
                values = np.array([_number(text) for text in texts])
            self.refuse(np.isinf(values) if name in optional else ~np.isfinite(values), name, cure)
            columns[name] = values
        return columns


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The named columns, in any order and case. Other columns and empty rows are left out."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB: split it by time")
    file = io.StringIO(read_text(path))
    line, delimiter, names = _header(file, required)
    if missing := [name for name in required if name not in names]:
        raise InputError(
            f"{path}, line {line}: the header lacks {', '.join(missing)}, "
            f"and reads {delimiter.join(names)[:80]!r}. Name the columns {','.join(required)}"
        )
    wanted = [name for name in (*required, *optional) if name in names]
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise InputError(f"{path}, line {line}: two columns are named {twice[0]}. Rename one")

    file.seek(0)
    reader = csv.reader(islice(file, line, None), delimiter=delimiter, skipinitialspace=True)
    rows, lines, width, start = [], [], len(names), line + 1
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                if len(row) < width or "".join(row[width:]).strip():
                    raise csv.Error(f"it has {len(row)} columns, and the header has {width}")
                rows.append(row)
                lines.append(start)
            start = line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}. Correct that line") from None
    if not rows:
        raise InputError(f"{path} has no rows below its header: export it again")
    cells = dict(zip(names, zip(*rows, strict=False), strict=False))
    return Table(path, np.array(lines), {name: cells[name] for name in wanted}, delimiter)


def has_columns(path: Path, required: Sequence[str]) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return set(required) <= set(_header(file, required)[2])


def _header(file: Iterable[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line and the delimiter that give most of the required names, and all that they give."""
    best, most = (1, ",", list[str]()), -1
    for line, text in enumerate(islice(file, HEADER_LINES), 1):
        text = text[:HEADER_LENGTH].replace("\0", "\ufffd")
        for delimiter in DELIMITERS:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            while names and not names[-1]:
                names.pop()
            if (count := len(set(required) & set(names))) > most:
                best, most = (line, delimiter, names), count
        if most == len(required):
            break
    return best


def _number(text: str) -> float:
    """NaN for an empty cell, and infinity for one that is no number."""
    try:
        return float(text.strip() or "nan")
    except ValueError:
        return np.inf
