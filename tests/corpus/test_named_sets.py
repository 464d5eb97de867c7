import hashlib
import re
from pathlib import Path

import pytest
from sacrebleu.dataset import FakeSGMLDataset

from kbidir.corpus import named_sets
from kbidir.errors import KbidirError


@pytest.fixture(autouse=True)
def archive(site, tarball, monkeypatch):
    """Replaces sacrebleu's catalogue with one test set on the loopback server."""
    sides = {"dev/a.en.sgm": '<seg id="1">Yes</seg>\n', "dev/a.de.sgm": '<seg id="1">Süß</seg>\n'}
    content = tarball(sides)
    dataset = FakeSGMLDataset(
        "toy/dev",
        data=[f"{site.url}/dev.tgz"],
        md5=[hashlib.md5(content).hexdigest()],
        langpairs={"en-de": list(sides)},
    )
    monkeypatch.setattr(named_sets, "DATASETS", {"toy/dev": dataset})
    return content


def test_a_test_set_is_downloaded_once_and_read_in_either_direction(read, site, archive):
    site.files["/dev.tgz"] = archive
    assert read("sacrebleu:toy/dev", source="EN-us", encoding="gbk") == [("Yes", "Süß")]
    assert read("sacrebleu:toy/dev", source="de", target="en") == [("Süß", "Yes")]
    assert site.requests == ["/dev.tgz"]
    assert not list(site.cache.rglob("*.sgm"))


def test_an_archive_put_where_the_error_says_is_checked_and_used(read, archive):
    with pytest.raises(KbidirError, match="Cannot download") as caught:
        read("sacrebleu:toy/dev")
    place = Path(re.search("save it as (.*)", str(caught.value))[1])
    place.write_bytes(archive + b"altered")
    with pytest.raises(KbidirError, match="checksum"):
        read("sacrebleu:toy/dev")
    place.write_bytes(archive)
    assert read("sacrebleu:toy/dev") == [("Yes", "Süß")]


def test_an_unknown_name_or_pair_says_what_there_is(read):
    with pytest.raises(KbidirError, match="Did you mean 'toy/dev'"):
        read("sacrebleu:toy-dev")
    with pytest.raises(KbidirError, match="has no en-fr; it has en-de"):
        read("sacrebleu:toy/dev", target="fr")
