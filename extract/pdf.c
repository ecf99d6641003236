/* The text of a PDF, from poppler's pdftotext, under the same budgets as a page. */
#include "extract/formats.h"

#include "base/file.h"
#include "extract/budget.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_TEXT_BYTES (64 * MIB)
#define LIBRARY_BYTES (256 * MIB) /* Its limit is on addresses, which its libraries and fonts take too. */
#define NOT_INSTALLED 127

[[noreturn]] static void run_pdftotext(int in, int out, size_t size)
{
    rlim_t memory = pdf_memory_budget(size) + LIBRARY_BYTES;
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    extractor_start_timer(size); /* It outlives exec. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST_TEXT_BYTES, MOST_TEXT_BYTES});
    setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
    execlp("pdftotext", "pdftotext", "-q", "-enc", "UTF-8", "-nopgbrk", "/dev/stdin", "-", (char *)NULL);
    _exit(NOT_INSTALLED);
}

static const char *convert(span pdf, int in, int out, buf *text)
{
    int status;
    pid_t child = in >= 0 && out >= 0 && file_write(in, pdf) ? fork() : -1;
    if (child == 0)
        run_pdftotext(in, out, pdf.len);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return "pdftotext could not be started";
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED)
        return "pdftotext is not installed (it comes with poppler-utils)";
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
        return EXTRACTOR_OVER_TIME;
    if (status || lseek(out, 0, SEEK_SET) < 0 || !file_read(out, MOST_TEXT_BYTES, text))
        return "the PDF is broken, locked or too large to read";
    return span_trim(buf_span(text)).len ? "" : "the PDF holds no text, and may be a scan";
}

bool pdf_extract(const document *doc, wanted want, effort how, extraction *out)
{
    if (!(want.parts & (WANT(PART_TEXT) | WANT(PART_MAIN_TEXT) | WANT(PART_MARKDOWN))))
        return true;
    if (how != IN_CHILD)
        return false;
    int in = memfd_create("pdf", MFD_CLOEXEC), result = memfd_create("text", MFD_CLOEXEC);
    buf text = {0};
    buf_add_text(&out->problem, convert(doc->body, in, result, &text));
    extraction_of_text(span_trim(buf_span(&text)), false, want.parts, out);
    buf_free(&text);
    close(in);
    close(result);
    return true;
}
