import pandas as pd
import pytest

from vidcodex import InputError
from vidcodex.data.table import read_clip_table, read_table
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
        (CLEAN.replace("label", "kind"), "utf-8", "no 'label'.*video, kind, explanation"),
        ("video,label,text,caption\na,b,c,d", "utf-8", "could be the explanation: text, caption"),
        ("path,url,label\na,b,c", "utf-8", "could be the video: path, url"),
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


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("text", ["è", "ñ", "£", "é€€€é€", "They don’t pay £5 for crème."])
def test_accents_survive_each_encoding_that_excel_saves(tmp_path, encoding, text):
    table = read(tmp_path, f"video,label,explanation\r\na,b,{text}\r\n", encoding)
    assert table["explanation"].tolist() == [text]


@pytest.mark.parametrize("text", ["→", "Éввв±É", "文?ж"])
def test_odd_utf8_is_never_taken_for_windows_text(tmp_path, text):
    table = read(tmp_path, "video,label,explanation\n" + f"a,b,{text}\n" * 200)
    assert set(table["explanation"]) == {text}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [*((text, "utf-8") for text in ("don’t", "café", "“so”", "да", "文字")), ("a", "utf-8-sig")],
)
def test_a_windows_row_added_to_utf8_is_refused(tmp_path, text, encoding):
    first = f"video,label,explanation\na,b,{text}\n".encode(encoding)
    (tmp_path / "t.csv").write_bytes(first + "c,d,café\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"mixes UTF-8 with Windows-1252|in another encoding"):
        read_table(tmp_path / "t.csv", Columns())


def test_usual_other_names_are_taken_and_told(tmp_path):
    (tmp_path / "t.csv").write_text("Week 3\nFile Name,class,caption\na,b,c")
    data = read_table(tmp_path / "t.csv", Columns())
    assert data.rows[["video", "label", "explanation"]].to_numpy().tolist() == [["a", "b", "c"]]
    assert "'File Name' is the video, 'class' is the label" in str(data.remarks[0])


@pytest.mark.parametrize(
    ("header", "columns", "expected"),
    [
        ("video,label,text,explanation", Columns(), ["b", "d"]),
        ("video,class,text,other", Columns(label="text"), ["c", ""]),
        ("video,label,text,", Columns(explanation=""), ["b", ""]),
    ],
)
def test_another_name_gives_way_to_what_the_user_named(tmp_path, header, columns, expected):
    table = read(tmp_path, f"{header}\na,b,c,d", columns=columns)
    assert table[["label", "explanation"]].to_numpy().tolist() == [expected]


def test_sentences_in_an_unread_column_are_mentioned(tmp_path):
    (tmp_path / "t.csv").write_text("video,label,who,seen\na,b,Ann Lee,the ball is low\nc,d,Bo,")
    (note,) = read_table(tmp_path / "t.csv", Columns()).notes
    assert "are not read: seen." in note.text


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (["It is low", "", "It's away!"], "It is low. It's away!"),
        ('["It is low.", "caf\\u00e9"]', "It is low. café."),
        ("""['It is low', "It's away"]""", "It is low. It's away."),
        ("['It is low'\n 'and away']", "It is low. and away."),
        ('{"text": ["One.", "Two."]}', "One. Two."),
        ([], ""),
        ("[unclear] it is low", "[unclear] it is low"),
    ],
)
def test_a_list_of_sentences_is_one_explanation(cell, expected):
    frame = pd.DataFrame({"video": "a", "label": [["b"]], "explanation": [cell]})
    rows = read_table(frame, Columns()).rows
    assert rows[["label", "explanation"]].to_numpy().tolist() == [["b", expected]]


@pytest.mark.parametrize("cell", [["a", "b"], "['a', 'b']", '{"choices": ["a", "b"]}'])
def test_several_labels_for_one_clip_are_refused(cell):
    with pytest.raises(InputError, match=r"Row 2 .* labels a, b\. A clip can have only one"):
        read_table(pd.DataFrame({"video": "a", "label": [cell]}), Columns())


def test_clips_to_score_may_have_any_labels():
    frame = pd.DataFrame({"path": ["a"], "label": "['x', 'y']", "text": "", "caption": ""})
    assert read_clip_table(frame, Columns()).rows["video"].tolist() == ["a"]


def test_a_cell_with_a_line_break_may_come_first(tmp_path):
    table = read(tmp_path, 'explanation,video,label\n"low\naway",a.mp4,ball\n')
    assert table["explanation"].tolist() == ["low\naway"]
