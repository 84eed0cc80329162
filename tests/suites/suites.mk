# Optional, and slow: other people's test suites, natively and under whittle.
# docs/internals/development.md describes the variables.
SUITES ?= postgres sqlite cpython

.PHONY: test-suites test-cpython
test-suites: all
	@scripts/packages.sh isolation $(addprefix suite-,$(filter postgres sqlite cpython,$(SUITES)))
	@$(PYTHON) -B tests/suites/comparison_test.py --quiet
	@$(PYTHON) -B tests/suites/run.py $(SUITES) $(addprefix --module=,$(MODULES)) $(SCHEDULE:%=--schedule=%)

test-cpython:
	@$(MAKE) --no-print-directory test-suites SUITES=cpython MODULES="$(or $(MODULES),threading signal subprocess mmap ctypes os)"
