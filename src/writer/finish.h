// The steps from a writer's nodes to source.
#pragma once

#include "base/text.h"
#include "writer/writer.h"

/// prune.c: marks the nodes that matter, notes how each memory is used, and chooses which values
/// get a line of their own. Returns the TV_FEATURE_ flags that the kernel needs.
unsigned tvi_prune(tv_writer *writer);

/// opencl_c/: the one printer. Another dialect would be another such function.
void tvi_print_opencl_c(tvi_text *text, const tv_writer *writer, const tv_kernel *kernel);
