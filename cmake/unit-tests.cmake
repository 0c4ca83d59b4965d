# One cmocka executable for each tests/unit/*_test.c. The target unit_tests builds them all.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_support_sources CONFIGURE_DEPENDS tests/unit/support/*.c)
add_library(unit_support STATIC ${unit_support_sources})
target_compile_definitions(unit_support PRIVATE TEST_PROGRAMS="${PROJECT_SOURCE_DIR}/tests/programs")
target_link_libraries(unit_support PRIVATE core PkgConfig::CMOCKA)

add_custom_target(unit_tests)
file(GLOB unit_test_sources CONFIGURE_DEPENDS tests/unit/*_test.c)
foreach(source ${unit_test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core unit_support PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(unit_tests ${name})
endforeach()
