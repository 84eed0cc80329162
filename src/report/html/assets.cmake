# Bundles each page's modules and styles from web/, and compiles them into whittle_report as its `Assets`.
set(web ${CMAKE_CURRENT_LIST_DIR}/web)
set(web_sources
  web/diff/aligned_file.js
  web/diff/data.js
  web/diff/flame.js
  web/diff/layout.js
  web/diff/main.css
  web/diff/main.js
  web/diff/places.js
  web/diff/side_by_side.js
  web/diff/tables.js
  web/growth/curves.js
  web/growth/data.js
  web/growth/main.css
  web/growth/main.js
  web/growth/plot.js
  web/growth/tables.js
  web/history/axes.js
  web/history/chart.js
  web/history/data.js
  web/history/main.css
  web/history/main.js
  web/history/plot.js
  web/history/tables.js
  web/profile/calls.js
  web/profile/data.js
  web/profile/details.js
  web/profile/flame.js
  web/profile/heat.js
  web/profile/line_margin.js
  web/profile/machine_code.js
  web/profile/main.css
  web/profile/main.js
  web/profile/opening.js
  web/profile/places.js
  web/profile/source.js
  web/profile/tables.js
  web/ui/address.js
  web/ui/base.css
  web/ui/chart.css
  web/ui/columns.js
  web/ui/controls.css
  web/ui/controls.js
  web/ui/counts.js
  web/ui/detail_heading.css
  web/ui/dom.js
  web/ui/events.js
  web/ui/facts.css
  web/ui/facts.js
  web/ui/flame_graph.css
  web/ui/flame_graph.js
  web/ui/flame_layout.js
  web/ui/flame_search.js
  web/ui/flame_tooltip.js
  web/ui/folds.js
  web/ui/highlight.js
  web/ui/inlining.js
  web/ui/keyboard.js
  web/ui/layout.css
  web/ui/listing.css
  web/ui/listing.js
  web/ui/names.js
  web/ui/narrow.css
  web/ui/narrow.js
  web/ui/own_code.js
  web/ui/parts.js
  web/ui/popups.css
  web/ui/shell.css
  web/ui/shell.js
  web/ui/sideways.js
  web/ui/split.js
  web/ui/stops.js
  web/ui/table.css
  web/ui/table.js
  web/ui/text.css
  web/ui/theme.css
  web/ui/theme.js
  web/ui/tooltip.js
  web/ui/view.js
  web/ui/virtual_list.js)
list(TRANSFORM web_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

foreach(page profile diff history growth)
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
