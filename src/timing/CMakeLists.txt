whittle_library(timing USES whittle_base Threads::Threads)
