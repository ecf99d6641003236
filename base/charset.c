#include "base/charset.h"

#include <iconv.h>
#include <stdio.h>
#include <unicode/ucasemap.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

#define LEAST_CONFIDENCE 10 /* Which is what ICU gives an encoding that the bytes merely fit. */
/* In Chinese, Japanese and Korean encodings, up to a third of the characters pass for UTF-8. */
#define VALID_FOR_A_STRAY 2

#define ISO_8859(n) "iso-8859-" #n " iso8859-" #n " iso8859" #n " iso_8859-" #n
#define WINDOWS(n) "windows-" #n " cp" #n " x-cp" #n

static const charset charsets[] = {
    {"UTF-8", "UTF-8", "utf-8 utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8"},
    {"UTF-16LE", "UTF-16LE", "utf-16le utf-16 unicode csunicode ucs-2 iso-10646-ucs-2 unicodefeff"},
    {"UTF-16BE", "UTF-16BE", "utf-16be unicodefffe"},
    {"windows-1252", "windows-1252",
     WINDOWS(1252) " " ISO_8859(1) " iso_8859-1:1987 latin1 l1 csisolatin1 iso-ir-100 ascii us-ascii "
                                   "ansi_x3.4-1968 cp819 ibm819 x-user-defined"},
    {"IBM866", "ibm-866", "ibm866 866 cp866 csibm866"},
    {"ISO-8859-2", "ISO-8859-2", ISO_8859(2) " iso_8859-2:1987 latin2 l2 csisolatin2 iso-ir-101"},
    {"ISO-8859-3", "ISO-8859-3", ISO_8859(3) " iso_8859-3:1988 latin3 l3 csisolatin3 iso-ir-109"},
    {"ISO-8859-4", "ISO-8859-4", ISO_8859(4) " iso_8859-4:1988 latin4 l4 csisolatin4 iso-ir-110"},
    {"ISO-8859-5", "ISO-8859-5", ISO_8859(5) " iso_8859-5:1988 cyrillic csisolatincyrillic iso-ir-144"},
    {"ISO-8859-6", "ISO-8859-6",
     ISO_8859(6) " iso_8859-6:1987 iso-8859-6-e iso-8859-6-i arabic asmo-708 ecma-114 csiso88596e "
                 "csiso88596i csisolatinarabic iso-ir-127"},
    {"ISO-8859-7", "ISO-8859-7",
     ISO_8859(7) " iso_8859-7:1987 greek greek8 ecma-118 elot_928 csisolatingreek iso-ir-126 sun_eu_greek"},
    {"ISO-8859-8", "ISO-8859-8",
     ISO_8859(8) " iso_8859-8:1988 iso-8859-8-e hebrew visual csiso88598e csisolatinhebrew iso-ir-138"},
    {"ISO-8859-8-I", "ISO-8859-8", "iso-8859-8-i logical csiso88598i"},
    {"ISO-8859-10", "ISO-8859-10", "iso-8859-10 iso8859-10 iso885910 latin6 l6 csisolatin6 iso-ir-157"},
    {"ISO-8859-13", "ISO-8859-13", "iso-8859-13 iso8859-13 iso885913"},
    {"ISO-8859-14", "ISO-8859-14", "iso-8859-14 iso8859-14 iso885914"},
    {"ISO-8859-15", "ISO-8859-15", ISO_8859(15) " l9 csisolatin9"},
    {"ISO-8859-16", NULL, "iso-8859-16"},
    {"KOI8-R", "KOI8-R", "koi8-r koi8_r koi8 koi cskoi8r"},
    {"KOI8-U", "KOI8-U", "koi8-u koi8-ru"},
    {"macintosh", "macintosh", "macintosh mac x-mac-roman csmacintosh"},
    {"windows-874", "windows-874", "windows-874 dos-874 tis-620 iso-8859-11 iso8859-11 iso885911"},
    {"windows-1250", "windows-1250", WINDOWS(1250)},
    {"windows-1251", "windows-1251", WINDOWS(1251)},
    {"windows-1253", "windows-1253", WINDOWS(1253)},
    {"windows-1254", "windows-1254",
     WINDOWS(1254) " " ISO_8859(9) " iso_8859-9:1989 latin5 l5 csisolatin5 iso-ir-148"},
    {"windows-1255", "windows-1255", WINDOWS(1255)},
    {"windows-1256", "windows-1256", WINDOWS(1256)},
    {"windows-1257", "windows-1257", WINDOWS(1257)},
    {"windows-1258", "windows-1258", WINDOWS(1258)},
    {"x-mac-cyrillic", "x-mac-cyrillic", "x-mac-cyrillic x-mac-ukrainian"},
    {"GBK", "gb18030", "gbk x-gbk gb2312 gb_2312 gb_2312-80 chinese csgb2312 csiso58gb231280 iso-ir-58"},
    {"gb18030", "gb18030", "gb18030"},
    {"Big5", "Big5-HKSCS", "big5 big5-hkscs cn-big5 csbig5 x-x-big5"},
    {"EUC-JP", "EUC-JP", "euc-jp x-euc-jp cseucpkdfmtjapanese"},
    {"ISO-2022-JP", "ISO-2022-JP", "iso-2022-jp csiso2022jp"},
    {"Shift_JIS", "windows-31j", "shift_jis shift-jis sjis x-sjis ms932 ms_kanji windows-31j csshiftjis"},
    {"EUC-KR", "windows-949",
     "euc-kr windows-949 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 cseuckr csksc56011987 "
     "iso-ir-149"},
    /* Browsers refuse these three for fear of scripts. A crawler can read them. */
    {"ISO-2022-KR", "ISO-2022-KR", "iso-2022-kr csiso2022kr"},
    {"ISO-2022-CN", "ISO-2022-CN-EXT", "iso-2022-cn iso-2022-cn-ext"},
    {"HZ-GB-2312", "HZ", "hz-gb-2312"},
};

