import pytest

from kbidir.errors import KbidirError
from kbidir.text.thesis.words import WordSplitter


def test_moses_normalizes_punctuation_and_tokenizes_by_language():
    splitter = WordSplitter.choose("en-GB", [])
    words = splitter.split("Mr. Lee\tisn’t “here” & now.")
    assert " ".join(words) == "Mr. Lee isn &apos;t &quot; here &quot; &amp; now ."
    assert splitter.join(words) == 'Mr. Lee isn\'t "here" & now.'


def test_raw_chinese_is_cut_by_jieba_and_joined_without_spaces():
    line = "我们喜欢New York，今天学习中文。"
    splitter = WordSplitter.choose("zh", [line])
    assert splitter.split(line)[:5] == ["我们", "喜欢", "New", "York", "，"]
    assert splitter.join(splitter.split(line)) == line


@pytest.mark.parametrize(("language", "line"), [("zh", "我们今天 学 习"), ("ja", "猫 が いる 。")])
def test_segmented_text_stays_segmented(language, line):
    splitter = WordSplitter.choose(language, [line])
    assert splitter.split(line) == line.split()
    assert splitter.join(line.split()) == line


def test_raw_japanese_is_refused_with_a_remedy():
    with pytest.raises(KbidirError, match="segment the corpus first"):
        WordSplitter.choose("ja", ["猫がいる。"])
