.PHONY: test-counts

# Shows that a change to the engine moves no count. AGAINST is a revision or a build folder.
test-counts: all
	@scripts/packages.sh counts
	@$(PYTHON) -B tests/counts/compare.py "$(or $(AGAINST),$(error say what to compare with, such as AGAINST=main))"
