// SPDX-License-Identifier: GPL-2.0-only
#include "machine/kernel-symbols.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "kernel/privilege.h"

#define REREAD_MS 10000

static void *read_symbols(void *arg)
{
	struct kernel_symbols *kernel = arg;

	error__warn(kallsyms__read(&kernel->kallsyms));
	symtab__add_kallsyms(&kernel->symtab, &kernel->kallsyms, "*");
	symtab__sort(&kernel->symtab);
	kernel->read_ms = clock__now_ms();
	return NULL;
}

void kernel_symbols__prefetch(struct kernel_symbols *kernel)
{
	kernel->is_reading = thread__start(&kernel->reader, read_symbols, kernel);
}

static void wait_for_reader(struct kernel_symbols *kernel)
{
	if (!kernel->is_reading)
		return;
	pthread_join(kernel->reader, NULL);
	kernel->is_reading = false;
	kernel->is_read = true;
}

void kernel_symbols__release(struct kernel_symbols *kernel)
{
	wait_for_reader(kernel);
	symtab__release(&kernel->symtab);
	kallsyms__release(&kernel->kallsyms);
	*kernel = (struct kernel_symbols){ 0 };
}

static void load(struct kernel_symbols *kernel)
{
	wait_for_reader(kernel);
	if (!kernel->is_read)
		read_symbols(kernel);
	kernel->is_read = true;
}

static void find_text(struct kernel_symbols *kernel)
{
	kernel->is_checked = true;
	array__for_each(symbol, &kernel->kallsyms.symbols) {
		if (streq(symbol->name, "_stext"))
			kernel->text_start = symbol->addr;
		else if (streq(symbol->name, "_etext"))
			kernel->text_end = symbol->addr;
	}
	if (!kernel->text_start) {
		pr_warning("kernel frames have no names: %s", privilege__why_no_addresses());
		symtab__release(&kernel->symtab);
		kernel->text_end = UINT64_MAX;
	}
}

void kernel_symbols__expire(struct kernel_symbols *kernel)
{
	kernel->is_old = kernel->is_read || kernel->is_reading;
}

const struct symbol *kernel_symbols__find(struct kernel_symbols *kernel, u64 addr)
{
	if (kernel->is_old && (addr < kernel->text_start || addr >= kernel->text_end))
		kernel_symbols__release(kernel);
	load(kernel);
	if (!kernel->is_checked)
		find_text(kernel);
	return symtab__function_at(&kernel->symtab, addr);
}

const struct symbol *kernel_symbols__find_live(struct kernel_symbols *kernel, u64 addr)
{
	const struct symbol *symbol;

	load(kernel);
	symbol = symtab__function_at(&kernel->symtab, addr);
	if (symbol || clock__now_ms() < kernel->read_ms + REREAD_MS)
		return symbol;
	kernel_symbols__release(kernel);
	load(kernel);
	return symtab__function_at(&kernel->symtab, addr);
}