const charset *const CHARSET_UTF8 = &charsets[0], *const CHARSET_UTF16LE = &charsets[1],
                     *const CHARSET_UTF16BE = &charsets[2], *const CHARSET_LATIN = &charsets[3];

const charset *charset_by_label(span label)
{
    label = span_trim(label);
    for (size_t i = 0; label.len && i < COUNT_OF(charsets); i++)
        if (span_among(label, charsets[i].labels))
            return &charsets[i];
    return NULL;
}

const charset *charset_take_bom(span *text)
{
    static const char *const marks[] = {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (span_starts(*text, span_of(marks[i]))) {
            *text = span_after(*text, strlen(marks[i]));
            return &charsets[i];
        }
    }
    return NULL;
}

bool charset_keeps_ascii(const charset *c)
{
    return c != CHARSET_UTF16LE && c != CHARSET_UTF16BE && strncmp(c->name, "ISO-2022", 8) != 0 &&
           strncmp(c->name, "HZ", 2) != 0;
}

bool is_utf8(span text)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    for (size_t at = 0; at < text.len;) {
        if (at + 32 <= text.len && span_is_ascii((span){text.ptr + at, 32})) {
            at += 32;
            continue;
        }
        for (size_t stop = MIN(text.len, at + 32); at < stop;) {
            UChar32 c;
            U8_NEXT(bytes, at, text.len, c);
            if (c < 0)
                return false;
        }
    }
    return true;
}

bool is_mostly_utf8(span text)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    size_t valid = 0, malformed = 0;
    for (size_t at = 0; at < text.len;) {
        UChar32 c;
        U8_NEXT(bytes, at, text.len, c);
        valid += c >= 0x80;
        malformed += c < 0;
    }
    return valid >= VALID_FOR_A_STRAY * malformed;
}

const charset *charset_detect(span bytes)
{
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = mem_checked(ucsdet_open(&status));
    ucsdet_setText(detector, bytes.ptr, (int32_t)MIN(bytes.len, MIB), &status);
    const UCharsetMatch *match = ucsdet_detect(detector, &status);
    bool is_likely = match && ucsdet_getConfidence(match, &status) > LEAST_CONFIDENCE;
    const charset *found = is_likely ? charset_by_label(span_of(ucsdet_getName(match, &status))) : NULL;
    ucsdet_close(detector);
    return found && charset_keeps_ascii(found) ? found : NULL;
}

static UConverter *open_converter(const char *name)
{
    UErrorCode status = U_ZERO_ERROR;
    return mem_checked(ucnv_open(name, &status));
}

