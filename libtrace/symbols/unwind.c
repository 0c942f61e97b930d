#include "symbols/unwind.h"

#include "symbols/module.h"

enum { WORD = sizeof(uint64_t), FRAME_RECORD_BYTES = 2 * WORD, MAX_STACK_BYTES = 8 << 20 };

enum step { STEP_MADE, STEP_AT_ROOT, STEP_PAST_COPY, STEP_NO_RULE };

struct walk {
	const struct trace_thread_snapshot *snapshot;
	const struct trace_processor *processor;
	uint64_t stack_start;
	const struct trace_region *region; /* of the last frame, and likely of the next */

	/* Of the frame at hand. If the stack pointer is not known, its value is a lower bound. */
	struct trace_registers registers;
	bool was_interrupted; /* so its pc is no return address */
};

static uint64_t
bit(uint8_t number)
{
	return UINT64_C(1) << number;
}

static bool
read_word(const struct walk *walk, uint64_t address, uint64_t *word)
{
	struct trace_str stack = walk->snapshot->stack;
	uint64_t at = address - walk->stack_start;

	if (at >= stack.len || stack.len - at < WORD)
		return false;
	*word = trace_load(stack.bytes + at, WORD);
	return true;
}

static enum step
follow(const struct walk *walk, struct trace_recipe recipe, uint64_t *value)
{
	if ((walk->registers.known & bit(recipe.base)) == 0)
		return STEP_NO_RULE;
	*value = walk->registers.values[recipe.base] + (uint64_t)recipe.offset;
	if (!recipe.is_loaded)
		return STEP_MADE;
	if (!read_word(walk, *value, value))
		return STEP_PAST_COPY;
	*value += (uint64_t)recipe.addend;
	return STEP_MADE;
}

/* Finds the caller's value of a register that calls preserve. Returns its bit, or 0 if unknown. */
static uint64_t
restore(const struct walk *walk, uint8_t number, struct trace_recipe recipe, uint64_t *value)
{
	uint64_t slot = walk->registers.values[recipe.base] + (uint64_t)recipe.offset;

	/* Compilers keep describing a register as saved after an epilogue has popped it. */
	if (recipe.is_loaded && walk->was_interrupted && recipe.base == TRACE_REGISTER_CFA &&
	    slot < walk->registers.values[walk->processor->sp])
		recipe = (struct trace_recipe){ .base = number };
	return follow(walk, recipe, value) == STEP_MADE ? bit(number) : 0;
}

static enum step
find_cfa(const struct walk *walk, const struct trace_rule *rule, uint64_t *cfa)
{
	const struct trace_processor *processor = walk->processor;

	/* Without a stack pointer: the frame pointer points at where the last one was saved. */
	if (rule->cfa.base == processor->sp && (walk->registers.known & bit(processor->sp)) == 0 &&
	    rule->fp.is_loaded && rule->fp.base == TRACE_REGISTER_CFA &&
	    rule->fp.offset > INT32_MIN)
		return follow(walk,
		    (struct trace_recipe){ .base = processor->fp, .offset = -rule->fp.offset },
		    cfa);
	return follow(walk, rule->cfa, cfa);
}

static void
move_to(struct walk *walk, uint64_t pc, uint64_t sp, uint64_t fp, uint64_t known)
{
	const struct trace_processor *processor = walk->processor;

	walk->registers.values[processor->pc] = pc & processor->address_mask;
	walk->registers.values[processor->sp] = sp;
	walk->registers.values[processor->fp] = fp;
	walk->registers.known = known;
	walk->was_interrupted = false;
}

