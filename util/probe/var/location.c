// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/location.h"

#include "probe/var/dwarf-expr.h"

#define OPTIMIZED_OUT "is optimized out"
#define GO_MAX_SPLIT_SIZE 32
#define WHOLE_OBJECT (1ULL << 62)

/* One stretch of an object's bits. */
struct location_piece {
	const Dwarf_Op *ops;
	size_t nr_ops; /* 0 if these bits are lost */
	u64 first_bit, nr_bits;
	u64 source_bit; /* where they start in the register or the memory */
};

static bool is_list(const Dwarf_Attribute *attr)
{
	return attr->form == DW_FORM_sec_offset || attr->form == DW_FORM_loclistx ||
	       attr->form == DW_FORM_data4 || attr->form == DW_FORM_data8;
}

/* gcc gives each entry of a list the views at which it starts and ends, in a list beside it. */
static bool find_views(struct debuginfo *info, Dwarf_Die *variable, struct cursor *views)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(variable->cu);
	const struct raw_file *raw = &info->image.raw;
	struct raw_file split = { 0 };
	Dwarf_Attribute attr;
	Dwarf_Half version;
	u8 offset_size;
	u64 offset = 0;

	if (!dwarf_attr(variable, DW_AT_GNU_locviews, &attr) || !is_list(&attr) ||
	    dwarf_cu_info(variable->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size))
		return false;
	if (dwarf != info->image.dwarf) {
		raw_file__init(&split, dwarf_getelf(dwarf));
		raw = &split;
	}
	/* libdw does not know that this attribute may hold an offset. */
	memcpy(&offset, attr.valp, attr.form == DW_FORM_sec_offset ? offset_size : 4);
	offset = le64toh(offset);
	/* In a .dwo file it counts from the end of the section's header. */
	if (raw == &split && version >= 5)
		offset += offset_size == 8 ? 20 : 12;
	*views = raw_file__at(raw, version >= 5 ? RAW_LOCLISTS : RAW_LOC, offset);
	return !views->failed;
}

/*
 * gcc binds the parameters of an inlined instance either just before its is_stmt row or just after
 * it, so they are read at the next view, which is still before the first statement has any effect.
 * A location that holds only up to there may be left from an earlier call, unless it starts at this
 * address. A register that is named a little later holds the value already.
 */
static bool find_in_list(struct debuginfo *info, Dwarf_Die *variable, Dwarf_Attribute *attr,
			 const struct site_scope *scope, Dwarf_Op **ops, size_t *nr_ops)
{
	bool at_marker = scope->is_start && instance__is_inlined(&scope->instance), found = false;
	u64 pc = scope->pc, view = (u64)scope->view + at_marker;
	Dwarf_Addr base, start, end;
	struct cursor views;
	Dwarf_Op *entry;
	size_t nr;

	if (scope->view == LAST_VIEW || !find_views(info, variable, &views))
		return dwarf_getlocation_addr(attr, pc, ops, nr_ops, 1) == 1;
	for (ptrdiff_t pos = 0;
	     (pos = dwarf_getlocations(attr, pos, &base, &start, &end, &entry, &nr)) > 0;) {
		u64 start_view = cursor__uleb(&views), end_view = cursor__uleb(&views);
		bool has_started = start < pc || (start == pc && start_view <= view);
		bool goes_on = pc < end || (pc == end && view < end_view);
		bool is_current = has_started && goes_on;
		bool is_nearby = at_marker && !found && start == pc &&
				 (has_started ? end_view == view :
						nr == 1 && dwarf_op__register(entry) >= 0);

		if (views.failed || !(is_current || is_nearby))
			continue;
		*ops = entry;
		*nr_ops = nr;
		found = true;
		if (is_current)
			break;
	}
	return found;
}

bool variable__is_listed_at(struct debuginfo *info, Dwarf_Die *variable,
			    const struct site_scope *scope)
{
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr_ops;

	return die__location(variable, DW_AT_location, &attr) && is_list(&attr) &&
	       find_in_list(info, variable, &attr, scope, &ops, &nr_ops);
}

static bool is_static(const Dwarf_Op *ops, size_t nr)
{
	return nr &&
	       (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx ||
		ops->atom == DW_OP_GNU_addr_index || ops[nr - 1].atom == DW_OP_form_tls_address ||
		ops[nr - 1].atom == DW_OP_GNU_push_tls_address);
}

