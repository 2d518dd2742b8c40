import pytest

from benchmarks.checks.method import check_file
from benchmarks.cli.new import write_template
from benchmarks.config.registry import from_file
from benchmarks.errors import InputError


def test_the_template_is_short_and_passes_the_check(tmp_path):
    write_template(file := tmp_path / "new folder" / "my_idea.py")
    assert len(file.read_text(encoding="utf-8").splitlines()) <= 30
    assert check_file(file)


@pytest.mark.parametrize(
    ("stem", "name"),
    [("my_idea", "my-idea"), ("2nd {try}", "2nd-try"), ("Größe", "größe"), ("class", "class")],
)
def test_the_method_is_named_after_its_file(tmp_path, stem, name):
    write_template(file := tmp_path / f"{stem}.py")
    assert [method.name for method in from_file(file)] == [name]


def test_nothing_is_overwritten(tmp_path):
    (file := tmp_path / "mine.py").write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        write_template(file)
    assert file.read_text() == "precious"


@pytest.mark.parametrize(
    ("name", "message"),
    [("mine", "such as my_method.py"), ("_.py", "such as"), ("group_dro.py", "already named")],
)
def test_a_name_that_would_not_work_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_template(tmp_path / name)
    assert not list(tmp_path.iterdir())
