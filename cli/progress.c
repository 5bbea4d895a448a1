// A progress bar, with the rate and the time left.
#include "cli.h"

#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/// A copy that ends sooner shows no bar.
static constexpr double SECONDS_BETWEEN_DRAWINGS = 0.2;

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

size_text format_bytes(double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof UNITS / sizeof UNITS[0]; unit++)
        bytes /= 1000;
    size_text text;
    snprintf(text.chars, sizeof text.chars, "%.3g %s", bytes, UNITS[unit]);
    return text;
}

static void advance(void *context, int64_t bytes)
{
    static const char FULL[] = "##############################";
    progress *p = context;
    p->done += bytes;
    double now = seconds();
    if (p->done == 0 || now - (p->drawn > 0 ? p->drawn : p->start) < SECONDS_BETWEEN_DRAWINGS)
        return;
    p->drawn = now;
    double part = p->done < p->total ? (double)p->done / (double)p->total : 1;
    long left = (long)((now - p->start) * (1 - part) / part + 0.5);
    int width = sizeof FULL - 1;
    char line[256];
    snprintf(line, sizeof line, "%3d%% [%-*.*s] %s, %s/s, %ld:%02ld left", (int)(100 * part), width,
             (int)(part * width), FULL, format_bytes((double)p->total).chars,
             format_bytes((double)p->done / (now - p->start)).chars, left / 60, left % 60);
    // A line that wraps could not be drawn over.
    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col > 0 ? window.ws_col - 1 : (int)sizeof line, line);
}

void begin_progress(progress *p, tv_copy_options *options)
{
    p->start = seconds();
    options->context = p;
    options->progress = isatty(STDERR_FILENO) ? advance : NULL;
}

double end_progress(const progress *p)
{
    if (p->drawn > 0)
        fputs("\r\033[K", stderr);
    return seconds() - p->start;
}
