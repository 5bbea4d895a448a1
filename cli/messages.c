// What the program says to its user: text that is safe for a terminal, notes, and failures.
#include "cli.h"

#include <stdarg.h>

visible_char next_visible(const char **text)
{
    const unsigned char *c = (const unsigned char *)(*text)++;
    visible_char result = {{(char)*c}};
    if (*c == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) // the second range of controls, in UTF-8
        snprintf(result.chars, sizeof result.chars, "\\u%04x", (unsigned char)*(*text)++);
    else if (*c == 0x7f) // as JSON has it, which leaves only these two kinds unescaped
        snprintf(result.chars, sizeof result.chars, "\\u007f");
    else if (*c < ' ')
        snprintf(result.chars, sizeof result.chars, "\\x%02x", *c);
    return result;
}

void print_text(FILE *stream, const char *text)
{
    while (*text)
        fputs(next_visible(&text).chars, stream);
}

static void tell(const char *prefix, const char *text)
{
    fputs(prefix, stderr);
    print_text(stderr, text);
    fputc('\n', stderr);
}

void print_note(const char *format, ...)
{
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    tell("tenview: note: ", text);
}

void print_failure(void)
{
    // The library's advice about a quantized view ends its message, and names functions.
    const char *message = tv_last_error(), *advice = strrchr(message, ';');
    if (advice && strstr(advice, "stored()"))
        tv_fail(tv_last_status(), "%.*s; for the real values, put --dtype float32 first",
                (int)(advice - message), message);
    tell("tenview: ", tv_last_error());
}

tv_status suggest_force(tv_status status)
{
    return status == TV_ERR_EXISTS
               ? tv_fail(status, "%s; add --force to replace it", tv_last_error())
               : status;
}

tv_status blame(const given_option *option, tv_status status)
{
    if (status == TV_OK)
        return TV_OK;
    return tv_fail(status, "--%s %.200s: %s", option->name, option->value, tv_last_error());
}
