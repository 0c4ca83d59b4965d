cmake_minimum_required(VERSION 3.22)
project(bandsaw VERSION 0.1.0 LANGUAGES C DESCRIPTION "A memory profiler for unmodified programs")

option(BUILD_TESTING "Build the unit tests" ON)
option(BANDSAW_WERROR "Treat compiler warnings as errors" OFF)
option(BANDSAW_SANITIZE "Check all but the collector with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-psabi)
if(BANDSAW_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 libdw libelf sqlite3 json-c libzstd zlib)
find_library(IBERTY iberty REQUIRED)

# The profile's schema is written one file per analysis and embedded as one text.
file(GLOB schema_files CONFIGURE_DEPENDS src/profile/schema/*.sql)
add_custom_command(OUTPUT schema.sql
  COMMAND ${CMAKE_COMMAND} -E cat ${schema_files} > schema.sql DEPENDS ${schema_files})
set_source_files_properties(src/profile/schema.c PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/schema.sql)

# Everything but the command line and the collector, shared by the executable and the unit tests.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|collector)/")
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC src)
target_compile_definitions(core PUBLIC _GNU_SOURCE BANDSAW_VERSION="${PROJECT_VERSION}"
  PRIVATE BANDSAW_GENERATED="${PROJECT_BINARY_DIR}")
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES ${IBERTY} m)
if(BANDSAW_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(core PUBLIC ${sanitizers} -O1 -UNDEBUG)
  target_link_options(core PUBLIC ${sanitizers})
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(bandsaw ${cli_sources})
target_link_libraries(bandsaw PRIVATE core)

include(cmake/collector.cmake)
include(cmake/viewer.cmake)

include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  include(cmake/unit-tests.cmake)
endif()
