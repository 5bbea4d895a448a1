// The `tenview` program: finds the command, collects its arguments, and reports failure.
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <strings.h>

static const command *const COMMANDS[] = {&INFO_COMMAND, &COPY_COMMAND,    &DIFF_COMMAND,
                                          &SHOW_COMMAND, &DEVICES_COMMAND, &KERNEL_COMMAND};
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

const given_option *find_option(const arguments *given, int key)
{
    for (int i = given->option_count - 1; i >= 0; i--)
        if (given->options[i].key == key)
            return &given->options[i];
    return NULL;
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
    const char *letters = c == &SHOW_COMMAND ? ":o:" : ":";
    for (int key; (key = getopt_long(argc, argv, letters, c->options, NULL)) != -1;) {
        if (key == ':')
            return tv_fail(TV_ERR_ARGUMENT, "%s needs a value", argv[optind - 1]);
        if (key == '?' && optopt != 0 && strncmp(argv[optind - 1], "--", 2) != 0)
            return tv_fail(TV_ERR_ARGUMENT, "unknown option '-%c'; see 'tenview %s --help'", optopt,
                           c->name);
        if (key == '?')
            return tv_fail(TV_ERR_ARGUMENT, "unknown option '%s'; see 'tenview %s --help'",
                           argv[optind - 1], c->name);
        const struct option *known = c->options;
        while (known->val != key)
            known++;
        given->options[given->option_count++] = (given_option){key, known->name, optarg};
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
        return out_of_memory();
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
    print_failure();
    return EXIT_ERROR;
}
