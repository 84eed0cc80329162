.PHONY: fuzz

# ONLY="profile names" chooses targets, and SECONDS=60 gives each less than its ten minutes.
fuzz:
	@scripts/packages.sh build test fuzz
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	@cmake --build --preset fuzz
	@$(PYTHON) -B tests/fuzz/run.py build/fuzz $(SECONDS:%=--seconds=%) $(ONLY)
