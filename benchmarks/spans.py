"""Do spans and glossary terms come through, and in the right place?

python -m benchmarks.spans RUN CORPUS, for a run whose target language has spaces.
"""

import random
import re
import sys
from collections import Counter

import kbidir
from kbidir.corpus import Pair, read_pairs
from kbidir.metrics import bleu
from kbidir.preparation.lexicon import Lexicon, Link

SENTENCES, TERMS, NEAR = 500, 200, 2
LEXICON_PAIRS, COMMON = 5000, 30  # a word in 30 of the lexicon's pairs is no term
# {} is the word that it wraps.
SPANS = {
    "link": ["https://example.org/a?b=1", "www.example.com"],
    "address": ["ann.lee@example.org"],
    "tags": ["<b>{}</b>", '<a href="/x">{}</a>'],
    "placeholder": ["{{name}}", "%s", "%1$s", "%(n)d", "{{{{ x }}}}"],
    "digits": ["48213", "90210345"],
    "emoji": ["🍕", "👩‍👩‍👧"],
    "script": ["Москва", "Αθήνα"],
}


def is_near(text: str, translation: str, reference: str) -> bool:
    """Whether as many words stand before it, give or take NEAR."""
    before = (len(line[: line.find(text)].split()) for line in (translation, reference))
    return abs(next(before) - next(before)) <= NEAR


def with_spans(pair: Pair, links: list[Link], draw: random.Random) -> tuple[list[str], dict]:
    """The pair with one to three linked words changed alike, and each span's kind."""
    starts = {link.source[0] for link in links}
    links = [link for link in links if link.source[1] not in starts]  # spans must not touch
    chosen = draw.sample(links, min(len(links), draw.choice([1, 1, 2, 3])))
    forms = {draw.choice(SPANS[kind]): kind for kind in draw.sample(list(SPANS), len(chosen))}
    lines = [pair.source, pair.target]
    for side in range(2):
        for (start, stop), form in sorted(zip((c[side] for c in chosen), forms, strict=True))[::-1]:
            line = lines[side]
            lines[side] = line[:start] + form.format(line[start:stop]) + line[stop:]
    return lines, {span: kind for f, kind in forms.items() for span in f.format("|").split("|")}


def measure_spans(translator: kbidir.Translator, linked: list[tuple[Pair, list[Link]]]) -> None:
    draw = random.Random(1)
    cases = [with_spans(*case, draw) for case in draw.sample(linked, SENTENCES)]
    translations = translator.translate(source for (source, _), _ in cases)
    total, survived, near = Counter(), Counter(), Counter()
    for ((source, reference), spans), translation in zip(cases, translations, strict=True):
        for span, kind in spans.items():
            for key in (kind, "all"):
                total[key] += 1
                survived[key] += translation.count(span) == source.count(span)
                near[key] += is_near(span, translation, reference)
    for key, count in total.most_common():
        print(f"{key}: {count}, {survived[key] / count:.1%} survive, {near[key] / count:.1%} near")


def measure_terms(
    run: str, plain: kbidir.Translator, linked: list[tuple[Pair, list[Link]]]
) -> None:
    entries = {
        pair.source[slice(*link.source)]: pair.target[slice(*link.target)]
        for pair, links in linked
        for link in links
        # Not capitalized for beginning a sentence, and rare enough to be a term.
        if link.source[0] and link.target[0] and link.frequency < COMMON
    }
    spaced = plain.lines.spaced_source
    words = sorted(word for word in entries if word[1 + 2 * spaced :].isalpha())
    glossary = {word: entries[word] for word in random.Random(1).sample(words, TERMS)}
    sources, references = zip(*(pair[:2] for pair, _ in linked), strict=True)
    before = plain.translate(sources)
    after = kbidir.Translator.load(run, glossary=glossary).translate(sources)
    counts = Counter()
    terms = "|".join(map(re.escape, sorted(glossary, key=len, reverse=True)))
    for source, reference, old, new in zip(sources, references, before, after, strict=True):
        for word in set(re.findall(rf"\b(?:{terms})\b" if spaced else terms, source)):
            term = glossary[word]
            counts.update(asked=1, before=term in old, used=term in new)
            for key in ["all"] + ["forced"] * (term not in old) if term in reference else ():
                counts.update({key: 1, f"near {key}": is_near(term, new, reference)})
    print("terms: {asked} asked for, {before} used unasked, {used} used".format_map(counts))
    for key in ("all", "forced"):
        print(
            f"{key}: {counts[key]} in the reference, {counts[f'near {key}'] / counts[key]:.1%} near"
        )
    language = plain.config.data.target
    print(
        "BLEU", *(f"{bleu(lines, [references], language).value:.2f}" for lines in (before, after))
    )


def main(run: str, corpus: str) -> None:
    translator = kbidir.Translator.load(run)
    data = translator.config.data
    pairs = list(read_pairs([corpus], data))
    # Learned with these pairs among the rest, so that it links words that training has seldom seen.
    known = list(read_pairs(data.train, data))[-LEXICON_PAIRS:] + pairs
    links = Lexicon(translator.source, translator.target, data, known).links(pairs)
    linked = list(zip(pairs, links, strict=True))
    measure_spans(translator, [case for case in linked if case[1]])
    measure_terms(run, translator, linked)


if __name__ == "__main__":
    main(*sys.argv[1:])
