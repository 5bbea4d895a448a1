// From a plan to a kernel and its arguments. Nothing in this folder needs OpenCL.
//
// The axes of a plan are sorted into a batch, Y and X. X runs along the destination. Y is the next
// axis, or in a transposition runs along the source; there, each may take in several short axes.
#pragma once

#include "common/arith.h"

#include <tenview/backend.h>
#include <tenview/opencl.h>
#include <tenview/writer.h>

enum {
    TVI_MOST_STEPS = 20,
    TVI_MOST_TENSORS = 6 + 2 * TVI_MOST_STEPS,
    TVI_DST = 0,
    TVI_SRC = 1,
};

/// What one work-item does at a time.
typedef enum tvi_form {
    TVI_FORM_RUN,      ///< nothing: one run of bytes needs no kernel
    TVI_FORM_ELEMENTS, ///< an element, at any strides; so one kernel serves all small plans
    TVI_FORM_ROWS,     ///< a vector along X
    TVI_FORM_WOVEN,    ///< such a vector for each of 2 to 4 channels, interleaved on some side
    TVI_FORM_BLOCKS,   ///< a block, transposed in registers
    TVI_FORM_TILES,    ///< with its group, a tile, transposed in local memory
} tvi_form;

/// How a tensor lies along the axis on which it is loaded or stored.
typedef enum tvi_pace {
    TVI_STRIDED,
    TVI_FORWARD,
    TVI_BACKWARD,
    TVI_STILL,
} tvi_pace;

/// What a kernel assumes of a tensor.
typedef struct tvi_trait {
    uint8_t dtype, byte_order, rank, pace;
    uint16_t alignment_bits;
    bool even;        ///< half-bytes whose rows are whole bytes
    bool interleaved; ///< its last axis runs over the channels and X together
    bool reversed;    ///< and meets the channels from the last to the first
} tvi_trait;

/// All that the source of a kernel depends on: no size, stride or offset. It is compared as bytes.
typedef struct tvi_blueprint {
    uint8_t form, method;
    bool loops; ///< an item has a stretch of each axis, as a CPU wants; otherwise one place
    bool wide;
    uint8_t batch_axes, y_axes, x_axes, channels;
    uint8_t height, width; ///< of the vectors along Y, and along X
    uint8_t streamed; ///< this many blocks side by side fill cache lines, which are streamed; or 0
    uint8_t stack;    ///< an item loads this many vectors before it stores any
    bool even_y, even_x;
    bool whole_x;  ///< no vector along X is cut by the edge
    bool mirrored; ///< the source is given from its far end along X, so that its vectors can be
                   ///< aligned
    uint16_t tile_height, tile_width, group;
    uint8_t step_count, tensor_count;
    struct tvi_step_trait {
        uint8_t kind, to, rounding, overflow;
        int8_t scales, offsets;
    } steps[TVI_MOST_STEPS];
    tvi_trait tensors[TVI_MOST_TENSORS];
} tvi_blueprint;

/// The scalars that follow the tensors among a kernel's operands. After them comes a flag for
/// misfits, if the kernel checks.
enum {
    TVI_SIZE_Y,
    TVI_SIZE_X,
    TVI_ITEMS_Y, ///< or groups
    TVI_ITEMS_X,
    TVI_SHARE_BATCH, ///< of one item that loops: indices, and vectors along Y and X
    TVI_SHARE_Y,
    TVI_SHARE_X,
    TVI_SCALARS
};

typedef struct tvi_job {
    tvi_blueprint blueprint;
    int64_t scalars[TVI_SCALARS];
    int64_t items;
    /// Those of the plan, along (batch..., Y..., X), or with channels (batch..., Y, channel, X).
    /// The source of a transposition lies along (batch..., X..., Y).
    tv_tensor_layout tensors[];
} tvi_job;

/// shapes.c. Returns a job for free(), or NULL.
tvi_job *tvi_job_new(const tv_device_plan *plan, const tv_device_info *device);

/// True if a step can fail.
bool tvi_checks_values(const tvi_blueprint *blueprint);

/// The layout of the flag for misfits.
extern const tv_tensor_layout TVI_FLAG;

/// walks.c
const tv_kernel *tvi_write_kernel(const tvi_blueprint *blueprint);

/// explain.c. Fails with TV_ERR_UNSUPPORTED if the device cannot run the kernel to the host's bits.
tv_status tvi_check_features(const tv_device_info *device, const tv_kernel *kernel);
tv_status tvi_explain_plan(const tv_device_info *device, const tv_device_plan *plan, unsigned flags,
                           FILE *out);

/// The elements along X of one turn of an item's loop.
static inline int tvi_step_along_x(const tvi_blueprint *blueprint)
{
    return blueprint->width * (blueprint->streamed ? blueprint->streamed : 1);
}
