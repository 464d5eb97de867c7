import gzip

import pytest

from kbidir.errors import KbidirError


def memory(*units, encoding="utf-8"):
    body = "\n".join(
        "<tu><note>no</note>"
        + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        + "</tu>"
        for unit in units
    )
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    return f"{head}<tmx><header/><body>\n{body}\n</body></tmx>".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_languages_are_found_by_code_in_the_declared_encoding(read, write, encoding):
    units = [{"fr": "x", "DE-de": "süß", "en-US": "R&amp;D"}, {"fr": "y"}, {"en": "alone"}]
    path = write("c.tmx.gz", gzip.compress(memory(*units, encoding=encoding)))
    assert read(path) == [("R&D", "süß"), ("alone", "")]


def test_formatting_codes_go_and_words_stay(read, write):
    english = 'A <bpt i="1">{\\b </bpt>big<ept i="1">}</ept> <hi>c<!-- x -->at</hi>'
    german = "Eine<ph>&lt;br/></ph>Katze<ph/>."
    assert read(write("c.tmx", memory({"en": english, "de": german}))) == [
        ("A big cat", "Eine Katze.")
    ]


def test_two_regions_need_an_exact_code(read, write):
    path = write("c.tmx", memory({"en-US": "color", "en-GB": "colour", "de": "Farbe"}))
    assert read(path, source="en-gb") == [("colour", "Farbe")]
    with pytest.raises(KbidirError, match="line 4: en-US and en-GB each match"):
        read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (memory({"en": "a", "fr": "b"}), "its languages are: en, fr"),
        (memory({"en": "a & b", "de": "c"}), "line 4 is not well-formed"),
        (memory({"en": "a&nbsp;b", "de": "c"}), "line 4 is not well-formed"),
        (memory({"en": "a", "de": "b"})[:-9], "not well-formed"),
    ],
)
def test_an_unusable_memory_is_an_error(read, write, content, message):
    with pytest.raises(KbidirError, match=message):
        read(write("c.tmx", content))


def test_an_entity_cannot_bring_in_another_file(read, write):
    declaration = f'[<!ENTITY x SYSTEM "{write("other.txt", "private").as_uri()}">]'
    content = memory({"en": "&x;", "de": "b"}).replace(b'SYSTEM "tmx14.dtd"', declaration.encode())
    with pytest.raises(KbidirError, match="not well-formed"):
        read(write("c.tmx", content))
