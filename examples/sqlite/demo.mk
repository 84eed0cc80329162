.PHONY: demo sqlite-workload

# Only the native engine can make a run hermetic.
DEMO_OPTIONS := $(if $(filter x86_64,$(shell uname -m)),--hermetic)

demo:
	@scripts/packages.sh build demo
	@$(MAKE) --no-print-directory -j2 all sqlite-workload
	build/whittle run $(DEMO_OPTIONS) -- build/sqlite/workload

sqlite-workload:
	+@examples/sqlite/build.sh
