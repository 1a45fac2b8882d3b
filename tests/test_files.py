import pytest

from maskwatch.files import printable, replacing, spreadsheet_text


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_text("old")
    with pytest.raises(RuntimeError), replacing(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("model.onnx", "old")]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "\rx"])
def test_a_formula_becomes_text(text):
    assert spreadsheet_text(text) == f"'{text}"


def test_ordinary_text_is_untouched():
    assert spreadsheet_text("a=b.jpg") == "a=b.jpg"
    assert printable("口罩\u3000é.jpg") == "口罩\u3000é.jpg"
    assert printable("a\n\x1b[2J") == "a\\n\\x1b[2J"
