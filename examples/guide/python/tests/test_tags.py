from tags import normalise, unique

TAGS = [f" Tag-{number % 50} " for number in range(200)]


def test_normalise(benchmark):
    assert benchmark(normalise, TAGS)[1] == "tag-1"


def test_unique(benchmark):
    assert len(benchmark(unique, TAGS)) == 50
