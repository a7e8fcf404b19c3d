"""Tables are aligned, and users' text in them stays text."""

from limbwise.analysis import tables
from limbwise.analysis.tables import Table


def make_table(*rows):
    return [Table("key", "Title", ["Name", "Score"], rows, "A note.")]


def test_text_goes_left_and_numbers_right_also_beside_wide_letters():
    text = tables.format_text(make_table(["张伟", 1234], ["007", 0.25], ["1e3", None]))
    assert text.splitlines() == ["Title", "Name  Score", "张伟  1,234", "007     0.2", "1e3       -", "A note."]


def test_markdown_escapes_markup_and_keeps_a_row_on_one_line():
    assert r"| a\|b \<i\>\*c\* |" in tables.format_markdown(make_table(["a|b\n<i>*c*", 1]))


def test_latex_escapes_what_would_not_compile():
    assert r"{[}a]\_\& 5\% \textbar{} & 1 \\" in tables.format_latex(make_table(["[a]_& 5% |", 1]))


def test_a_table_without_rows_keeps_its_header():
    for formatter in (tables.format_text, tables.format_markdown, tables.format_latex):
        assert "Score" in formatter(make_table())
