// SPDX-License-Identifier: GPL-2.0-only
/* Refuses BPF files. The linker takes this only while there is no util/bpf-loader.c. */
#include "bpf-loader.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct bpf_loader *bpf_loader__new(const struct bpf_loader_opts *opts)
{
	return NULL;
}
void bpf_loader__delete(struct bpf_loader *loader, bool wait)
{
}
struct error *bpf_loader__open(struct bpf_loader *loader, const struct event_spec *spec)
{
	return error__new(ENOSYS, "this build cannot load '%s'", spec->name);
}
struct error *bpf_loader__resolve(struct bpf_loader *loader, const struct sampling *defaults)
{
	return NULL;
}
void bpf_loader__describe(const struct bpf_loader *loader, struct strbuf *out)
{
}
struct error *bpf_loader__load(struct bpf_loader *loader, const struct target *target)
{
	return NULL;
}
struct error *bpf_loader__add_events(struct bpf_loader *loader, const struct event_spec *spec,
				     struct evsel_list *evsels)
{
	return NULL;
}
bool bpf_loader__needs_default_event(const struct bpf_loader *loader,
				     const struct evsel_list *evsels)
{
	return false;
}
struct error *bpf_loader__bind(struct bpf_loader *loader, struct evlist *evlist)
{
	return NULL;
}
struct error *bpf_loader__attach(struct bpf_loader *loader)
{
	return NULL;
}
void bpf_loader__set_gate(struct bpf_loader *loader, enum gate gate)
{
}
int bpf_loader__poll_fd(const struct bpf_loader *loader)
{
	return -1;
}
void bpf_loader__drain(struct bpf_loader *loader, bpf_loader_sample_fn *fn, void *arg)
{
}
bool bpf_loader__balance(struct bpf_loader *loader, const struct evsel *evsel, u64 kept,
			 struct books *books)
{
	return false;
}
