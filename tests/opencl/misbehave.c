// Runs a kernel with a race, and one that writes out of bounds, to show that Oclgrind is watching.
#include "rig.h"

static void store_id(int64_t place, const tv_extents *grid)
{
    TV_AUTO tv_view *out = tv_zeros(TV_I32, TV_EXTENTS(4), NULL);
    tv_writer *w = tv_writer_new("misbehave", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "out", out, NULL);
    tv_k_store(t, TV_TILES(tv_k_int(w, place)), tv_k_global_id(w, -1));
    RUN(w, grid, operand_of(out));
}

int main(void)
{
    if (!strstr(tv_device_info_of(the_device())->name, "Oclgrind"))
        return 1;
    store_id(0, TV_EXTENTS(2));
    store_id(4, TV_EXTENTS(1));
}
