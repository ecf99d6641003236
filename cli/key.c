#include "base/log.h"
#include "cli/command.h"
#include "fetch/signer.h"

#include <unistd.h>

static int run(invocation *call)
{
    error err;
    const char *path = call->arguments[0];
    bool is_new = access(path, F_OK) != 0;
    signer *s = !is_new || signer_make_key(path, &err) ? signer_new(path, NULL, &err) : NULL;
    if (!s)
        return fail_work(&err);
    if (is_new)
        say("the private key is in %s. Publish what follows at https://YOUR.SITE" SIGNATURE_DIRECTORY_PATH,
            path);
    json_t *directory = signer_directory(s);
    signer_free(s);
    return print_json(directory, true, NULL);
}

const command KEY_COMMAND = {
    "key",
    "FILE",
    1,
    1,
    "Make a key for signing requests, and print its public directory",
    "A key that is already in FILE is kept. Publish the directory at " SIGNATURE_DIRECTORY_PATH
    ", as application/http-message-signatures-directory+json.",
    "tiptoe key crawler.pem > http-message-signatures-directory\n"
    "tiptoe crawl seeds.txt --sign-key crawler.pem --signature-agent https://example.com",
    .run = run};
