# Optional, and slow: the trial of `whittle check` on real programs.
# docs/internals/development.md describes the variables.
.PHONY: test-gate
test-gate: $(if $(WHITTLE),,all)
	@scripts/packages.sh isolation gate
	@$(PYTHON) -B tests/gate/run.py $(CHANGES:%=--changes=%) $(FIRST:%=--first=%) $(ONLY:%=--only=%) $(JOBS:%=--jobs=%) \
	  $(if $(WHITTLE),--whittle="$(WHITTLE)") $(if $(VERBOSE),--verbose)
