"""One small table, saved in each way that people save it, gives one result."""

import datetime
import gzip
import json

import openpyxl
import pandas as pd
import pytest

import vidcodex
from helpers import write_table
from vidcodex import InputError
from vidcodex.data import sheet
from vidcodex.data.table import read_table
from vidcodex.params import Columns

HEADER = ["video", "label", "explanation"]
ROWS = [[f"{n:03}", ("007", "1.0", "NA")[n % 3], 'low, "and" away; café'] for n in range(9)]
ROWS += [["010", "", "no label"]]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
EXPECTED = {
    "rows": 10,
    "clips": 9,
    "labels": {"007": 3, "1.0": 3, "NA": 3},
    "dropped": [{"row": 11, "reason": "it has no label"}],
    "splits": [
        {"video": f"{n:03}", "clip_start_s": None, "clip_end_s": None, "split": "train"}
        for n in range(9)
    ],
}


def workbook(path, rows, edit=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book)
    book.save(path)
    return path


def fields(source, *names):
    return read_table(source, Columns()).rows[list(names)].to_numpy().tolist()


SAVERS = {
    "t.csv": lambda path: FRAME.to_csv(path, index=False),
    "index.CSV": lambda path: FRAME.to_csv(
        path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "t.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "t.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "t.jsonl": lambda path: FRAME.replace({"": None}).to_json(path, orient="records", lines=True),
    "t.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "excel.csv": lambda path: FRAME.to_csv(path, index=False, encoding="cp1252"),
    "excel.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "t.parquet": lambda path: FRAME.assign(blob=b"\xff").replace({"": None}).to_parquet(path),
    "indexed.parquet": lambda path: FRAME.set_index("video").to_parquet(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_format_gives_the_same_check_and_text(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert vidcodex.check(tmp_path / name, text_only=True).to_dict() == EXPECTED
    assert fields(tmp_path / name, *HEADER) == ROWS


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_index("video"), FRAME.replace({"": pd.NA})])
def test_so_does_a_data_frame(frame):
    assert vidcodex.check(frame, text_only=True).to_dict() == EXPECTED


def test_json_numbers_stay_as_typed(tmp_path):
    (tmp_path / "t.jsonl").write_text(
        '{"video": 12345678901234567890, "label": 1.10, "explanation": NaN}\n\n'
        '{"label": true, "video": "b", "worker": {"id": 1}}'
    )
    assert fields(tmp_path / "t.jsonl", "row", *HEADER) == [
        [2, "12345678901234567890", "1.10", ""],
        [4, "b", "true", ""],
    ]


def test_ids_that_pandas_made_floats_are_integers_again():
    frame = pd.DataFrame({"video": [7, None], "label": [1.0, 2.5], "explanation": "x"})
    assert fields(frame, "video", "label") == [["7", "1.0"], ["", "2.5"]]


def test_a_workbook_reads_as_it_looks(tmp_path):
    def edit(book):
        cells = book.active
        cells["A3"].number_format, cells["B3"].number_format = "000", "0.0"
        cells["D3"].number_format, cells["D4"].number_format = "0", "h:mm"
        cells.merge_cells("B3:B4")
        cells["XFD1048576"].number_format = "0"
        book.create_sheet("Instructions", 0).append(["Fill in the video and its label."])

    rows = [["Week 3"], [*HEADER, "clip_start_s"], [7, 1, "x", 1.25, "a remark"]]
    table = workbook(tmp_path / "t.xlsx", [*rows, [8, None, "y", datetime.time(1, 30)]], edit)
    assert fields(table, "row", "video", "label", "clip_start_s") == [
        [3, "007", "1.0", "1.25"],
        [4, "8", "1.0", "1:30"],
    ]


def test_a_folder_of_weekly_batches_is_one_table(tmp_path):
    write_table(tmp_path / "week1.csv", ROWS[:5])
    FRAME[5:][HEADER[::-1]].to_excel(tmp_path / "week2.xlsx", index=False)
    write_table(tmp_path / "week3.csv", [])
    (tmp_path / "~$week2.xlsx").write_text("an editor's lock")
    found = vidcodex.check(tmp_path, text_only=True)
    dropped = [{"row": 6, "reason": "it has no label", "table": "week2.xlsx"}]
    assert found.to_dict() == EXPECTED | {"dropped": dropped}
    assert "Row 6 of week2.xlsx: it has no label" in repr(found)


def test_an_export_that_repeats_earlier_weeks_adds_only_its_new_rows(tmp_path):
    write_table(tmp_path / "week1.csv", ROWS[:5])
    write_table(tmp_path / "week2.csv", ROWS[:9])
    assert [d.row for d in vidcodex.check(tmp_path, text_only=True).dropped] == [2, 3, 4, 5, 6]


def two_sheets(path):
    workbook(path, [HEADER, *ROWS], lambda book: book.copy_worksheet(book.active))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.xlsx", two_sheets, "several sheets: Sheet, Sheet Copy"),
        ("t.xlsx", b"video,label,explanation", "is not an Excel workbook"),
        ("t.xls", b"", "Save it as .xlsx or CSV"),
        ("t.parquet", b"PAR1", "is not a Parquet file"),
        ("t.csv", "video,label,explanation\na,b,c".encode("utf-16-le"), "not UTF-8"),
        ("t.csv.gz", gzip.compress(b"video,label,explanation\n" * 99)[:30], "Cannot read"),
        ("t.jsonl", b'{"video": "a"}\n{"video": ', "Line 2 of .* is not one JSON object"),
        ("t.json", json.dumps([["a", "b"]]).encode(), "Item 1 of .* is not one JSON object"),
        ("t.json", b'[{"video": "a"},\n{"video"', "not one JSON list .*line 2"),
        ("t.jsonl", b'{"video": "a", "label": "b", "group": ["c"]}', "Row 2 .* has a list"),
        ("t.jsonl", b'{"video": "a", "label": "b", "explanation": "\\ud83d"}', "Line 1 of"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_named(tmp_path, name, content, message):
    content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        vidcodex.check(tmp_path / name, text_only=True)


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.xlsx", "t.jsonl", "t.parquet"])
def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    SAVERS[name](tmp_path / name)
    monkeypatch.setattr(sheet, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="limit of 5 rows"):
        vidcodex.check(tmp_path / name, text_only=True)
