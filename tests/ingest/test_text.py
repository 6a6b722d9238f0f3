import pytest

from tare.base.text import decode

TEXT = "Größe;Zeit (µs)\n" + "café;1\N{NO-BREAK SPACE}234,5\n" * 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_saved_form_gives_the_same_text(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding)) == TEXT


@pytest.mark.parametrize("junk", [b"\0" * 4001, b"\x1b[1m" * 500, b"\x81\xff\x8d", b"\xc3"])
def test_junk_in_a_log_leaves_its_other_lines_whole(junk):
    lines = "Triad:   12873.4   0.019\n" * 20
    assert decode(lines.encode() + junk).startswith(lines)


def test_an_empty_file_is_empty_text():
    assert decode(b"") == ""
