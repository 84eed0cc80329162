whittle_unit_test(x86 decoder_test.cpp)
