.PHONY: demo sqlite-workload

demo:
	@scripts/packages.sh build demo
	@$(MAKE) --no-print-directory -j2 all sqlite-workload
	build/whittle run --hermetic -- build/sqlite/workload

sqlite-workload:
	@examples/sqlite/build.sh
