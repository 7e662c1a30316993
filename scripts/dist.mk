# make dist: the archive for PGXN, of the commit that is checked out.

DISTVERSION = $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' $(top)META.json)
DISTNAME = $(EXTENSION)-$(DISTVERSION)

.PHONY: dist
dist:
	git -C $(top) archive --prefix=$(DISTNAME)/ -o $(CURDIR)/$(DISTNAME).zip HEAD
