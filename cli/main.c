// The `tenview` program: finds the command, collects its arguments, and reports failure.
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const command *const COMMANDS[] = {&INFO_COMMAND, &COPY_COMMAND, &DIFF_COMMAND,
                                          &DEVICES_COMMAND, &KERNEL_COMMAND};
enum {
    COMMAND_COUNT = sizeof COMMANDS / sizeof COMMANDS[0]
};

static volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

static bool is_interrupted(void *context)
{
    (void)context;
    return caught_signal != 0;
}

tv_copy_options interruptible(void)
{
    return (tv_copy_options){.cancelled = is_interrupted};
}

/// Lets a copy end in order, so that it removes its unfinished file.
static void catch_signals(void)
{
    static const int FATAL[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof FATAL / sizeof FATAL[0]; i++)
        if (signal(FATAL[i], note_signal) == SIG_IGN)
            signal(FATAL[i], SIG_IGN); // as under nohup
    signal(SIGXFSZ, SIG_IGN);
}

tv_view *open_tensor(const char *argument)
{
    // A colon belongs to the path unless what comes before it is a file.
    tv_view *view = NULL;
    const char *colon = access(argument, F_OK) == 0 ? NULL : strrchr(argument, ':');
    char *path = colon ? strndup(argument, (size_t)(colon - argument)) : NULL;
    if (path && access(path, F_OK) == 0)
        view = tv_open(path, &(tv_open_options){.name = colon + 1});
    else
        view = tv_open(argument, NULL);
    free(path);
    return view;
}

void print_text(FILE *stream, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) // the second range of controls, in UTF-8
            fprintf(stream, "\\u%04x", *++c);
        else if (*c < ' ' || *c == 0x7f)
            fprintf(stream, "\\x%02x", *c);
        else
            fputc(*c, stream);
    }
}

tv_status blame(const given_option *option, tv_status status)
{
    if (status == TV_OK)
        return TV_OK;
    return tv_fail(status, "--%s %.200s: %s", option->name, option->value, tv_last_error());
}

static void print_overview(FILE *stream)
{
    fputs("Usage: tenview COMMAND [ARGUMENTS]\n\nInspects, converts and compares tensors in "
          "files.\n\n",
          stream);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-9s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\n'tenview COMMAND --help' says more, and 'tenview --version' gives the version.\n"
          "Exit status: 0, 1 for a difference found, 2 for an error.\n",
          stream);
}

static const command *find_command(const char *name)
{
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcasecmp(name, COMMANDS[i]->name) == 0)
            return COMMANDS[i];
    tv_fail(TV_ERR_ARGUMENT, "unknown command '%s'; see 'tenview --help'", name);
    return NULL;
}

static tv_status collect(const command *c, int argc, char **argv, arguments *given)
{
    opterr = 0;
    for (int key, index = 0; (key = getopt_long(argc, argv, ":", c->options, &index)) != -1;) {
        if (key == ':')
            return tv_fail(TV_ERR_ARGUMENT, "%s needs a value", argv[optind - 1]);
        if (key == '?' && optopt != 0 && strncmp(argv[optind - 1], "--", 2) != 0)
            return tv_fail(TV_ERR_ARGUMENT, "unknown option '-%c'; see 'tenview %s --help'", optopt,
                           c->name);
        if (key == '?')
            return tv_fail(TV_ERR_ARGUMENT, "unknown option '%s'; see 'tenview %s --help'",
                           argv[optind - 1], c->name);
        given->options[given->option_count++] = (given_option){key, c->options[index].name, optarg};
    }
    given->files = argv + optind;
    if (argc - optind > c->file_count)
        return tv_fail(TV_ERR_ARGUMENT,
                       "%s takes %s, but '%s' follows; put quotes around a value with spaces",
                       c->name, c->files, given->files[c->file_count]);
    if (argc - optind < c->file_count)
        return tv_fail(TV_ERR_ARGUMENT, "%s needs %s; see 'tenview %s --help'", c->name, c->files,
                       c->name);
    return TV_OK;
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static tv_status dispatch(int argc, char **argv, int *exit_status)
{
    bool help = is_help(argv[0]) || strcasecmp(argv[0], "help") == 0;
    if (help && argc == 1) {
        print_overview(stdout);
        return TV_OK;
    }
    if (strcmp(argv[0], "--version") == 0) {
        const char *tier = tv_tier();
        if (tier)
            printf("tenview %s (%s, %d threads)\n", tv_version(), tier, tv_threads());
        return tier ? TV_OK : tv_last_status();
    }
    const command *c = find_command(argv[help]);
    if (!c)
        return TV_ERR_ARGUMENT;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        help |= is_help(argv[i]);
    if (help) {
        fputs(c->help, stdout);
        return TV_OK;
    }

    arguments given = {.options = calloc((size_t)argc, sizeof(given_option))};
    if (!given.options)
        return tv_fail(TV_ERR_MEMORY, "out of memory");
    tv_status status = collect(c, argc, argv, &given);
    if (status == TV_OK)
        status = c->run(&given, exit_status);
    free(given.options);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_ERROR;
    }
    catch_signals();
    int exit_status = EXIT_SUCCESS;
    tv_status status = dispatch(argc - 1, argv + 1, &exit_status);
    if (status == TV_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = tv_fail(TV_ERR_IO, "cannot write the output: %s", strerror(errno));
    if (caught_signal) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    if (status == TV_OK)
        return exit_status;
    fputs("tenview: ", stderr);
    print_text(stderr, tv_last_error());
    fputc('\n', stderr);
    return EXIT_ERROR;
}
