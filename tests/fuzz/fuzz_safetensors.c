// The input is a safetensors file. If it starts with '{', the length of its first line is put in
// front, so that a mutation may change that length.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = size > 0 && *data == '{' ? memchr(data, '\n', size) : NULL;
    uint64_t length = end ? (uint64_t)(end - data) + 1 : 0;
    if (end || (size > 8 && data[8] == '{'))
        explore_bytes(&length, end ? sizeof length : 0, data, size);
    return 0;
}
