// The constants that shape copies on a device.
#pragma once

enum {
    /// Up to this many elements, a launch costs more than the slowest kernel.
    TVI_SMALL_PLAN = 4096,
    /// Small plans are brought up to a multiple of this rank, so that they share kernels.
    TVI_SMALL_RANK = 4,
    /// A transposition takes in further axes until X and Y have this many elements.
    TVI_LONG_AXIS = 32,
    TVI_MOST_CHANNELS = 4,

    // A CPU.
    TVI_CPU_VECTOR = 64, ///< bytes: a cache line
    /// An item moves about this much, which hides the cost of starting it and stays in the cache.
    TVI_CPU_ITEM = 64 * 1024,
    /// A transposing item writes runs of this many bytes, and reads runs of that many.
    TVI_CPU_WRITTEN_RUN = 256,
    TVI_CPU_READ_RUN = 1024,
    /// A transposed destination of this many bytes leaves the cache anyway, and is streamed. Whole
    /// lines then need no neighbours, so the source can have long runs.
    TVI_CPU_STREAMED = 16 * 1024 * 1024,
    TVI_CPU_STREAMED_READ_RUN = 4096,
    TVI_CPU_STREAMED_WRITTEN_RUN = 128,
    /// Rows that are far apart in the source are taken this many at a time, which a cache set
    /// holds.
    TVI_CPU_FAR_ROWS = 16,

    // A GPU.
    TVI_GPU_VECTOR = 16, ///< bytes: the widest access of one item
    TVI_GPU_GROUP = 256,
    TVI_GPU_WORD = 4,     ///< bytes: a bank of local memory
    TVI_GPU_GATHERED = 4, ///< elements that one item fetches one by one
    /// Memory is kept busy if each item has this many bytes on their way, in up to so many loads.
    TVI_GPU_ITEM = 16,
    TVI_GPU_MOST_STACKED = 4,
    TVI_GPU_TILE = 16 * 1024, ///< bytes, unless its items would each access it too often
    TVI_GPU_MOST_PASSES = 16,
    TVI_GPU_SHORTEST_TILE = 8,
    TVI_GPU_LONGEST_TILE = 512,
    TVI_GPU_LOCAL_MEMORY = 20 * 1024, ///< the most that a tile takes
};