static enum step
step_by_recipes(struct walk *walk, const struct trace_rule *rule)
{
	const struct trace_processor *processor = walk->processor;
	uint64_t sp = walk->registers.values[processor->sp], cfa, pc, fp = 0, spare = 0;
	enum step step = find_cfa(walk, rule, &cfa);

	if (step != STEP_MADE)
		return step;
	/* Only a function that keeps its return address in a register can do without a frame. */
	if (cfa < sp || (cfa == sp && !walk->was_interrupted))
		return rule->kind == TRACE_RULE_SIGNAL ? STEP_PAST_COPY : STEP_NO_RULE;
	walk->registers.values[TRACE_REGISTER_CFA] = cfa;
	walk->registers.known |= bit(TRACE_REGISTER_CFA);
	/* A caller's registers are lost in the call, so its return address must be in memory. */
	if (!rule->pc.is_loaded && !walk->was_interrupted)
		return STEP_NO_RULE;
	if (rule->kind == TRACE_RULE_SIGNAL && (cfa == sp || !rule->pc.is_loaded))
		return STEP_NO_RULE;
	if ((step = follow(walk, rule->pc, &pc)) != STEP_MADE)
		return step;

	uint64_t known = bit(processor->sp) | restore(walk, processor->fp, rule->fp, &fp) |
	    restore(walk, processor->spare, rule->spare, &spare);

	move_to(walk, pc, cfa, fp, known);
	walk->registers.values[processor->spare] = spare;
	walk->was_interrupted = rule->kind == TRACE_RULE_SIGNAL;
	return STEP_MADE;
}

/* A frame pointer points at two words: the caller's frame pointer, and the return address. */
static enum step
step_by_frame_pointer(struct walk *walk)
{
	const struct trace_processor *processor = walk->processor;
	uint64_t record = walk->registers.values[processor->fp], fp, pc;

	if ((walk->registers.known & bit(processor->fp)) == 0 || record % WORD != 0)
		return STEP_NO_RULE;
	if (record < walk->registers.values[processor->sp] || !read_word(walk, record, &fp) ||
	    !read_word(walk, record + WORD, &pc))
		return STEP_PAST_COPY;
	/* On x86-64 the two words end the frame. On arm64 they may lie anywhere in it. */
	move_to(walk, pc, record + FRAME_RECORD_BYTES, fp,
	    bit(processor->fp) | (processor->machine == EM_X86_64 ? bit(processor->sp) : 0));
	return STEP_MADE;
}

/* False if no code is mapped there. */
static bool
locate(struct walk *walk, uint64_t address, struct trace_place *place)
{
	const struct trace_region *region =
	    trace_space_find_near(walk->snapshot->space, walk->region, address);

	if (region == NULL)
		return false;
	walk->region = region;
	*place = trace_region_place(region, address);
	return true;
}

/* Go and JIT code. The innermost function may not have set its frame pointer yet, or ever. */
static enum step
leave_framed_code(struct walk *walk, const struct trace_rule *rule)
{
	const struct trace_processor *processor = walk->processor;
	uint64_t fp = walk->registers.values[processor->fp], cfa;
	struct trace_place caller;

	if (walk->was_interrupted && follow(walk, rule->cfa, &cfa) == STEP_MADE &&
	    fp != cfa - FRAME_RECORD_BYTES) {
		struct walk attempt = *walk;

		if (step_by_recipes(&attempt, rule) == STEP_MADE &&
		    locate(&attempt, attempt.registers.values[processor->pc], &caller)) {
			*walk = attempt;
			return STEP_MADE;
		}
	}
	return step_by_frame_pointer(walk);
}

/*
 * A runtime with a JIT compiler keeps code of the same kind in its own file, as V8 does its
 * builtins. Elsewhere, code without a description may not keep frame pointers, and following one
 * would skip callers.
 */
static bool
is_runtime_stub(const struct walk *walk, const struct trace_rule *rule)
{
	const struct trace_space *space = walk->snapshot->space;

	for (size_t i = 0; rule->kind == TRACE_RULE_UNDESCRIBED && i < space->count; i++) {
		if (space->items[i].module->kind == TRACE_MODULE_JIT)
			return true;
	}
	return false;
}

static enum step
leave(struct walk *walk, const struct trace_rule *rule)
{
	switch (rule->kind) {
	case TRACE_RULE_ROOT:
		return STEP_AT_ROOT;
	case TRACE_RULE_CALL:
	case TRACE_RULE_SIGNAL:
		return step_by_recipes(walk, rule);
	case TRACE_RULE_FRAME_POINTER:
		return leave_framed_code(walk, rule);
	default:
		return is_runtime_stub(walk, rule) ? step_by_frame_pointer(walk) : STEP_NO_RULE;
	}
}

static bool
keeps_frame_pointer(const struct walk *walk, const struct trace_rule *rule)
{
	return rule->kind == TRACE_RULE_FRAME_POINTER || is_runtime_stub(walk, rule) ||
	    (rule->kind == TRACE_RULE_CALL && rule->cfa.base == walk->processor->fp &&
		!rule->cfa.is_loaded);
}

