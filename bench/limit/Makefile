# Built by the benchmark, in a directory of its own.  It is never installed.

MODULES = limit
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
