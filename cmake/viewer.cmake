# Bundles the viewer's script and style sheet, which src/viewer/document.c embeds.
find_program(ESBUILD esbuild REQUIRED)
find_path(PRISM_MODULES prismjs/components/prism-core.js REQUIRED NO_CMAKE_FIND_ROOT_PATH
  PATHS /usr/share/nodejs /usr/lib/node_modules /usr/local/lib/node_modules
  DOC "The folder that holds the prismjs package")

file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS viewer/src/*.ts viewer/styles/*.css)
set(viewer_bundles ${PROJECT_BINARY_DIR}/viewer.js ${PROJECT_BINARY_DIR}/viewer.css)
set(bundle ${CMAKE_COMMAND} -E env NODE_PATH=${PRISM_MODULES}
  ${ESBUILD} --bundle --minify --log-level=warning)
add_custom_command(OUTPUT ${viewer_bundles}
  COMMAND ${bundle} --target=es2021 ${PROJECT_SOURCE_DIR}/viewer/src/main.ts --outfile=viewer.js
  COMMAND ${bundle} ${PROJECT_SOURCE_DIR}/viewer/styles/main.css --outfile=viewer.css
  DEPENDS ${viewer_sources} COMMENT "Bundling the viewer" VERBATIM)
set_source_files_properties(src/viewer/document.c PROPERTIES OBJECT_DEPENDS "${viewer_bundles}")
