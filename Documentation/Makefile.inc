# SPDX-License-Identifier: GPL-2.0-only
# Each Documentation/perf-bpf*.adoc is a manual page; the other pages are installed as text.

ASCIIDOCTOR ?= asciidoctor

MAN_SRCS  := $(wildcard Documentation/perf-bpf*.adoc)
MAN_PAGES := $(MAN_SRCS:Documentation/%.adoc=$(O)/man/%.1)
DOC_TEXTS := $(wildcard README) $(filter-out $(MAN_SRCS),$(wildcard Documentation/*.adoc))

.PHONY: man install-doc
man: $(MAN_PAGES)

$(O)/man/%.1: Documentation/%.adoc
	$(call say,MAN,$<)
	@command -v $(ASCIIDOCTOR) >/dev/null || \
		{ echo "$(ASCIIDOCTOR) is missing: install asciidoctor, or run 'make deps'" >&2; exit 1; }
	$(Q)$(ASCIIDOCTOR) -b manpage -d manpage --failure-level WARN -a reproducible \
		-a mansource="perf-bpf $(VERSION)" -a manmanual="perf-bpf Manual" -o $@ $<

install: install-doc
install-doc: man
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/man/man1" $(MAN_PAGES)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/doc/perf-bpf" $(DOC_TEXTS)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(prefix)/share/doc/perf-bpf/examples" examples/*.c
