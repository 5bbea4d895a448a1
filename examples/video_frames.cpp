// From C++17: the middle of each BGR frame of a video becomes RGB planes of floats from 0 to 1.
// The copy is planned once, and then runs on each frame without allocating.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <tenview/tenview.h>
#include <vector>

namespace
{

constexpr int HEIGHT = 720, WIDTH = 1280, SIDE = 224;
constexpr int TOP = (HEIGHT - SIDE) / 2, LEFT = (WIDTH - SIDE) / 2;

using Plan = std::unique_ptr<tv_plan, decltype(&tv_plan_free)>;

template <class T> size_t bytes_of(const std::vector<T> &values)
{
    return values.size() * sizeof(T);
}

template <class T> tv_view *wrap(std::vector<T> &values, const tv_extents *shape, const char *axes)
{
    tv_wrap_options options{};
    options.axes = axes;
    return tv_wrap(values.data(), bytes_of(values), TV_DTYPE_OF(T{}), shape, &options);
}

Plan plan_input(std::vector<float> &input, std::vector<uint8_t> &frame)
{
    const double scale = 1.0 / 255;
    TV_AUTO tv_view *bgr = wrap(frame, TV_EXTENTS(HEIGHT, WIDTH, 3), "hwc");
    TV_AUTO tv_view *crop = tv_subtensor(bgr, TV_REGION((TOP, LEFT, 0), (SIDE, SIDE, 3)), 0);
    TV_AUTO tv_view *rgb = tv_flip(crop, -1);
    TV_AUTO tv_view *unit = tv_affine(rgb, -1, &scale, nullptr, 1);
    TV_AUTO tv_view *planes = wrap(input, TV_EXTENTS(3, SIDE, SIDE), "chw");
    Plan plan(tv_plan_copy(planes, unit, nullptr), tv_plan_free);
    if (!plan) // whichever of the calls failed
        throw std::runtime_error(tv_last_error());
    return plan;
}

} // namespace

int main()
try {
    std::vector<float> input(3UL * SIDE * SIDE);
    std::vector<uint8_t> first(3UL * HEIGHT * WIDTH);
    const Plan plan = plan_input(input, first);

    for (const uint8_t red : {uint8_t{51}, uint8_t{102}, uint8_t{255}}) {
        std::vector<uint8_t> frame(first.size());
        frame[3UL * (TOP * WIDTH + LEFT) + 2] = red;
        if (tv_plan_run(plan.get(), input.data(), bytes_of(input), frame.data(), bytes_of(frame)))
            throw std::runtime_error(tv_last_error());
        if (input[0] != static_cast<float>(red) * (1.0f / 255))
            throw std::runtime_error("the first pixel is wrong");
        std::printf("red %d becomes %.1f\n", red, static_cast<double>(input[0]));
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
