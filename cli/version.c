#include "cli/version.h"

#include "parser/tags.h"
#include "storage/store.h"

#include <ares.h>
#include <curl/curl.h>
#include <expat.h>
#include <jansson.h>
#include <libdeflate.h>
#include <libpsl.h>
#include <lmdb.h>
#include <microhttpd.h>
#include <nats/nats.h>
#include <openssl/crypto.h>
#include <unicode/uversion.h>
#include <uv.h>
#include <zip.h>
#include <zstd.h>

void write_version(buf *out)
{
    int lmdb[3];
    mdb_version(&lmdb[0], &lmdb[1], &lmdb[2]);
    buf_printf(out, "tiptoe %s (crawl format %d, %s link scanner)\n", TIPTOE_VERSION, FORMAT_VERSION,
               tags_instruction_set());
    buf_printf(out, "libcurl %s, OpenSSL %s, c-ares %s, libuv %s, libnats %s, libmicrohttpd %s\n",
               curl_version_info(CURLVERSION_NOW)->version, OpenSSL_version(OPENSSL_VERSION_STRING),
               ares_version(NULL), uv_version_string(), nats_GetVersion(), MHD_get_version());
    buf_printf(out, "LMDB %d.%d.%d, gumbo %s, %s, ICU %s, libpsl %.*s, jansson %s\n", lmdb[0], lmdb[1],
               lmdb[2], GUMBO_VERSION, XML_ExpatVersion(), U_ICU_VERSION,
               (int)strcspn(psl_get_version(), " "), psl_get_version(), jansson_version_str());
    buf_printf(out, "libdeflate %s, zstd %s, libzip %s\n", LIBDEFLATE_VERSION_STRING, ZSTD_versionString(),
               zip_libzip_version());
}
