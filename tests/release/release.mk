.PHONY: test-release

# Optional: holds this build to the interfaces and files of 0.1.0. ONLY="store config" runs only those parts.
test-release: all
	@scripts/packages.sh release
	@$(PYTHON) -B tests/release/run.py $(ONLY)
