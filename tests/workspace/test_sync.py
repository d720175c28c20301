from typer.testing import CliRunner

from coursepkg.cli import app
from coursepkg.teaching.lessons import lesson_paths
from coursepkg.teaching.sync import MANIFEST, Status, sync_files


def test_start_copies_every_lesson(tmp_path):
    directory = tmp_path / "mon cours é"
    result = CliRunner().invoke(app, ["start", str(directory), "--copy-only"])
    assert result.exit_code == 0
    assert lesson_paths()
    assert all((directory / path.name).read_bytes() == path.read_bytes() for path in lesson_paths())


def test_new_edition_replaces_only_what_is_untouched(tmp_path):
    sync_files({"worked": b"1", "untouched": b"1", "same": b"1"}, tmp_path)
    for name in ("worked", "same", "foreign"):
        (tmp_path / name).write_bytes(b"mine")
    edition = {"worked": b"2", "untouched": b"2", "same": b"1", "new": b"2", "foreign": b"2"}
    assert sync_files(edition, tmp_path) == {
        "worked": Status.KEPT,
        "untouched": Status.UPDATED,
        "same": Status.CURRENT,
        "new": Status.ADDED,
        "foreign": Status.FOREIGN,
    }
    assert sync_files(edition, tmp_path)["worked"] is Status.KEPT
    contents = [(tmp_path / name).read_bytes() for name in edition]
    assert contents == [b"mine", b"2", b"mine", b"2", b"mine"]


def test_damaged_manifest_loses_no_work(tmp_path):
    sync_files({"lesson": b"1"}, tmp_path)
    (tmp_path / "lesson").write_bytes(b"mine")
    (tmp_path / MANIFEST).write_text("{")
    sync_files({"lesson": b"2"}, tmp_path)
    assert (tmp_path / "lesson").read_bytes() == b"mine"


def test_file_instead_of_the_directory_is_named(tmp_path):
    (tmp_path / "file").touch()
    result = CliRunner().invoke(app, ["start", str(tmp_path / "file"), "--copy-only"])
    assert result.exit_code == 1
    assert "a file of that name exists" in result.output
