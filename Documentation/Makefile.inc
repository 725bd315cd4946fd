# SPDX-License-Identifier: GPL-2.0-only
# Each perf-bpf*.adoc is a manual page. The others are installed as text, and some as both.

ASCIIDOCTOR ?= asciidoctor

MAN_SRCS  := $(wildcard Documentation/perf-bpf*.adoc)
MAN_PAGES := $(MAN_SRCS:Documentation/%.adoc=$(O)/man/%.1)
MAN7_PAGES := $(patsubst %,$(O)/man/perf-bpf-%.7,expressions programs spans)
DOC_TEXTS := $(wildcard README) $(filter-out $(MAN_SRCS),$(wildcard Documentation/*.adoc))

.PHONY: man install-doc
man: $(MAN_PAGES) $(MAN7_PAGES)

define make_page
	$(call say,MAN,$<)
	@command -v $(ASCIIDOCTOR) >/dev/null || \
		{ echo "$(ASCIIDOCTOR) is missing: install asciidoctor, or run 'make deps'" >&2; exit 1; }
	$(Q)$(ASCIIDOCTOR) -b manpage -d manpage --failure-level WARN -a reproducible \
		-a mansource="perf-bpf $(VERSION)" -a manmanual="perf-bpf Manual" -o $@ $<
endef

$(O)/man/%.1: Documentation/%.adoc
	$(make_page)

$(O)/man/perf-bpf-%.7: Documentation/%.adoc
	$(make_page)

install: install-doc
install-doc: man
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/man/man1" $(MAN_PAGES)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/man/man7" $(MAN7_PAGES)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/doc/perf-bpf" $(DOC_TEXTS)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/doc/perf-bpf/examples" examples/*.c
