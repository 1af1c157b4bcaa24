import pytest

from vidcodex.utils.files import atomic_write


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    def fail_half_way(path):
        with atomic_write(path) as draft:
            draft.write_text("half")
            raise OSError("disk full")

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        fail_half_way(tmp_path / "a.txt")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]
