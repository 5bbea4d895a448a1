// What the commands of the `tenview` program share.
#pragma once

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/tenview.h>

enum {
    EXIT_DIFFERENT = 1,
    EXIT_ERROR = 2
};

/// One option, as it was given.
typedef struct given_option {
    int key;
    const char *name;
    const char *value;
} given_option;

typedef struct arguments {
    char **files;
    given_option *options; ///< in order
    int option_count;
} arguments;

typedef struct command {
    const char *name;
    const char *summary;
    const char *help;
    const struct option *options; ///< each has its key in `val`
    int file_count;
    const char *files; ///< for messages
    /// Sets `*exit_status` if that is not to be 0.
    tv_status (*run)(const arguments *given, int *exit_status);
} command;

extern const command INFO_COMMAND, COPY_COMMAND, DIFF_COMMAND, SHOW_COMMAND, DEVICES_COMMAND,
    KERNEL_COMMAND;

/// True if the axes are as they were, or with `reversed` in reverse.
static inline bool is_ordered(const tv_extents *order, bool reversed)
{
    for (int i = 0; i < order->rank; i++)
        if (order->v[i] != (reversed ? order->rank - 1 - i : i))
            return false;
    return true;
}

static inline bool has_axis_names(const tv_view *view)
{
    for (int i = 0; i < tv_rank(view); i++)
        if (tv_axis_name(view, i))
            return true;
    return false;
}

/// True of a failure that says nothing about a file's content or the user's request.
static inline bool is_system_failure(tv_status status)
{
    return status == TV_ERR_MEMORY || status == TV_ERR_IO;
}

#define AUTO_QUANTIZATION __attribute__((cleanup(tv_quantization_release))) tv_quantization

// main.c

/// Options for a copy that Ctrl-C cancels.
tv_copy_options interruptible(void);

/// The last option with this key, or NULL.
const given_option *find_option(const arguments *given, int key);

// messages.c

/// Prints text that came from a user or a file, with control characters made visible.
void print_text(FILE *stream, const char *text);

/// Takes one character of such text, and returns what is printed for it.
typedef struct visible_char {
    char chars[8];
} visible_char;
visible_char next_visible(const char **text);

/// These tell the user something, or the last failure, on the standard error stream.
__attribute__((format(printf, 1, 2))) void print_note(const char *format, ...);
void print_failure(void);

static inline tv_status out_of_memory(void)
{
    tv_fail(TV_ERR_MEMORY, "out of memory");
    return TV_ERR_MEMORY;
}

/// Adds advice to the message of TV_ERR_EXISTS.
tv_status suggest_force(tv_status status);

/// Puts the option in front of the message of a failure.
tv_status blame(const given_option *option, tv_status status);

// progress.c

typedef struct progress {
    int64_t done, total;
    double start, drawn; ///< in seconds
} progress;

/// Starts the clock. If the standard error stream is a terminal, the copy then draws a bar there.
void begin_progress(progress *p, tv_copy_options *options);

/// Removes the bar, and returns the seconds since the start.
double end_progress(const progress *p);

/// "12.3 MB"
typedef struct size_text {
    char chars[32];
} size_text;
size_text format_bytes(double bytes);

// parse.c

/// Splits PATH:NAME at the first colon that has an acceptable path before it, unless all of the
/// argument is a file. Sets a path to free(), and a name or NULL.
tv_status split_name(const char *argument, bool (*acceptable)(const char *path), char **path,
                     const char **name);

/// Integers as people list them: "2,0,1", "2 0 1", "(2, 0, 1)", "[2, 0, 1]" or "2x3".
tv_status parse_integers(const char *text, tv_extents *values);

/// A NumPy subscript, with or without its brackets: "0:10, ::2, ..., -1, None".
enum {
    MAX_SELECTORS = 2 * TV_MAX_RANK + 1
};
tv_status parse_subscript(const char *text, tv_selector selectors[MAX_SELECTORS], size_t *count);

/// Pairs of widths as np.pad takes them, with or without its brackets: one width, one pair, or a
/// pair for each axis.
tv_status parse_widths(const char *text, int rank, tv_padding *widths);

/// Returns a vector of the numbers in a list such as "0.5, 1e-3, 1/255". It is float64, or for one
/// integer int64.
tv_view *parse_numbers(const char *text);

tv_status parse_real(const char *text, double *value);

/// A number of bytes: "1000", "64M", "1.5 GiB". K, M, G and T are powers of 1024.
tv_status parse_bytes(const char *text, size_t *bytes);
