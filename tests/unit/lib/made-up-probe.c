// SPDX-License-Identifier: GPL-2.0-only
#include "made-up-probe.h"

struct probe_event *made_up_probe__new(void)
{
	struct probe_event *probe = xzalloc(sizeof(*probe));

	probe->is_user = true;
	array__push(&probe->sites);
	return probe;
}

struct fetch *made_up_probe__add_arg(struct probe_event *probe, const char *name,
				     struct value_type type, unsigned int reg)
{
	struct probe_site *site = &probe->sites.v[0];
	size_t index = probe->args.nr;

	array__add(&probe->args, { .name = xstrdup(name), .text = xstrdup(name), .type = type });
	site->fetches = xreallocarray(site->fetches, index + 1, sizeof(*site->fetches));
	site->fetches[index] = (struct fetch){ 0 };
	fetch__add(&site->fetches[index], FETCH_REG, reg);
	return &site->fetches[index];
}

struct state made_up_state(struct bpf_vm *vm)
{
	struct state state = {
		.nr_cpus = MADE_UP_NR_CPUS,
		.block_size = sizeof(struct state_block) + sizeof(struct counters),
	};

	state.size = STATE_BLOCKS_OFFSET + state.nr_cpus * state.block_size;
	state.fd = bpf_vm__add_array(vm, state.size);
	state.memory = bpf_vm__array(vm, state.fd);
	*state__gate(&state) = GATE_ON;
	return state;
}
