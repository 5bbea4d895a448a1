// A buffer of the caller's, which is given back when its views and their work have ended.
#pragma once

#include "opencl/loader.h"

/// The `extra` of a wrapped buffer. Others have none.
typedef struct tvi_loan tvi_loan;

/// Returns a loan for tvi_loan_end(), or for free() while it has not been used. `release` may be
/// NULL.
tvi_loan *tvi_loan_new(void (*release)(void *context), void *context);

/// Makes the loan last until all that is on `queue` now has ended. NULL is ignored.
void tvi_loan_extend(tvi_loan *loan, cl_command_queue queue);

/// Calls `release` and frees the loan, now or when its work has ended. NULL is ignored.
void tvi_loan_end(tvi_loan *loan);
