from kbidir.preparation import fingerprint


def test_paths_and_test_sets_do_not_count(bench, pairs):
    in_two_files = {"train": [bench.write(pairs[:50]), bench.write(pairs[50:])], "test": "other"}
    assert fingerprint(bench.config(pairs)) == fingerprint(bench.config([], data=in_two_files))


def test_any_change_to_the_text_counts(bench):
    one, two = ("a", "bc"), ("d", "e")
    configs = [
        bench.config([one, two]),
        bench.config([two, one]),
        bench.config([("ab", "c"), two]),
        bench.config([one], [two]),
        bench.config([one], [one]),
    ]
    assert len(set(map(fingerprint, configs))) == len(configs)
