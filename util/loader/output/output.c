// SPDX-License-Identifier: GPL-2.0-only
#include "loader/output/output.h"

#include <bpf/bpf.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/near.h"
#include "event/clock-converter.h"
#include "loader/image/map-term.h"
#include "loader/shared/gate.h"

#define STDOUT_MAP "__bpf_stdout__"
/* Programs that write without pause must not keep the other buffers from being read. */
#define RECORDS_PER_DRAIN 65536

struct wire {
	struct map_info map;
	const struct map_term *term; /* or NULL for every slot */
	struct evsel *evsel;
	bool has_warned;
};

struct ring_map {
	struct outputs *outputs;
	const char *name;
	struct evsel *evsel;
	int fd;
};

struct outputs {
	ARRAY(struct wire) wires;
	ARRAY(struct ring_map *) ring_maps;
	struct ring_buffer *reader; /* NULL without ring maps */

	/* During a drain. */
	output_sample_fn *fn;
	void *arg;
	size_t budget;
	struct strbuf raw;
};

void outputs__delete(struct outputs *outputs)
{
	if (!outputs)
		return;
	ring_buffer__free(outputs->reader);
	array__for_each(ring_map, &outputs->ring_maps)
		free(*ring_map);
	array__release(&outputs->ring_maps);
	array__release(&outputs->wires);
	strbuf__release(&outputs->raw);
	free(outputs);
}

bool outputs__feeds(const struct outputs *outputs, int map_fd, const struct evsel *evsel)
{
	array__for_each(wire, &outputs->wires) {
		if (wire->map.fd == map_fd && wire->evsel == evsel)
			return true;
	}
	array__for_each(ring_map, &outputs->ring_maps) {
		if ((*ring_map)->fd == map_fd && (*ring_map)->evsel == evsel)
			return true;
	}
	return false;
}

/* A ring buffer does not say who wrote a record, or when: its time is when it was read. */
static int take_record(void *arg, void *data, size_t size)
{
	const struct ring_map *ring_map = arg;
	struct outputs *outputs = ring_map->outputs;
	const struct perf_event_attr *attr = &ring_map->evsel->attr;
	struct sample sample = {
		.misc = PERF_RECORD_MISC_KERNEL,
		.pid = -1,
		.tid = -1,
		.time_ns = clock__now_ns(attr->use_clockid ? event_clock(attr->clockid) :
							     CLOCK_MONOTONIC),
		.period = 1,
	};

	/* With its 32-bit size before it, the data must fill whole 64-bit words. */
	strbuf__truncate(&outputs->raw, 0);
	strbuf__add(&outputs->raw, data, size);
	strbuf__extend(&outputs->raw, round_up(size + sizeof(u32), 8) - sizeof(u32) - size);
	sample.raw = outputs->raw.data;
	sample.raw_size = outputs->raw.len;
	outputs->fn(&sample, ring_map->evsel, outputs->arg);
	return --outputs->budget ? 0 : -EAGAIN;
}

int outputs__poll_fd(const struct outputs *outputs)
{
	return outputs && outputs->reader ? ring_buffer__epoll_fd(outputs->reader) : -1;
}

void outputs__drain(struct outputs *outputs, bool is_running, output_sample_fn *fn, void *arg)
{
	outputs->fn = fn;
	outputs->arg = arg;
	outputs->budget = is_running ? RECORDS_PER_DRAIN : SIZE_MAX;
	ring_buffer__consume(outputs->reader);
}

static struct error *add_ring_map(struct outputs *outputs, const struct map_info *map)
{
	struct ring_map *ring_map = xzalloc(sizeof(*ring_map));

	*ring_map = (struct ring_map){ outputs, map->name, NULL, map->fd };
	array__add(&outputs->ring_maps, ring_map);
	if (!outputs->reader)
		outputs->reader = ring_buffer__new(map->fd, take_record, ring_map, NULL);
	else if (ring_buffer__add(outputs->reader, map->fd, take_record, ring_map) < 0)
		return error__errno("cannot read map '%s'", map->name);
	return outputs->reader ? NULL : error__errno("cannot read map '%s'", map->name);
}

struct error *bpf_loader__open_outputs(struct bpf_loader *loader)
{
	__autoarray struct map_infos maps = { 0 };

	loader->outputs = xzalloc(sizeof(*loader->outputs));
	array__for_each(object, &loader->objects)
		object__list_maps(*object, &maps);
	array__for_each(map, &maps) {
		if (map->type == BPF_MAP_TYPE_RINGBUF)
			TRY(add_ring_map(loader->outputs, map));
	}
	return NULL;
}

static struct evsel *find_event(const struct evsel_list *evsels, const char *name)
{
	array__for_each(evsel, evsels) {
		if (streq((*evsel)->name, name) && (*evsel)->attr.type != PERF_TYPE_TRACEPOINT &&
		    !(*evsel)->part_of && (*evsel)->reach != EVSEL_UNOPENED)
			return *evsel;
	}
	return NULL;
}

static struct error *no_such_event(const struct evsel_list *evsels, const char *name)
{
	struct error *err =
		error__new(ENOENT, "no counter or bpf-output event is named '%s'", name);
	NEAR_NAMES(near, name);

