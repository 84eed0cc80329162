whittle_runtime_library(runtime
  SOURCES
    ../flow/flow_solver.cpp
    arena/arena_file.cpp
    arena/counter_table.cpp
    arena/file_paths.cpp
    arena/function_query.cpp
    arena/log_writer.cpp
    arena/place_table.cpp
    arena/shared_lock.cpp
    arena/store_query.cpp
    cache/cache_memory.cpp
    cache/code_cache.cpp
    cache/code_guards.cpp
    cache/forgetting_code.cpp
    cache/fragment_map.cpp
    cache/glue.S
    cache/heat.cpp
    cache/late_counters.cpp
    cache/named_code.cpp
    cache/placed_piece.cpp
    cache/promotion.cpp
    cache/taking_pieces.cpp
    cache/undoable_links.cpp
    cache/waiting_entries.cpp
    counting/banks.cpp
    counting/call_event.S
    counting/call_events.cpp
    counting/first_level_access.cpp
    counting/first_level_miss.S
    counting/harness_state.cpp
    counting/heap_state.cpp
    counting/meter.cpp
    counting/promotion_pace.cpp
    counting/region_state.cpp
    counting/simulation.cpp
    dispatch.cpp
    files/descriptor_table.cpp
    lifecycle/clone.cpp
    lifecycle/exec.cpp
    lifecycle/executable.cpp
    lifecycle/exit.cpp
    lifecycle/first_stack.cpp
    lifecycle/loader.cpp
    lifecycle/scatter.cpp
    lifecycle/start.cpp
    lifecycle/vdso.cpp
    memory/address_space.cpp
    memory/fixed_ranges.cpp
    memory/gap_tree.cpp
    memory/images.cpp
    memory/memory.cpp
    memory/running_file.cpp
    metering/bank_choice.cpp
    metering/clearing.cpp
    metering/early_exits.cpp
    metering/function_regions.cpp
    metering/goroutines.cpp
    metering/harness_hooks.cpp
    metering/heap_calls.cpp
    metering/phases.cpp
    metering/promoting.cpp
    metering/regions.cpp
    metering/requests.cpp
    metering/running_total.cpp
    metering/string_extent.cpp
    metering/valgrind_rules.cpp
    metering/varying_inputs.cpp
    metering/watched_calls.cpp
    schedule/file_times.cpp
    schedule/randomness.cpp
    schedule/timers.cpp
    schedule/unrepeatable.cpp
    schedule/virtual_clock.cpp
    schedule/virtual_ids.cpp
    services.cpp
    signals/delivery.cpp
    signals/frames.cpp
    signals/handler.cpp
    signals/handler_entry.S
    signals/host_signals.cpp
    signals/vector_state.cpp
    syscalls/channels.cpp
    syscalls/clock_calls.cpp
    syscalls/copied_files.cpp
    syscalls/descriptor_calls.cpp
    syscalls/descriptor_timeouts.cpp
    syscalls/directory_calls.cpp
    syscalls/file_calls.cpp
    syscalls/filter_calls.cpp
    syscalls/filter_machine.cpp
    syscalls/footprints.cpp
    syscalls/id_calls.cpp
    syscalls/limit_calls.cpp
    syscalls/machine_calls.cpp
    syscalls/machine_figures.cpp
    syscalls/memory_calls.cpp
    syscalls/message_calls.cpp
    syscalls/namespace_calls.cpp
    syscalls/option_calls.cpp
    syscalls/paths.cpp
    syscalls/perf_maps.cpp
    syscalls/proc_files.cpp
    syscalls/process_calls.cpp
    syscalls/range_calls.cpp
    syscalls/reading_calls.cpp
    syscalls/ring_timeouts.cpp
    syscalls/robust_locks.cpp
    syscalls/signal_calls.cpp
    syscalls/stream_calls.cpp
    syscalls/system_call.cpp
    syscalls/table.cpp
    syscalls/timer_calls.cpp
    syscalls/turn_fifos.cpp
    syscalls/turn_futexes.cpp
    syscalls/turn_polls.cpp
    syscalls/turn_signals.cpp
    syscalls/turn_sockets.cpp
    syscalls/turn_timers.cpp
    syscalls/turn_transfers.cpp
    syscalls/turn_waits.cpp
    syscalls/waits.cpp
    system/cpu_model.cpp
    system/elf_image.cpp
    system/kernel.cpp
    system/lock.cpp
    system/refusal.cpp
    system/routines.S
    tasks/guarding.cpp
    tasks/robust_list.cpp
    tasks/space.cpp
    tasks/stopping.cpp
    tasks/task_list.cpp
    tasks/thread.cpp
    turns/due_timers.cpp
    turns/fence.cpp
    turns/futex_words.cpp
    turns/locked_turns.cpp
    turns/seats.cpp
    turns/standstill.cpp
    turns/turns.cpp
    turns/watchdog.cpp
  USES whittle_translate whittle_models whittle_turns whittle_harnesses)
# The second tier solves the flow too, and needs a copy that is compiled for the runtime.
set_source_files_properties(../flow/flow_solver.cpp PROPERTIES COMPILE_OPTIONS -fwrapv)
set_source_files_properties(counting/first_level_access.cpp PROPERTIES COMPILE_OPTIONS "-O2;-mno-sse;-mno-mmx;-fno-lto")

# The executable adds what takes the place of libc, which the unit tests do not want.
add_executable(whittle-runtime entry.S main.cpp system/heap.cpp system/invariant.cpp system/string_functions.cpp)
whittle_compile_for_runtime(whittle-runtime)
set_source_files_properties(system/string_functions.cpp PROPERTIES COMPILE_OPTIONS "-fno-builtin;-fno-lto")
target_link_libraries(whittle-runtime PRIVATE whittle_runtime)
# It is static and position-independent. With no C library to link, a call to one fails here.
target_link_options(whittle-runtime PRIVATE
  -nostartfiles -nolibc -static-libstdc++ -static-libgcc
  -Wl,--no-dynamic-linker,-z,text,-z,norelro,-z,noseparate-code,--gc-sections)

# A static Zydis is linked as any other archive. A shared one is put inside the executable.
get_target_property(zydis_kind ${ZYDIS_LIBRARY} TYPE)
if(zydis_kind STREQUAL SHARED_LIBRARY)
  get_target_property(zydis_file ${ZYDIS_LIBRARY} LOCATION)
  target_sources(whittle-runtime PRIVATE system/embedded_zydis.cpp system/zydis_file.S)
  set_source_files_properties(system/zydis_file.S PROPERTIES
    COMPILE_DEFINITIONS WHITTLE_ZYDIS_FILE="${zydis_file}" OBJECT_DEPENDS ${zydis_file})
  target_include_directories(whittle-runtime SYSTEM PRIVATE
    $<TARGET_PROPERTY:${ZYDIS_LIBRARY},INTERFACE_INCLUDE_DIRECTORIES>)
  set_target_properties(whittle-runtime PROPERTIES EMBEDS_ZYDIS ON)
endif()
set_target_properties(whittle-runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(TARGET whittle-runtime POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -Druntime=$<TARGET_FILE:whittle-runtime> -Dnm=${CMAKE_NM} -Dobjdump=${CMAKE_OBJDUMP}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_executable.cmake
  COMMAND whittle-runtime --check)
add_dependencies(product whittle-runtime)
