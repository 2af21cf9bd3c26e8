import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from play_core.errors import BadInput
from play_core.files import read_yaml
from play_core.tables import read_table

numbers = st.floats(-1e6, 1e6, allow_nan=False)


@given(
    rows=st.lists(st.tuples(numbers, numbers), max_size=5),
    delimiter=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    decimal_comma=st.booleans(),
    title=st.sampled_from(["", "Café, second try", "# exported", '"Take 2']),
)
def test_a_table_reads_the_same_however_it_is_saved(
    tmp_path, rows, delimiter, newline, encoding, decimal_comma, title
):
    def cell(value):
        return f'"{value!r}"'.replace(".", ",") if decimal_comma else repr(value)

    lines = [title, delimiter.join([" Y", "note", "x "]), ""]
    lines += [delimiter.join([cell(y), "ok", cell(x)]) for x, y in rows]
    (path := tmp_path / "table.csv").write_bytes(newline.join(lines).encode(encoding))
    np.testing.assert_array_equal(read_table(path, ("x", "y"))[0], np.reshape(rows, (-1, 2)))


@given(
    st.binary(max_size=80)
    | st.text('xy,;"\n .1e-:[]{}&*!#', max_size=40).map(lambda text: b"x,y\n" + text.encode())
)
def test_any_bytes_give_finite_numbers_or_a_one_line_error(tmp_path, data):
    (path := tmp_path / "file").write_bytes(data)
    for read in (
        lambda: np.isfinite(read_table(path, ("x", "y"))[0]).all(),
        lambda: isinstance(read_yaml(path), dict),
    ):
        try:
            is_sound = read()
        except BadInput as error:
            is_sound = str(error).startswith(str(path)) and "\n" not in str(error)
        assert is_sound


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,z\n1,2", "no column y"),
        ("x,y\n1,2\n3,nan", "line 3: y: 'nan' is not a finite number"),
        ("x,y\n1,1e999", "line 2: y"),
        ("x,y\n#VALUE!,2", "line 2: x: '#VALUE!'"),
        ("x,y\n1", "line 2: y: is empty"),
        ("x,y\n1,5,2,5", "more values than column names"),
        ("x,y,X\n1,2,3", "x is given twice"),
    ],
)
def test_a_faulty_table_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_table(path, ("x", "y"))
