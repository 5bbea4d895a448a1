// Programs copy the same shapes again and again: frames, chunks, strips. So each thread keeps the
// schedules that it made last.
#pragma once

#include "cpu/schedule.h"

/// The same as tvi_schedule_init().
void tvi_schedule_recall(tvi_schedule *schedule, const tvi_nest *nest, const tvi_pipeline *pipeline,
                         int64_t cache);