/* Go has a piece for each member, and often none for the gaps between them. */
static void check_padding(struct location *location, Dwarf_Die *variable)
{
	struct type type = type__of(variable);
	u64 size = type__size(&type), sum = 0;

	for (size_t i = 0; i < location->nr_ops; i++)
		if (location->ops[i].atom == DW_OP_piece)
			sum += location->ops[i].number;
	if (!sum || sum == size)
		return;
	if (sum == type__bytes_before(&type, size))
		location->unpadded = type;
	else
		emit__fail(&location->frame->out, OPTIMIZED_OUT);
}

static bool has_several_members(struct type type)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH && type__is_struct(&type); depth++) {
		struct type inner = { 0 };

		die__for_each_child(child, &type.die) {
			struct type member = type__of(&child);

			if (inner.tag && type__size(&member))
				return true;
			inner = type__size(&member) ? member : inner;
		}
		type = inner;
	}
	return false;
}

/*
 * Go splits a small struct, a string or a slice into its words. If the code uses only one, the list
 * gives that word's place as the place of the whole, and does not say which word it is.
 */
static bool is_lone_piece(Dwarf_Attribute *list, Dwarf_Die *variable)
{
	struct type type = type__of(variable);
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t nr;

	if (type__size(&type) > GO_MAX_SPLIT_SIZE || !has_several_members(type))
		return false;
	for (ptrdiff_t pos = 0;
	     (pos = dwarf_getlocations(list, pos, &base, &start, &end, &ops, &nr)) > 0;) {
		if (nr && ops[nr - 1].atom == DW_OP_piece)
			return false;
	}
	return true;
}

void location__init(struct location *location, struct site_frame *frame, Dwarf_Die *variable)
{
	Dwarf_Attribute *attr = &location->attr;
	Dwarf_Op *ops = NULL;
	size_t nr = 0;
	bool found;

	*location = (struct location){ .frame = frame, .kind = LOCATION_DESCRIBED };
	frame->is_parameter = dwarf_tag(variable) == DW_TAG_formal_parameter;
	frame->is_list = false;
	frame->out.unsure = frame->site->scope->skipped;
	if (die__location(variable, DW_AT_location, attr)) {
		frame->is_list = is_list(attr);
		found = frame->is_list ? find_in_list(frame->info, variable, attr,
						      frame->site->scope, &ops, &nr) :
					 !dwarf_getlocation(attr, &ops, &nr);
	} else if (dwarf_attr_integrate(variable, DW_AT_const_value, attr)) {
		location->kind = LOCATION_CONSTANT;
		return;
	} else {
		found = dwarf_attr_integrate(variable, DW_AT_location, attr) &&
			!dwarf_getlocation(attr, &ops, &nr) && is_static(ops, nr);
	}
	if (!found || !nr) {
		emit__fail(&frame->out, OPTIMIZED_OUT);
		return;
	}
	location->ops = ops;
	location->nr_ops = nr;
	frame->is_address = nr == 2 && ops[1].atom == DW_OP_stack_value;
	if (frame->site->language != LANGUAGE_GO)
		return;
	if (frame->is_list && is_lone_piece(attr, variable))
		emit__fail(&frame->out,
			   "is optimized out but for one word, and DWARF does not say which");
	check_padding(location, variable);
}

/* Finds the piece that holds BIT. */
static struct location_piece find_piece(const struct location *location, u64 bit)
{
	struct location_piece piece = { .ops = location->ops };

	for (const Dwarf_Op *op = location->ops; op < location->ops + location->nr_ops; op++) {
		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece)
			continue;
		piece.nr_ops = op - piece.ops;
		piece.nr_bits = op->atom == DW_OP_piece ? 8 * op->number : op->number;
		piece.source_bit = op->atom == DW_OP_piece ? 0 : op->number2;
		if (bit - piece.first_bit < piece.nr_bits)
			return piece;
		piece.first_bit += piece.nr_bits;
		piece.ops = op + 1;
	}
	return (struct location_piece){ location->ops,
					piece.ops == location->ops ? location->nr_ops : 0,
					.nr_bits = WHOLE_OBJECT };
}

static bool is_same_piece(struct location_piece a, struct location_piece b)
{
	for (size_t i = 0; a.nr_ops == b.nr_ops && i < a.nr_ops; i++) {
		if (a.ops[i].atom != b.ops[i].atom || a.ops[i].number != b.ops[i].number)
			return false;
	}
	return a.nr_ops && a.nr_ops == b.nr_ops;
}

