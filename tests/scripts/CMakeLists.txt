whittle_scenario(test_build_lists.py)
whittle_scenario(test_layers.py)
whittle_scenario(test_shared_core.py)
whittle_scenario(test_type_names.py)
