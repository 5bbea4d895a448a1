// Copying between two strided buffers of host memory, whether or not they overlap.
#pragma once

#include "cpu/program.h"

/// Fails if the plan's destination overlaps itself.
tv_status tvi_check_destination(const tvi_plan *plan);

/// Runs a compiled plan. If the two sides overlap, the result is as if the source had been read
/// first, and a failed check leaves the source as it was.
tv_status tvi_cpu_run(const tvi_program *program, const tvi_plan *plan, uint8_t *dst,
                      const uint8_t *src, tvi_control *control);

/// Checks, compiles and runs.
tv_status tvi_cpu_run_plan(const tvi_plan *plan, uint8_t *dst, const uint8_t *src,
                           tvi_control *control);

/// Copies between two layouts of one shape, by the default rules.
tv_status tvi_cpu_copy(uint8_t *dst, const tvi_layout *to, const uint8_t *src,
                       const tvi_layout *from);