static void convert(UConverter *from, UConverter *to, span in, buf *out)
{
    UChar pivot[1024], *pivot_read = pivot, *pivot_write = pivot;
    const char *source = in.len ? in.ptr : "", *end = source + in.len;
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    for (bool first = true; status == U_BUFFER_OVERFLOW_ERROR; first = false) {
        size_t room = (size_t)(end - source) + 64;
        char *start = buf_room(out, room), *target = start;
        status = U_ZERO_ERROR;
        ucnv_convertEx(to, from, &target, start + room, &source, end, pivot, &pivot_read, &pivot_write,
                       pivot + COUNT_OF(pivot), (UBool)first, true, &status);
        out->len += (size_t)(target - start);
    }
    ucnv_close(from);
    ucnv_close(to);
}

/* For a single-byte encoding. It stops at a character that `to` lacks. */
static bool convert_with_iconv(const char *from, const char *to, span in, buf *out)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        mem_exhausted();
    size_t room = in.len * U8_MAX_LENGTH, left = room;
    char *source = (char *)in.ptr, *target = buf_room(out, room);
    iconv(converter, &source, &in.len, &target, &left);
    iconv_close(converter);
    out->len += in.len ? 0 : room - left;
    return !in.len;
}

/* ICU's own substitute is U+001A in some encodings. */
static void write_replacement(const void *context, UConverterToUnicodeArgs *args, const char *bytes,
                              int32_t len, UConverterCallbackReason reason, UErrorCode *status)
{
    (void)context, (void)bytes, (void)len;
    static const UChar replacement = 0xfffd;
    if (reason <= UCNV_IRREGULAR) {
        *status = U_ZERO_ERROR;
        ucnv_cbToUWriteUChars(args, &replacement, 1, 0, status);
    }
}

void charset_decode(const charset *c, span bytes, buf *out)
{
    if (c == CHARSET_UTF8 ? is_utf8(bytes) : charset_keeps_ascii(c) && span_is_ascii(bytes)) {
        buf_add(out, bytes);
        return;
    }
    if (!c->converter) {
        convert_with_iconv(c->name, "UTF-8", bytes, out);
        return;
    }
    UErrorCode status = U_ZERO_ERROR;
    UConverter *from = open_converter(c->converter);
    ucnv_setToUCallBack(from, write_replacement, NULL, NULL, NULL, &status);
    convert(from, open_converter("UTF-8"), bytes, out);
}

static void write_reference(const void *context, UConverterFromUnicodeArgs *args, const UChar *units,
                            int32_t len, UChar32 code_point, UConverterCallbackReason reason,
                            UErrorCode *status)
{
    (void)context, (void)units, (void)len;
    if (reason > UCNV_IRREGULAR)
        return;
    char text[32];
    UChar wide[32];
    int count = snprintf(text, sizeof text, "%%26%%23%d%%3B", (int)code_point);
    u_charsToUChars(text, wide, count);
    const UChar *from = wide;
    *status = U_ZERO_ERROR;
    ucnv_cbFromUWriteUChars(args, &from, wide + count, 0, status);
}

void charset_encode_query(const charset *c, span text, buf *out)
{
    if (!c->converter && convert_with_iconv("UTF-8", c->name, text, out))
        return;
    if (!c->converter || c == CHARSET_UTF8 || c == CHARSET_UTF16LE || c == CHARSET_UTF16BE) {
        buf_add(out, text);
        return;
    }
    UErrorCode status = U_ZERO_ERROR;
    UConverter *to = open_converter(c->converter);
    ucnv_setFromUCallBack(to, write_reference, NULL, NULL, NULL, &status);
    convert(open_converter("UTF-8"), to, text, out);
}

span whole_characters(span text, size_t most)
{
    while (most && most < text.len && (text.ptr[most] & 0xc0) == 0x80)
        most--;
    return span_first(text, most);
}

void fold_case(span text, buf *out)
{
    UErrorCode status = U_ZERO_ERROR;
    UCaseMap *map = mem_checked(ucasemap_open("", 0, &status));
    int32_t len = (int32_t)MIN(text.len, (size_t)INT32_MAX / 3);
    buf_grow(out, 3 * (size_t)len + 1); /* A letter can become three. */
    out->len += (size_t)ucasemap_utf8FoldCase(map, out->ptr + out->len, 3 * len, text.ptr, len, &status);
    ucasemap_close(map);
}
