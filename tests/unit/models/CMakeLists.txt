whittle_unit_test(models caches_test.cpp call_cache_test.cpp call_tree_test.cpp heap_model_test.cpp)
