# Optional: pagepack against the other dialects' servers. It needs micromamba, to fetch them from conda-forge.
PAGEPACK_SERVERS := $(foreach version,9.5 13 14 18,build/postgresql-conda-$(version)/bin/postgres)

.PHONY: test-pagepack-dialects
test-pagepack-dialects: $(PAGEPACK_SERVERS)
	@scripts/packages.sh build demo test
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test --target pagepack_oracle pagepack_replay
	PAGEPACK_SERVERS="$(PAGEPACK_SERVERS)" $(PYTHON) -B pagepack/tests/test_postgres.py

build/postgresql-conda-%/bin/postgres:
	@command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches PostgreSQL $*." >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/build/postgresql-conda-$*" --channel conda-forge postgresql=$*
