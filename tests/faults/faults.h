// Makes each call that can fail do so in turn: allocations, thread starts and file calls. The
// linker's --wrap reaches those that tenview makes itself, and not those within other libraries.
#pragma once

#include "support.h"

/// Runs `scenario` once for each such call within its steps, with that one failing. Then does so
/// again with all allocations failing from each one on. The scenario checks its own results.
void survive_faults(void (*scenario)(void));

/// The same, each time in a new process, which has no threads or cached memory yet.
void survive_faults_from_cold(void (*scenario)(void));

/// A test for RUN_TESTS that names the fault under which it failed.
#define FAULT_CASE(name) cmocka_unit_test_teardown(name, report_fault)
int report_fault(void **state);

/// A call under faults. If it fails, it must give the true cause, `check` must hold, and a second
/// try with no faults must work.
#define STEP_THEN(succeeded, check)                                                                \
    do {                                                                                           \
        begin_step();                                                                              \
        if (!end_step(succeeded, __FILE__, __LINE__)) {                                            \
            CHECK(check);                                                                          \
            OK((succeeded) ? TV_OK : TV_ERR_ARGUMENT);                                             \
        }                                                                                          \
    } while (0)
#define STEP(call) STEP_THEN((call) == TV_OK, true)
#define MAKE(name, call)                                                                           \
    TV_AUTO tv_view *(name) = NULL;                                                                \
    STEP_THEN(((name) = (call)) != NULL, true)

void begin_step(void);
bool end_step(bool succeeded, const char *file, int line);

/// For a test's own wrappers: counts a call, and returns whether it is to fail. If so, sets errno
/// to `code`, which is ENOMEM or EIO.
bool strikes(const char *name, int code);

/// True if `name` is the function that has been made to fail in this run.
bool fault_was_in(const char *name);
