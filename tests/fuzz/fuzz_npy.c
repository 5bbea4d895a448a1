// The input is an .npy file after its magic string. One that starts with '{' gets its version and
// the length of its first line put in front, so that a mutation may change that length.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = size > 0 && *data == '{' ? memchr(data, '\n', size) : NULL;
    size_t length = end ? (size_t)(end - data) + 1 : 0;
    uint8_t head[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (uint8_t)length, (uint8_t)(length >> 8)};
    explore_bytes(head, end ? sizeof head : 6, data, size);
    return 0;
}
