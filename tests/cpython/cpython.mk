# Optional, and slow: CPython's own tests, natively and under whittle. MODULES="signal os" runs only those.
.PHONY: test-cpython
test-cpython: all
	@scripts/packages.sh cpython
	/usr/bin/python3 -B tests/cpython/compare.py $(MODULES)
