# The collectors: static Valgrind tools with no libc, one for the machine that Bandsaw runs on and
# perhaps one for AArch64 programs under QEMU.
set(BANDSAW_VALGRIND valgrind CACHE STRING "The path of valgrind.pc, if not the system's")
set(BANDSAW_AARCH64_VALGRIND "" CACHE PATH
  "An unpacked arm64 Valgrind package, to profile AArch64 programs on another machine")

set(collector_folder ${PROJECT_BINARY_DIR}/libexec/bandsaw)
file(MAKE_DIRECTORY ${collector_folder})
file(GLOB collector_sources CONFIGURE_DEPENDS src/collector/*.c)
list(FILTER collector_sources EXCLUDE REGEX "/arch_[a-z0-9]*\\.c$")
file(GLOB collector_headers CONFIGURE_DEPENDS src/collector/*.h src/stream/*.h)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/collector/core.h)
file(STRINGS src/collector/core.h wraps REGEX "^WRAPPED\\(")
string(REGEX MATCHALL "WRAPPED\\([^,]*, [A-Za-z_0-9]*" wraps "${wraps}")
list(TRANSFORM wraps REPLACE ".*, " "-Wl,--wrap=")

# Sets sources, compile_flags and link_flags for one architecture.
macro(describe_collector arch includes libraries load_address)
  set(sources ${collector_sources} ${PROJECT_SOURCE_DIR}/src/collector/arch_${arch}.c)
  set(compile_flags -O2 -g -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie
    -U_FORTIFY_SOURCE -Wno-missing-field-initializers -I${PROJECT_SOURCE_DIR}/src
    -isystem${includes} -DBANDSAW_VERSION="${PROJECT_VERSION}" -DVGA_${arch}=1 -DVGO_linux=1
    -DVGP_${arch}_linux=1 -DVGPV_${arch}_linux_vanilla=1)
  if(${arch} STREQUAL arm64)
    list(APPEND compile_flags -mno-outline-atomics)
  endif()
  set(link_flags -static -no-pie -nodefaultlibs -nostartfiles -Wl,-u,_start -Wl,--build-id=none
    -Wl,-Ttext-segment=${load_address} ${wraps} ${libraries}/libcoregrind-${arch}-linux.a
    ${libraries}/libvex-${arch}-linux.a -lgcc ${libraries}/libgcc-sup-${arch}-linux.a)
endmacro()

pkg_check_modules(VALGRIND REQUIRED ${BANDSAW_VALGRIND})
target_compile_options(core PUBLIC -idirafter${VALGRIND_INCLUDE_DIRS}/..) # for valgrind/valgrind.h
pkg_get_variable(valgrind_arch ${BANDSAW_VALGRIND} arch)
pkg_get_variable(valgrind_load_address ${BANDSAW_VALGRIND} valt_load_address)
if(NOT valgrind_arch MATCHES "^(amd64|arm64)$")
  message(FATAL_ERROR "Bandsaw runs on x86-64 and AArch64, but Valgrind is for ${valgrind_arch}.")
endif()
describe_collector(${valgrind_arch} ${VALGRIND_INCLUDE_DIRS} ${VALGRIND_LIBRARY_DIRS}
  ${valgrind_load_address})
add_executable(collector ${sources})
target_compile_options(collector PRIVATE ${compile_flags})
target_link_libraries(collector PRIVATE ${link_flags})
set_target_properties(collector PROPERTIES OUTPUT_NAME collector-${valgrind_arch}
  RUNTIME_OUTPUT_DIRECTORY ${collector_folder})
add_dependencies(bandsaw collector)
install(TARGETS collector DESTINATION libexec/bandsaw)

if(BANDSAW_AARCH64_VALGRIND AND NOT valgrind_arch STREQUAL arm64)
  find_program(AARCH64_COMPILER aarch64-linux-gnu-gcc REQUIRED)
  describe_collector(arm64 ${BANDSAW_AARCH64_VALGRIND}/usr/include/valgrind
    ${BANDSAW_AARCH64_VALGRIND}/usr/lib/aarch64-linux-gnu/valgrind ${valgrind_load_address})
  get_directory_property(warnings COMPILE_OPTIONS)
  add_custom_command(OUTPUT ${collector_folder}/collector-arm64
    COMMAND ${AARCH64_COMPILER} ${warnings} ${compile_flags} ${sources} ${link_flags}
      -o ${collector_folder}/collector-arm64
    DEPENDS ${sources} ${collector_headers} VERBATIM)
  add_custom_target(collector_arm64 ALL DEPENDS ${collector_folder}/collector-arm64)
  add_dependencies(bandsaw collector_arm64)
  install(PROGRAMS ${collector_folder}/collector-arm64 DESTINATION libexec/bandsaw)
endif()
