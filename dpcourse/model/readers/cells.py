"""The columns of a table of rows, and what people type in their cells."""

import os
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from dpcourse.model.errors import BadInputError, show
from dpcourse.model.labels import NOT_A_LABEL, is_label

NEEDED = ("state", "action", "next_state", "prob", "reward")
HEADERS = {name.replace("_", ""): name for name in (*NEEDED, "done")} | {
    "probability": "prob", "terminal": "done", "terminated": "done", "isdone": "done",
}  # fmt: skip
TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
ENDING = re.compile(r"done|termin|final|finish|gameover|^(is|episode)?end(s|ed)?$")
CODE = re.compile(r"0\d+")  # such as 007, which is not the number 7


def read_columns(rows: Any) -> pd.DataFrame:
    """The columns that a model needs, under their standard names. Others are dropped."""
    frame = _as_frame(rows)
    if not len(frame):
        raise BadInputError("There are no rows. A csv.DictReader can be read only once.")
    if None in frame.columns:  # where csv.DictReader puts the cells that have no header
        for row, cells in enumerate(frame[None]):
            if isinstance(cells, list) and "".join(cells).strip():
                raise BadInputError(
                    f"In {_place(row)}, there are more cells than in the header. "
                    "Is there a title above the header, or a comma in a cell?"
                )
    found = {
        _header(name): frame.index.get_level_values(name) for name in frame.index.names if name
    }
    names = list(map(_header, frame.columns))
    if frame.index.nlevels == 2 and not {"state", "action"} & {*names, *found}:
        found = {name: frame.index.get_level_values(i) for i, name in enumerate(NEEDED[:2])}
    found |= {name: frame.iloc[:, i] for i, name in enumerate(names)}
    for name in (*NEEDED, "done"):
        if names.count(name) > 1:
            raise BadInputError(f"The rows have more than one column for {name}.")
        if name not in found and name in NEEDED:
            raise _missing(name, names, frame)
    if "done" not in found:
        _check_no_done(frame)
    used = {name: cells.array for name, cells in found.items() if name in HEADERS.values()}
    return pd.DataFrame(used, copy=False)


def read_labels(frame: pd.DataFrame, *names: str) -> tuple[np.ndarray, list[Any]]:
    """For each of these columns, each cell's place in one list of labels, or -1 if it is blank."""
    columns = [_distinct(frame, name) for name in names]
    distinct = dict.fromkeys(cell for _, cells in columns for cell in cells)
    as_numbers = not any(type(cell) is str and CODE.fullmatch(cell) for cell in distinct)
    labels: dict[Any, int] = {"": -1}
    place = {c: labels.setdefault(clean_label(c, as_numbers), len(labels) - 1) for c in distinct}
    codes = [np.array([*map(place.get, cells), -1])[which] for which, cells in columns]
    return np.array(codes), list(labels)[1:]


def clean_label(cell: Any, as_number: bool = True) -> Any:
    """The same label whether its column was read as text, as floats or as whole numbers."""
    if isinstance(cell, str):
        cell = unicodedata.normalize("NFC", cell.strip())
        if as_number and (number := NUMBER.fullmatch(cell.replace("−", "-"))):
            cell = float(number[0]) if number[1] else int(number[0])
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def read_numbers(frame: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats, with NaN for a blank."""
    if frame[name].dtype.kind in "iuf":
        return frame[name].to_numpy(float, na_value=np.nan)
    return _convert(frame, name, _number, "a number, such as -1250.5, 1/3 or 80%")


def read_done(frame: pd.DataFrame) -> np.ndarray:
    """The column `done` as bools. A blank is False."""
    if "done" not in frame:
        return np.zeros(len(frame), dtype=bool)
    return _convert(frame, "done", _truth, "True or False") == 1


def row_error(frame: pd.DataFrame, row: Any, fault: str) -> BadInputError:
    """An error that gives the row's number, and its cells to find it by."""
    cells = frame.iloc[[row]][list(NEEDED[:3])].astype(object).fillna("").iloc[0]
    known = [f"{name} {show(clean_label(cell))}" for name, cell in cells.items() if str(cell)]
    return BadInputError(f"In {', '.join([_place(row), *known, fault])}")


def _place(row: int) -> str:
    """pandas and csv both skip empty lines, so the line in the file cannot be known for sure."""
    return f"row {row} (from 0; line {row + 2} of a file with one header row and no empty lines)"


def _as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, str | os.PathLike) or hasattr(rows, "read"):
        raise BadInputError("Read the file first: dp.MDP.from_rows(pandas.read_csv(path)).")
    try:
        return pd.DataFrame(rows, dtype=object)
    except (TypeError, ValueError, AttributeError) as error:
        raise BadInputError(f"The rows must be a DataFrame, or a dict a row: {error}") from None


def _header(name: Any) -> str:
    letters = re.sub(r"[\W_]", "", str(name).casefold())
    return HEADERS.get(letters, letters)


def _check_no_done(frame: pd.DataFrame) -> None:
    """Refuse to ignore a column that may well be `done` under another name."""
    for name, cells in frame.items():
        if (header := _header(name)) not in NEEDED:
            truths = cells.dropna().head(100).astype(str).str.strip().str.casefold().isin(TRUTHS)
            if truths.any() or sorted(header) == sorted("done") or ENDING.search(header):
                raise BadInputError(
                    f"The rows have no column 'done', but they have {name!r}. "
                    "If it marks the end of an episode, rename it done. If not, drop it."
                )


def _missing(name: str, headers: list[str], frame: pd.DataFrame) -> BadInputError:
    advice = "Rename a column with rows.rename(columns={...})."
    if name == "reward" and "cost" in headers:
        advice = "A cost is a negative reward: rows.assign(reward=-rows['cost'])."
    elif name == "state" and not {"action", "prob"} & set(headers):
        advice = (
            "For another separator, or lines above the header, give read_csv sep= or skiprows=."
        )
    return BadInputError(
        f"The rows have no column {name!r}. They need {', '.join(NEEDED)} and maybe done, "
        f"and they have {list(frame.columns[:12])}. {advice}"
    )


def _distinct(frame: pd.DataFrame, name: str) -> tuple[np.ndarray, list[Any]]:
    """Each cell's place among the column's distinct cells, and those. Only they need cleaning."""
    try:
        which, cells = pd.factorize(frame[name])
    except TypeError:
        row = list(map(is_label, frame[name])).index(False)
        raise row_error(frame, row, f"{name} cannot be read. {NOT_A_LABEL}") from None
    return which, cells.tolist()


def _convert(frame: pd.DataFrame, name: str, read: Callable[[str], Any], wanted: str) -> np.ndarray:
    which, cells = _distinct(frame, name)
    numbers = np.full(len(cells) + 1, np.nan)
    for i, cell in enumerate(cells):
        try:
            if text := str(cell).strip():
                numbers[i] = read(text)
        except (ValueError, ArithmeticError):
            advice = " For commas in numbers, give read_csv decimal= or thousands=." * ("," in text)
            fault = f"{name} is {show(cell)}. It must be {wanted}.{advice}"
            raise row_error(frame, np.argmax(which == i), fault) from None
    return numbers[which]


def _number(text: str) -> float:
    text = text.replace("−", "-")
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return float(Fraction(text) if "/" in text else text)


def _truth(text: str) -> float:
    if (truth := float(TRUTHS.get(text.casefold(), text))) not in (0, 1):
        raise ValueError(text)
    return truth
