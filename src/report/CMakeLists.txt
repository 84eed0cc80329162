whittle_library(report USES whittle_analysis whittle_project whittle_timing)
include(html/assets.cmake)
