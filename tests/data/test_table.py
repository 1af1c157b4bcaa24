import pytest

from vidcodex import InputError
from vidcodex.data.table import read_table
from vidcodex.params import Columns

CLEAN = 'video,label,explanation\na.mp4,007,"low, and away"\nb.mp4,NA,café\n'


def read(tmp_path, text, encoding="utf-8", columns=None):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "t.csv", columns or Columns()).rows


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "video;label;explanation\na.mp4;007;low, and away\nb.mp4;NA;café\n",
        "video\tlabel\texplanation\na.mp4\t007\tlow, and away\nb.mp4\tNA\tcafé",
        CLEAN.replace('away"', 'away" '),
        '"Notes\n(optional)",video,label,explanation\n,a.mp4,007,"low, and away"\n,b.mp4,NA,café',
        "Batch 3, week 2\n\n" + CLEAN + ",,\n",
        'Note, Video ,LABEL,Explanation\nx, a.mp4 , 007, "low, and away"\n\n,b.mp4,NA,café\n',
    ],
)
def test_ordinary_savings_read_the_same(tmp_path, text):
    assert read(tmp_path, text)[["video", "label", "explanation"]].to_numpy().tolist() == [
        ["a.mp4", "007", "low, and away"],
        ["b.mp4", "NA", "café"],
    ]


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    text = 'Title\nvideo,label,explanation\na,x,"two\nlines, with commas, too"\n\nb,y,z\n'
    assert read(tmp_path, text)["row"].tolist() == [3, 5]


def test_an_optional_column_is_found_however_it_is_spaced(tmp_path):
    table = read(tmp_path, "video,label,explanation,Clip Start (s)\na,b,c,1.5")
    assert table["clip_start_s"].tolist() == ["1.5"]


def test_columns_may_have_other_names(tmp_path):
    table = read(tmp_path, CLEAN.replace("explanation", "Why"), columns=Columns(explanation="why"))
    assert table["explanation"].tolist() == ["low, and away", "café"]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN.replace("explanation", "why"), "utf-8", "no 'explanation'.*video, label, why"),
        (CLEAN, "cp1252", "not UTF-8"),
        (CLEAN, "utf-16", "not UTF-8"),
        (CLEAN.replace('away"', "away"), "utf-8", "Row 2 .* cannot be read"),
        ('video,label,explanation\na,x,"\nb,x,y\nc,x,"\n', "utf-8", "Row 2 .* runs on"),
        ("video,label,label,explanation\na,b,c,d", "utf-8", "two columns named 'label'"),
        ("video,label,explanation\n", "utf-8", "no rows"),
        ("", "utf-8", "is empty"),
    ],
)
def test_an_unreadable_table_names_its_cause(tmp_path, text, encoding, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, encoding)


def test_a_cell_with_a_line_break_may_come_first(tmp_path):
    table = read(tmp_path, 'explanation,video,label\n"low\naway",a.mp4,ball\n')
    assert table["explanation"].tolist() == ["low\naway"]
