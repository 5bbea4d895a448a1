// --only and --except: which steps go over which tensors.
#pragma once

#include "source.h"
#include "steps.h"

enum {
    ONLY = AFTER_STEP_KEYS,
    EXCEPT,
    AFTER_PATTERN_KEYS
};

/// Fails if a pattern matches no tensor, or if it is unclear which steps it is for.
tv_status check_patterns(const arguments *given, const source *from);

/// Keeps the options that apply to a tensor. `chosen` has room for all.
void choose_steps(const arguments *given, const char *name, arguments *chosen);
