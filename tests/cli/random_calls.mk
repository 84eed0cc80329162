.PHONY: test-random-calls
MINUTES ?= 60

test-random-calls: all
	cd tests/cli && WHITTLE_MINUTES=$(MINUTES) $(PYTHON) -B test_transparency.py RandomCalls