bool location__shares_piece(const struct location *location, const Dwarf_Op *ops, size_t nr)
{
	const struct location other = { .ops = ops, .nr_ops = nr };
	struct location_piece piece = { 0 };

	/* The sizes of hostile pieces can add up to 0. */
	for (size_t i = 0; i <= location->nr_ops && piece.nr_bits != WHOLE_OBJECT; i++) {
		u64 bit = piece.first_bit + piece.nr_bits;

		piece = find_piece(location, bit);
		if (is_same_piece(piece, find_piece(&other, bit)))
			return true;
	}
	return false;
}

static bool is_implicit_pointer(const Dwarf_Op *op)
{
	return op->atom == DW_OP_implicit_pointer || op->atom == DW_OP_GNU_implicit_pointer;
}

static bool is_in_memory(const struct location_piece *piece)
{
	const Dwarf_Op *last = &piece->ops[piece->nr_ops - 1];

	return dwarf_op__register(piece->ops) < 0 && last->atom != DW_OP_stack_value &&
	       last->atom != DW_OP_implicit_value && !is_implicit_pointer(last);
}

/* Replaces the address on top by the bits, which start at FIRST_BIT from it. */
static void read_bits(struct emitter *out, s64 first_bit, u32 nr_bits, bool is_signed,
		      u32 min_bytes)
{
	u32 skipped = first_bit & 7, size = DIV_ROUND_UP(skipped + nr_bits, 8);
	s64 offset = first_bit >> 3;

	if (min_bytes && offset >= 0 && offset + size <= min_bytes) {
		skipped = first_bit;
		offset = 0;
		size = min_bytes;
	}
	emit__add(out, offset);
	if (size <= 8) {
		emit__read(out, size);
		emit__extract(out, skipped, nr_bits, is_signed);
		return;
	}
	/* A wide bit-field of a packed struct can touch nine bytes. */
	emit__op(out, FETCH_PICK, 0);
	emit__read(out, 8);
	emit__with(out, FETCH_SHR, skipped);
	emit__op(out, FETCH_SWAP, 0);
	emit__add(out, 8);
	emit__read(out, 1);
	emit__with(out, FETCH_SHL, 64 - skipped);
	emit__op(out, FETCH_OR, 0);
	emit__extract(out, 0, nr_bits, is_signed);
}

static void push_block_bits(struct emitter *out, const Dwarf_Block *block, u64 first_bit,
			    u32 nr_bits, bool is_signed)
{
	u64 value = 0;

	if (first_bit / 8 >= block->length || (first_bit + nr_bits - 1) / 8 >= block->length) {
		emit__fail(out, OPTIMIZED_OUT);
		return;
	}
	for (u64 i = 0; i < nr_bits; i++)
		value |= (u64)(block->data[(first_bit + i) / 8] >> (first_bit + i) % 8 & 1) << i;
	emit__op(out, FETCH_CONST, value);
	emit__extract(out, 0, nr_bits, is_signed);
}

static void load_constant(struct location *location, u64 first_bit, u32 nr_bits, bool is_signed)
{
	const char *text = dwarf_formstring(&location->attr);
	Dwarf_Block block = { .length = 8 };
	Dwarf_Word word;

	if (text) {
		block = (Dwarf_Block){ strlen(text) + 1, (u8 *)text };
	} else if (!dwarf_formudata(&location->attr, &word)) {
		/* Compilers use a signed form for what is negative, and zero-extend the others. */
		word = htole64(word);
		block.data = (u8 *)&word;
	} else if (dwarf_formblock(&location->attr, &block)) {
		block.length = 0;
	}
	push_block_bits(&location->frame->out, &block, first_bit, nr_bits, is_signed);
}

