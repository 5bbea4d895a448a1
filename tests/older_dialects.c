// Compiled as C11, which the public headers must still be.
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/store.h>
#include <tenview/tenview.h>
#include <tenview/writer.h>

tv_status fill_a_corner(tv_view *view);

tv_status fill_a_corner(tv_view *view)
{
    TV_AUTO tv_view *corner = tv_subtensor(view, TV_REGION((0, 0), (2, 2)), 0);
    return tv_fill(corner, TV_SCALAR(1.5f));
}
