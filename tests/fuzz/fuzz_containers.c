// The input is a whole file of any format. It is meant for those that a library decodes, and that
// tenview then makes sense of: TIFF with its descriptions, PNG, JPEG and zip archives.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    explore_bytes("", 0, data, size);
    return 0;
}
