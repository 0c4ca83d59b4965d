# `cmake --install`, and the Debian package that the target `package` makes of the same files.
include(GNUInstallDirs)

install(TARGETS bandsaw)
install(FILES packaging/completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME bandsaw)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs/ TYPE DOC)

# The manual pages come from running the executable.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT man1/bandsaw.1.gz
    COMMAND ${PROJECT_SOURCE_DIR}/packaging/make-man-pages $<TARGET_FILE:bandsaw> man1
    DEPENDS bandsaw packaging/make-man-pages packaging/overview.roff)
  add_custom_target(man_pages ALL DEPENDS man1/bandsaw.1.gz)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 TYPE MAN)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Bandsaw maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Bandsaw shows which line wrote the bytes that each line reads, with exact
counts of accesses, calls, alignment and cache misses.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The collectors hold Valgrind's core; its package is wanted only for the client request headers.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "valgrind, xdg-utils")
if(BANDSAW_AARCH64_VALGRIND)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS qemu-user)
endif()
include(CPack)
