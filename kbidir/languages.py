"""What kbidir needs to know about a language code."""

import re

CODE_PATTERN = r"[A-Za-z][\w-]*"
_ALIASES = {"zho": "zh", "chi": "zh", "cmn": "zh", "jpn": "ja"}


def base_language(code: str) -> str:
    """`zh-CN`, `ZH`, `zh_Hans` and `cmn` are all `zh`."""
    base = re.split(r"[-_]", code.strip().lower())[0]
    return _ALIASES.get(base, base)


def is_unspaced(code: str) -> bool:
    """Whether the language is Chinese or Japanese, which are written without spaces."""
    return base_language(code) in ("zh", "ja")