	array__for_each(evsel, evsels)
		near_names__offer(&near, (*evsel)->name);
	return error__hint(near_names__hint(&near, err),
			   "add one, such as '-e bpf-output/name=%s/'", name);
}

static struct error *add_wire(const struct bpf_loader *loader, struct wire wire)
{
	struct evsel *evsel = wire.evsel;

	/* An event that is inherited cannot go in a map, and one on a task misses its children. */
	if (evsel__is_bpf_output(evsel)) {
		evsel->reach = EVSEL_ALL_CPUS;
		evsel->attr.inherit = 0;
		evsel->leader = NULL;
	} else if (evsel->attr.inherit && loader->target->kind != TARGET_CPUS) {
		return error__hint(error__new(EINVAL,
					      "a program cannot read '%s', which is inherited",
					      evsel->name),
				   "use -a or -i, or give the event the term no-inherit");
	}
	array__add(&loader->outputs->wires, wire);
	return NULL;
}

/* Applies the terms that SOURCE has for a map of MAP's name, and counts them. */
static struct error *wire_by_terms(const struct bpf_loader *loader, const struct object *source,
				   const struct map_info *map, const struct evsel_list *evsels,
				   size_t *nr)
{
	array__for_each(term, &source->map_terms) {
		struct evsel *evsel = find_event(evsels, term->text);

		if (term->field != MAP_EVENT || !streq(term->map, map->name))
			continue;
		if (!evsel)
			return no_such_event(evsels, term->text);
		TRY(add_wire(loader, (struct wire){ *map, term, evsel, false }));
		++*nr;
	}
	return NULL;
}

static struct error *add_output_event(const struct sampling *sampling, const char *name,
				      struct evsel_list *evsels, struct evsel **evsel)
{
	*evsel = evsel__new(name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
	array__add(evsels, *evsel);
	return sampling__apply(sampling, "", *evsel);
}

static bool writes_output(const struct object *object)
{
	array__for_each(program, &object->programs) {
		if (code__calls(&(*program)->code, BPF_FUNC_perf_event_output))
			return true;
	}
	return false;
}

static struct error *wire_map(const struct bpf_loader *loader, const struct object *object,
			      const struct map_info *map, struct evsel_list *evsels)
{
	bool is_stdout = streq(map->name, STDOUT_MAP);
	struct evsel *evsel = find_event(evsels, map->name);
	size_t nr_terms = 0;

	TRY(wire_by_terms(loader, object, map, evsels, &nr_terms));
	array__for_each(other, &loader->objects) {
		if (is_stdout && !nr_terms)
			TRY(wire_by_terms(loader, *other, map, evsels, &nr_terms));
	}
	if (nr_terms || !(is_stdout || writes_output(object)))
		return NULL;
	if (!evsel || !evsel__is_bpf_output(evsel))
		TRY(add_output_event(loader->defaults, map->name, evsels, &evsel));
	return add_wire(loader, (struct wire){ *map, NULL, evsel, false });
}

struct error *bpf_loader__bind_outputs(struct bpf_loader *loader, struct evsel_list *evsels)
{
	struct sampling plain = *loader->defaults;

	array__for_each(object, &loader->objects) {
		__autoarray struct map_infos maps = { 0 };

		object__list_maps(*object, &maps);
		array__for_each(map, &maps) {
			if (map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY)
				TRY(error__wrap(wire_map(loader, *object, map, evsels),
						"%s: map '%s'", (*object)->spec->name, map->name));
		}
	}
	plain.call_graph = CALL_GRAPH_NONE;
	array__for_each(ring_map, &loader->outputs->ring_maps) {
		TRY(add_output_event(&plain, (*ring_map)->name, evsels, &(*ring_map)->evsel));
		(*ring_map)->evsel->reach = EVSEL_UNOPENED;
	}
	return NULL;
}

/* A slot's index is the number of the CPU that its descriptor is on. */
static struct error *connect_wire(struct wire *wire)
{
	const struct evsel *evsel = wire->evsel;
	u32 nr_slots = wire->map.max_entries;
	bool has_slots = true;

	array__for_each(fd, &evsel->fds) {
		if (fd->tid != evsel->fds.v[0].tid)
			return error__hint(
				error__new(EINVAL, "'%s' is open on several threads", evsel->name),
				"use -a, or -t with one thread");
		has_slots &= (u32)fd->cpu < nr_slots;
		if ((u32)fd->cpu < nr_slots &&
		    (!wire->term || map_term__covers(wire->term, fd->cpu)) &&
		    bpf_map_update_elem(wire->map.fd, &fd->cpu, &fd->fd, 0) < 0)
			return error__errno("cannot put event '%s' in it", evsel->name);
	}
	if (!has_slots && !wire->has_warned)
		pr_warning("map '%s' has %u slots, so programs on CPU %u and above cannot use '%s'",
			   wire->map.name, nr_slots, nr_slots, evsel->name);
	wire->has_warned |= !has_slots;
	return NULL;
}

struct error *outputs__connect(struct outputs *outputs)
{
	array__for_each(wire, &outputs->wires)
		TRY(error__wrap(connect_wire(wire), "map '%s'", wire->map.name));
	return NULL;
}
