from vidcodex.utils import logs


def test_a_long_log_is_rotated_even_under_a_writer_that_keeps_it_open(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 3)
    with logs.open_log(path := tmp_path / "log") as schedule:
        for night in range(6):
            schedule.write(f"night {night}".encode())
            logs.open_log(path).close()
        schedule.write(b"now")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "log": "now",
        "log.1": "night 5",
        "log.2": "night 4",
        "log.3": "night 3",
    }
