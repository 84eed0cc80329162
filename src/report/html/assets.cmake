# Bundles each page's modules and styles from web/, and compiles them into whittle_report as its `Assets`.
find_program(ESBUILD esbuild REQUIRED)
set(web ${CMAKE_CURRENT_LIST_DIR}/web)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/*.js ${web}/*.css)

foreach(page profile diff history)
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/html/${page})
  add_custom_command(
    OUTPUT ${bundle}/assets.cpp
    BYPRODUCTS ${bundle}/main.js ${bundle}/main.css
    COMMAND ${ESBUILD} --bundle --minify --target=es2020 --log-level=warning --outdir=${bundle}
            ${web}/${page}/main.js ${web}/${page}/main.css
    COMMAND ${CMAKE_COMMAND} -Dpage=${page} -Dbundle=${bundle} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${web_sources} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    COMMENT "Bundling the ${page} page"
    VERBATIM)
  target_sources(whittle_report PRIVATE ${bundle}/assets.cpp)
endforeach()
target_link_libraries(whittle_report PUBLIC whittle_formats absl::strings ZLIB::ZLIB)
