from clintag.corpus.cache import BatchCache, Cache


def test_a_cache_answers_each_key_once_until_it_is_full():
    asked = []

    def negated(keys):
        asked.extend(keys)
        return [-key for key in keys]

    cache = BatchCache(100)
    assert (cache.many([1], negated), cache.many([1, 2, 1], negated)) == ({1: -1}, {1: -1, 2: -2})
    assert cache.many(range(150), negated) == {key: -key for key in range(150)}
    assert sorted(asked) == list(range(150))
    assert (cache.many([200], negated), len(cache)) == ({200: -200}, 1)


def test_a_cache_of_single_results_starts_afresh_too():
    cache = Cache(str, size=2)
    assert ([cache[key] for key in range(4)], cache) == (["0", "1", "2", "3"], {3: "3"})
