# Optional, and slow: SQLite's own measuring script, through the link named valgrind and under Cachegrind.
.PHONY: test-speed-check
test-speed-check: all
	@scripts/packages.sh isolation speed-check
	@$(PYTHON) -B tests/speed_check/run.py
