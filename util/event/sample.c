// SPDX-License-Identifier: GPL-2.0-only
#include "event/sample.h"

#include <string.h>

#include "arch/regs.h"

#define ENDING_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Everything in a sample comes in whole words. */
struct words {
	const u64 *at, *end;
	bool overrun;
};

static const u64 *take_words(struct words *words, u64 nr)
{
	const u64 *first = words->at;

	if (nr > (u64)(words->end - words->at)) {
		words->overrun = true;
		return NULL;
	}
	words->at += nr;
	return first;
}

static u64 take_word_if(struct words *words, u64 present)
{
	const u64 *word = present ? take_words(words, 1) : NULL;

	return word ? *word : 0;
}

static void take_task_and_time(struct words *words, u64 type, struct sample *sample)
{
	u64 task = take_word_if(words, type & PERF_SAMPLE_TID);

	sample->pid = task;
	sample->tid = task >> 32;
	sample->time_ns = take_word_if(words, type & PERF_SAMPLE_TIME);
}

bool sample__parse(struct sample *sample, const struct perf_event_header *record,
		   const struct perf_event_attr *attr)
{
	struct words words = { (const u64 *)(record + 1), (const u64 *)record + record->size / 8,
			       false };
	u64 type = attr->sample_type;

	*sample = (struct sample){ .misc = record->misc };
	sample->id = take_word_if(&words, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_word_if(&words, type & PERF_SAMPLE_IP);
	take_task_and_time(&words, type, sample);
	sample->addr = take_word_if(&words, type & PERF_SAMPLE_ADDR);
	sample->cpu = take_word_if(&words, type & PERF_SAMPLE_CPU);
	sample->period = take_word_if(&words, type & PERF_SAMPLE_PERIOD);
	sample->nr_chain = take_word_if(&words, type & PERF_SAMPLE_CALLCHAIN);
	sample->chain = take_words(&words, sample->nr_chain);
	if (type & PERF_SAMPLE_RAW) {
		sample->raw = (const u32 *)words.at + 1;
		sample->raw_size = take_word_if(&words, true);
		take_words(&words, (sample->raw_size + sizeof(u32) - 1) / 8);
	}
	sample->nr_branches = take_word_if(&words, type & PERF_SAMPLE_BRANCH_STACK);
	sample->branches =
		(const void *)take_words(&words, 3 * min(sample->nr_branches, (u64)UINT32_MAX));
	sample->regs_abi = take_word_if(&words, type & PERF_SAMPLE_REGS_USER);
	if (sample->regs_abi)
		sample->regs = take_words(&words, __builtin_popcountll(attr->sample_regs_user));
	sample->stack_size = take_word_if(&words, type & PERF_SAMPLE_STACK_USER);
	sample->stack = take_words(&words, sample->stack_size / 8);
	sample->stack_valid = take_word_if(&words, sample->stack_size);
	sample->data_source = take_word_if(&words, type & PERF_SAMPLE_DATA_SRC);
	if (take_word_if(&words, type & PERF_SAMPLE_REGS_INTR))
		sample->event_regs =
			take_words(&words, __builtin_popcountll(attr->sample_regs_intr));
	return !words.overrun;
}

static void add_word_if(struct strbuf *out, u64 present, u64 word)
{
	if (present)
		strbuf__add_u64(out, word);
}

static void add_task_and_time(struct strbuf *out, u64 type, const struct sample *sample)
{
	add_word_if(out, type & PERF_SAMPLE_TID, (u64)sample->tid << 32 | sample->pid);
	add_word_if(out, type & PERF_SAMPLE_TIME, sample->time_ns);
}

static void add_vector_if(struct strbuf *out, u64 present, u64 count, const void *data, size_t size)
{
	if (present) {
		strbuf__add_u64(out, count);
		strbuf__add(out, data, size);
	}
}

bool sample__build(const struct sample *sample, const struct perf_event_attr *attr,
		   struct strbuf *out)
{
	size_t start = out->len;
	u64 type = attr->sample_type;

	record__begin(out, PERF_RECORD_SAMPLE, sample->misc);
	add_word_if(out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
	add_word_if(out, type & PERF_SAMPLE_IP, sample->ip);
	add_task_and_time(out, type, sample);
	add_word_if(out, type & PERF_SAMPLE_ADDR, sample->addr);
	add_word_if(out, type & PERF_SAMPLE_CPU, sample->cpu);
	add_word_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
	add_vector_if(out, type & PERF_SAMPLE_CALLCHAIN, sample->nr_chain, sample->chain,
		      sample->nr_chain * sizeof(u64));
	if (type & PERF_SAMPLE_RAW) {
		strbuf__add_u32(out, round_up(sample->raw_size + sizeof(u32), 8) - sizeof(u32));
		strbuf__add(out, sample->raw, sample->raw_size);
		strbuf__pad(out, 8);
	}
	add_vector_if(out, type & PERF_SAMPLE_BRANCH_STACK, sample->nr_branches, sample->branches,
		      sample->nr_branches * sizeof(*sample->branches));
	add_vector_if(out, type & PERF_SAMPLE_REGS_USER, sample->regs_abi, sample->regs,
		      sample->regs ? __builtin_popcountll(attr->sample_regs_user) * sizeof(u64) :
				     0);
	add_vector_if(out, type & PERF_SAMPLE_STACK_USER, sample->stack_size, sample->stack,
		      sample->stack_size);
	add_word_if(out, (type & PERF_SAMPLE_STACK_USER) && sample->stack_size,
		    sample->stack_valid);
	add_word_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_source);

	if (out->len - start > RECORD_MAX_SIZE) {
		strbuf__truncate(out, start);
		return false;
	}
	((struct perf_event_header *)(out->data + start))->size = out->len - start;
	return true;
}

bool sample__user_reg(const struct sample *sample, const struct perf_event_attr *attr,
		      unsigned int reg, u64 *value)
{
	u64 bit = arch__perf_reg_bit(reg);

	if (!sample->regs_abi || !(attr->sample_regs_user & bit))
		return false;
	*value = sample->regs[__builtin_popcountll(attr->sample_regs_user & (bit - 1))];
	return true;
}

void sample__strip_signatures(struct sample *sample, const struct perf_event_attr *attr, u64 bits,
			      struct strbuf *out)
{
	size_t nr_regs = sample->regs_abi ? __builtin_popcountll(attr->sample_regs_user) : 0;
	u64 *regs = strbuf__extend(out, nr_regs * sizeof(u64) + sample->stack_size);
	u64 *stack = regs + nr_regs, link = arch__perf_reg_bit(arch__link_reg());

	if (!nr_regs)
		return;
	sample->regs = memcpy(regs, sample->regs, nr_regs * sizeof(u64));
	if (attr->sample_regs_user & link)
		regs[__builtin_popcountll(attr->sample_regs_user & (link - 1))] &= ~bits;
	if (sample->stack_size)
		sample->stack = memcpy(stack, sample->stack, sample->stack_size);
	/* No other address on the stack has those bits, and an unwinder reads nothing but
	 * addresses. */
	for (size_t i = 0; i < sample->stack_size / sizeof(u64); i++)
		stack[i] &= ~bits;
}

void record__begin(struct strbuf *out, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	strbuf__add(out, &header, sizeof(header));
}

void record__end(struct strbuf *out, const struct perf_event_attr *attr, const struct sample *who)
{
	strbuf__pad(out, 8);
	add_task_and_time(out, attr->sample_type, who);
	add_word_if(out, attr->sample_type & PERF_SAMPLE_CPU, who->cpu);
	add_word_if(out, attr->sample_type & PERF_SAMPLE_IDENTIFIER, who->id);
	((struct perf_event_header *)out->data)->size = out->len;
}

size_t record__parse_ending(struct sample *who, const struct perf_event_header *record,
			    const struct perf_event_attr *attr)
{
	const u64 *end = (const u64 *)record + record->size / 8;
	u64 type = attr->sample_type;
	size_t nr_words = __builtin_popcountll(type & ENDING_FIELDS);
	struct words words = { end - nr_words, end, false };

	*who = (struct sample){ .misc = record->misc };
	take_task_and_time(&words, type, who);
	who->cpu = take_word_if(&words, type & PERF_SAMPLE_CPU);
	who->id = take_word_if(&words, type & PERF_SAMPLE_IDENTIFIER);
	return nr_words * sizeof(u64);
}

/* Which of the record's words is its time, if TYPE has one. */
static size_t time_index(const struct perf_event_header *record, u64 type)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return 1 + __builtin_popcountll(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							PERF_SAMPLE_TID));
	return record->size / 8 - __builtin_popcountll(type & ENDING_FIELDS & ~PERF_SAMPLE_TID);
}

u64 record__time_ns(const struct perf_event_header *record, const struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	return ((const u64 *)record)[time_index(record, attr->sample_type)];
}

static void convert_time(u64 *time_ns, struct clock_converter *converter)
{
	if (*time_ns)
		*time_ns = clock_converter__convert(converter, *time_ns);
}

void record__convert_times(struct perf_event_header *record, const struct perf_event_attr *attr,
			   struct clock_converter *converter)
{
	if (attr->sample_type & PERF_SAMPLE_TIME)
		convert_time((u64 *)record + time_index(record, attr->sample_type), converter);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		convert_time(&((struct fork_record *)record)->time_ns, converter);
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		convert_time(&((struct throttle_record *)record)->time_ns, converter);
}
