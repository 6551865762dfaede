import csv

import pytest

from foundyou_cli.views.spreadsheet import write_rows


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ('Zoë, the "cat"', 'Zoë, the "cat"'),
        ("=SUM(A1)", "'=SUM(A1)"),
        (" @home", "' @home"),
        ("\t+1", "\\x09+1"),
        ("a;=1", "a;'=1"),
        ("007", "'007"),
        ("1/2", "'1/2"),
        ("Rex-2", "Rex-2"),
        ("caf\udce9", "caf\\xe9"),
        (-1.5, "-1.5"),
        (None, ""),
    ],
)
def test_text_stays_text(tmp_path, value, cell):
    write_rows(tmp_path / "a.csv", ["first", "second"], [[value, 1]])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["first", "second"], [cell, "1"]]
