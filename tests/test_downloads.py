"""What leaves as a file for a spreadsheet."""

import csv
import io

import pandas as pd
import pytest

from themeatlas.figures.sheets import csv_bytes


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("kind", ["str", "object", "category"])
@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@bob hi", "\t=1", " =1", "＝1"])
def test_a_formula_becomes_text(cell, kind):
    frame = pd.DataFrame({cell: [cell]}, dtype=kind)
    assert rows_of(csv_bytes(frame)) == [[f"'{cell}"], [f"'{cell}"]]


def test_other_cells_are_left_alone():
    frame = pd.DataFrame({"text": ["液状化, a=b", None], "lon": ["-74.5", ""], "n": [-1, 2]})
    assert rows_of(csv_bytes(frame))[1:] == [["液状化, a=b", "-74.5", "-1"], ["", "", "2"]]
    assert rows_of(csv_bytes(frame[:0])) == [["text", "lon", "n"]]
