// Patterns that stand together choose the tensors for the steps after them, up to the next pattern.
// Patterns that all come after the last step choose for every step.
#include "patterns.h"

#include <fnmatch.h>

static bool is_pattern(const given_option *option)
{
    return option->key == ONLY || option->key == EXCEPT;
}

static bool matches(const given_option *pattern, const char *name)
{
    return fnmatch(pattern->value, name, FNM_EXTMATCH) == 0;
}

/// The place after the last step.
static int end_of_steps(const arguments *given)
{
    int end = given->option_count;
    while (end > 0 && !is_step(&given->options[end - 1]))
        end--;
    return end;
}

tv_status check_patterns(const arguments *given, const source *from)
{
    const given_option *trailing = given->options + end_of_steps(given);
    bool leads = false;
    for (const given_option *o = given->options; o < given->options + given->option_count; o++) {
        if (!is_pattern(o))
            continue;
        if (leads && o >= trailing)
            return blame(
                o, tv_fail(TV_ERR_ARGUMENT,
                           "no step follows; put each pattern before the steps that it is for"));
        leads |= o < trailing;
        size_t i = 0;
        while (i < from->count && !matches(o, from->items[i].name))
            i++;
        if (i == from->count)
            return blame(
                o, tv_fail(TV_ERR_NOT_FOUND,
                           "no tensor matches; a pattern covers a whole name, as in '*.weight'"));
    }
    return TV_OK;
}

/// By the patterns from `first` up to the next step.
static bool is_chosen(const arguments *given, int first, const char *name)
{
    bool restricted = false, named = false;
    for (const given_option *o = given->options + first;
         o < given->options + given->option_count && !is_step(o); o++) {
        if (o->key == EXCEPT && matches(o, name))
            return false;
        restricted |= o->key == ONLY;
        named |= o->key == ONLY && matches(o, name);
    }
    return named || !restricted;
}

void choose_steps(const arguments *given, const char *name, arguments *chosen)
{
    bool applies = is_chosen(given, end_of_steps(given), name);
    int patterns = -1; // where those since the last step start
    chosen->option_count = 0;
    for (int i = 0; i < given->option_count; i++) {
        const given_option *o = &given->options[i];
        if (is_pattern(o) && patterns < 0)
            patterns = i;
        if (is_step(o) && patterns >= 0) {
            applies = is_chosen(given, patterns, name);
            patterns = -1;
        }
        if (applies)
            chosen->options[chosen->option_count++] = *o;
    }
}
