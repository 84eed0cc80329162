whittle_scenario(test_build_lists.py)
whittle_scenario(test_layers.py)
whittle_scenario(test_shared_core.py)
whittle_scenario(test_write_commit.py)
