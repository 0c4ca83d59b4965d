# The libFuzzer targets, as a project of their own that builds the whole program instrumented.
# tests/fuzz/run configures it with Clang and runs them.
cmake_minimum_required(VERSION 3.22)
project(bandsaw_fuzzers LANGUAGES C)

set(BUILD_TESTING OFF CACHE BOOL "")
set(BANDSAW_SANITIZE ON CACHE BOOL "")
add_subdirectory(../.. bandsaw EXCLUDE_FROM_ALL)
target_compile_options(core PUBLIC -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp
  -Wno-missing-field-initializers)

file(GLOB command_sources CONFIGURE_DEPENDS ../../src/cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(commands OBJECT ${command_sources})
target_link_libraries(commands PRIVATE core)

add_executable(profile_fuzzer profile_fuzzer.c)
target_link_libraries(profile_fuzzer PRIVATE commands core -fsanitize=fuzzer)

add_executable(stream_fuzzer stream_fuzzer.c)
target_link_libraries(stream_fuzzer PRIVATE core -fsanitize=fuzzer)

add_executable(stream_recorder stream_recorder.c ../../src/cli/main.c)
target_link_libraries(stream_recorder PRIVATE commands core -Wl,--wrap=engine_feed)
