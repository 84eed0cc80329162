# The launcher translates too. It gets a copy of the translator that is not compiled for the runtime, since that one
# would be optimised again at the link of every program that has it.
get_target_property(translator_sources whittle_translate SOURCES)
list(TRANSFORM translator_sources PREPEND ../translate/)
whittle_library(store_translator
  SOURCES ${translator_sources} ../../x86/decoder.cpp ../../x86/describe.cpp
  USES whittle_x86 whittle_flow)
set_target_properties(whittle_store_translator PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

whittle_library(code_store SOURCES lessons.cpp piece_builder.cpp piece_code.cpp USES whittle_store_translator)