/*
 * The kernel's chain has the pc, and then the return address of each frame record that it came
 * to. Returns the index of the one for the frame at hand, or 0 if the kernel went another way.
 */
static size_t
index_in_chain(const struct walk *walk)
{
	uint64_t wanted = walk->registers.values[walk->processor->fp];
	uint64_t record = walk->snapshot->registers.values[walk->processor->fp];

	for (size_t index = 1; index < walk->snapshot->chain.len / WORD; index++) {
		if (record == wanted)
			return index;
		if (!read_word(walk, record, &record))
			break;
	}
	return 0;
}

/*
 * The kernel could read all of the thread's memory, so its chain goes on where the copy ends:
 * in deep recursion, and from Go's system stack to the goroutine's. It is right only for as long
 * as each function keeps a frame pointer.
 */
static enum step
finish_from_chain(struct walk *walk, const struct trace_rule *rule, struct trace_places *frames)
{
	struct trace_str chain = walk->snapshot->chain;
	struct trace_place place;

	if ((walk->registers.known & bit(walk->processor->fp)) == 0)
		return STEP_PAST_COPY;
	for (size_t index = index_in_chain(walk);
	     index > 0 && index < chain.len / WORD && keeps_frame_pointer(walk, rule); index++) {
		uint64_t pc =
		    trace_load(chain.bytes + index * WORD, WORD) & walk->processor->address_mask;

		if (!locate(walk, pc - 1, &place))
			return STEP_NO_RULE;
		*TRACE_PUSH(*frames) = place;
		rule = trace_module_rule(place.module, walk->processor, place.offset);
	}
	return rule->kind == TRACE_RULE_ROOT ? STEP_AT_ROOT : STEP_PAST_COPY;
}

/* A Go thread's outermost frame pointer is 0. That shows its root even if it has no names. */
static bool
is_last_go_frame(const struct walk *walk, const struct trace_rule *rule, struct trace_place place)
{
	return rule->kind == TRACE_RULE_FRAME_POINTER && place.module->kind == TRACE_MODULE_ELF &&
	    !walk->was_interrupted && (walk->registers.known & bit(walk->processor->fp)) != 0 &&
	    walk->registers.values[walk->processor->fp] == 0;
}

enum trace_stack_end
trace_unwind(const struct trace_thread_snapshot *snapshot, struct trace_places *frames)
{
	const struct trace_processor *processor = snapshot->processor;
	struct walk walk = { .snapshot = snapshot,
		.processor = processor,
		.stack_start = snapshot->registers.values[processor->sp],
		.registers = snapshot->registers,
		.was_interrupted = true };
	enum step step = STEP_MADE;
	struct trace_place place;

	/* A real frame takes a word of the copy, but for one after each signal. */
	for (size_t left = snapshot->stack.len / WORD + 2; step == STEP_MADE && left > 0; left--) {
		/* A call that never returns may be the last instruction of its function. */
		if (!locate(&walk, walk.registers.values[processor->pc] - !walk.was_interrupted,
			&place))
			break;
		*TRACE_PUSH(*frames) = place;

		const struct trace_rule *rule =
		    trace_module_rule(place.module, processor, place.offset);

		step = is_last_go_frame(&walk, rule, place) ? STEP_AT_ROOT : leave(&walk, rule);
		if (step == STEP_PAST_COPY)
			step = finish_from_chain(&walk, rule, frames);
		/* In JIT code without frame pointers, that register leads anywhere. */
		if (step == STEP_PAST_COPY && place.module->kind == TRACE_MODULE_JIT &&
		    walk.registers.values[processor->fp] - walk.stack_start > MAX_STACK_BYTES)
			step = STEP_NO_RULE;
	}
	if (step == STEP_AT_ROOT)
		return TRACE_STACK_WHOLE;
	if (snapshot->stack.len == 0)
		return TRACE_STACK_NO_COPY;
	return step == STEP_PAST_COPY ? TRACE_STACK_PAST_COPY : TRACE_STACK_NO_RULE;
}

bool
trace_returns_by_register(const struct trace_processor *processor, struct trace_place leaf)
{
	const struct trace_rule *rule = trace_module_rule(leaf.module, processor, leaf.offset);

	return rule->kind == TRACE_RULE_CALL && !rule->pc.is_loaded &&
	    rule->pc.base == processor->spare;
}
