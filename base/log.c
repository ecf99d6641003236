#include "base/log.h"

#include "base/file.h"

#include <pthread.h>
#include <unicode/utf8.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_shown;

static bool steers_terminal(UChar32 c)
{
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

void terminal_escape(buf *out, span text)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        UChar32 c;
        U8_NEXT(bytes, at, text.len, c);
        if (!steers_terminal(c))
            buf_add(out, (span){text.ptr + start, at - start});
        else
            for (size_t i = start; i < at; i++)
                buf_printf(out, "\\x%02x", bytes[i]);
    }
}

void terminal_escape_lines(buf *out, span text)
{
    while (text.len) {
        size_t len = 0;
        while (len < text.len && text.ptr[len] != '\t' && text.ptr[len] != '\n')
            len++;
        span run = span_first(text, len), separator = span_first(span_after(text, len), 1);
        terminal_escape(out, span_first(run, len - (span_ends(run, "\r") && span_is(separator, "\n"))));
        buf_add(out, separator);
        text = span_after(text, len + 1);
    }
}

[[gnu::format(printf, 2, 0)]] static void add_line(buf *out, const char *format, va_list args)
{
    buf raw = {0};
    buf_vprintf(&raw, format, args);
    terminal_escape(out, buf_span(&raw));
    buf_add_char(out, '\n');
    buf_free(&raw);
}

void terminal_line(buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(out, format, args);
    va_end(args);
}

static void write_stderr(span text, bool is_progress)
{
    pthread_mutex_lock(&lock);
    /* There is nowhere left to report a failure of these. */
    if (progress_shown)
        file_write(STDERR_FILENO, SPAN("\r\033[K"));
    file_write(STDERR_FILENO, text);
    progress_shown = is_progress;
    pthread_mutex_unlock(&lock);
}

void say(const char *format, ...)
{
    buf line = {0};
    buf_add_text(&line, "tiptoe: ");
    va_list args;
    va_start(args, format);
    add_line(&line, format, args);
    va_end(args);
    say_lines(buf_span(&line));
    buf_free(&line);
}

void say_lines(span lines)
{
    write_stderr(lines, false);
}

void say_progress(span line)
{
    write_stderr(line, true);
}
