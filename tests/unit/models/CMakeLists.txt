whittle_unit_test(models caches_test.cpp call_cache_test.cpp call_tree_test.cpp heap_model_test.cpp)
# The models are compiled for the runtime, without the type information that this check reads.
target_compile_options(models_test PRIVATE -fno-sanitize=vptr)
