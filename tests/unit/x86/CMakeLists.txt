if(WHITTLE_ENGINE)
  whittle_unit_test(decoder assembler_test.cpp decoder_test.cpp)
endif()