static void load_piece(struct location *location, const struct location_piece *piece, u64 first_bit,
		       u32 nr_bits, bool is_signed)
{
	struct emitter *out = &location->frame->out;
	const Dwarf_Op *ops = piece->ops;
	Dwarf_Block block;

	if (!piece->nr_ops || ops[piece->nr_ops - 1].atom == DW_OP_GNU_uninit) {
		emit__fail(out, OPTIMIZED_OUT);
		return;
	}
	first_bit += piece->source_bit;
	if (is_in_memory(piece)) {
		dwarf_expr__push(location->frame, &location->attr, ops, piece->nr_ops);
		read_bits(out, first_bit, nr_bits, is_signed, 0);
	} else if (is_implicit_pointer(ops)) {
		emit__fail(out, "is optimized out, though what it points to may be read");
	} else if (ops->atom == DW_OP_implicit_value) {
		if (dwarf_getlocation_implicit_value(&location->attr, ops, &block))
			block.length = 0;
		push_block_bits(out, &block, first_bit, nr_bits, is_signed);
	} else {
		if (dwarf_op__register(ops) >= 0)
			site_frame__push_value(location->frame, dwarf_op__register(ops),
					       min(DIV_ROUND_UP(first_bit + nr_bits, 8), 8UL));
		else
			dwarf_expr__push_value(location->frame, &location->attr, ops,
					       piece->nr_ops - 1);
		if (first_bit > 64 - nr_bits)
			emit__fail(out, OPTIMIZED_OUT);
		else
			emit__extract(out, first_bit, nr_bits, is_signed);
	}
}

void location__load(struct location *location, u32 first_bit, u32 nr_bits, bool is_signed,
		    u32 min_bytes)
{
	struct emitter *out = &location->frame->out;
	u64 bit = 8 * (u64)location->offset + first_bit;

	if (emit__failed(out))
		return;
	if (location->kind == LOCATION_MEMORY) {
		emit__add(out, location->offset);
		read_bits(out, first_bit, nr_bits, is_signed, min_bytes);
		return;
	}
	if (location->kind == LOCATION_CONSTANT) {
		load_constant(location, bit, nr_bits, is_signed);
		return;
	}
	if (location->unpadded.tag) {
		u64 start = type__bytes_before(&location->unpadded, bit / 8);

		if (type__bytes_before(&location->unpadded, (bit + nr_bits + 7) / 8) - start !=
		    (nr_bits + 7) / 8)
			emit__fail(out, OPTIMIZED_OUT);
		bit = 8 * start;
	}
	for (u32 done = 0, len; done < nr_bits && !emit__failed(out); done += len) {
		struct location_piece piece = find_piece(location, bit + done);
		u64 inside = bit + done - piece.first_bit;

		len = min((u64)nr_bits - done, piece.nr_bits - inside);
		if (!len || inside >= WHOLE_OBJECT) {
			emit__fail(out, OPTIMIZED_OUT);
			return;
		}
		load_piece(location, &piece, inside, len, is_signed && done + len == nr_bits);
		if (done) {
			emit__with(out, FETCH_SHL, done);
			emit__op(out, FETCH_OR, 0);
		}
	}
}

void location__follow(struct location *location, bool user_memory)
{
	struct site_frame *frame = location->frame;
	Dwarf_Die target;

	if (location->kind == LOCATION_DESCRIBED && !emit__failed(&frame->out)) {
		struct location_piece piece = find_piece(location, 8 * (u64)location->offset);

		/* The pointer is gone, but the compiler knows which variable it pointed to. */
		if (piece.nr_ops == 1 && is_implicit_pointer(piece.ops) &&
		    piece.first_bit == 8 * (u64)location->offset &&
		    !dwarf_getlocation_die(&location->attr, piece.ops, &target)) {
			location__init(location, frame, &target);
			location->offset = piece.ops->number2;
			return;
		}
	}
	location__load(location, 0, 64, false, 0);
	*location = (struct location){ .frame = frame, .kind = LOCATION_MEMORY };
	frame->out.user_memory |= user_memory;
}

bool location__is_computed(const struct location *location)
{
	struct location_piece piece;

	if (location->kind != LOCATION_DESCRIBED || emit__failed(&location->frame->out))
		return false;
	piece = find_piece(location, 8 * (u64)location->offset);
	return piece.nr_ops && (piece.nr_ops > 1 || !site_frame__at_entry(location->frame) ||
				instance__is_inlined(&location->frame->site->scope->instance));
}

void location__push_address(struct location *location)
{
	struct emitter *out = &location->frame->out;
	struct location_piece piece = { 0 };

	if (location->kind == LOCATION_MEMORY) {
		emit__add(out, location->offset);
		return;
	}
	if (location->kind == LOCATION_DESCRIBED && !emit__failed(out))
		piece = find_piece(location, 0);
	if (!piece.nr_ops || piece.nr_bits != WHOLE_OBJECT || !is_in_memory(&piece)) {
		emit__fail(out, "is not in memory, so it has no address");
		return;
	}
	dwarf_expr__push(location->frame, &location->attr, piece.ops, piece.nr_ops);
	emit__add(out, location->offset);
}
