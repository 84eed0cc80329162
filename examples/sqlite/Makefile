# The rules behind build.sh, which first puts SQLite's source in OUT where it can be had.
OUT := ../../build/sqlite
# As SQLite measures itself.
SQLITE_FLAGS := -Os -g
CFLAGS := -O2 -g -Wall -Wextra -I../../include
LDLIBS := -lm -lpthread -ldl

sources := $(wildcard src/*.c)
workload_inputs := $(sources) $(wildcard src/*.h) ../../include/whittle.h
sqlite_object := $(if $(wildcard $(OUT)/sqlite3.c),$(OUT)/sqlite3.o)

.DELETE_ON_ERROR:

$(OUT)/workload: $(workload_inputs) $(sqlite_object)
	$(CC) $(CFLAGS) -I$(OUT) -o $@ $(sources) $(or $(sqlite_object),-l:libsqlite3.a) $(LDLIBS)

$(OUT)/workload-dynamic: $(workload_inputs)
	$(CC) $(CFLAGS) -o $@ $(sources) -lsqlite3

$(OUT)/speedtest1: $(OUT)/speedtest1.c $(OUT)/sqlite3.o
	$(CC) -O2 -g -o $@ $^ $(LDLIBS)

$(OUT)/sqlite3.o: $(OUT)/sqlite3.c
	@echo "Compiling SQLite with $(SQLITE_FLAGS), which takes about half a minute." >&2
	cd $(OUT) && $(if $(shell command -v ccache),ccache) $(CC) $(SQLITE_FLAGS) -c sqlite3.c
