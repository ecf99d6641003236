#include "storage/counters.h"

#define KEY_BYTES 16
#define VALUE_BYTES 4

static span key_of(counter c, char *bytes)
{
    wire_set_fixed(bytes, c.owner, 8);
    bytes[8] = (char)c.kind;
    wire_set_fixed(bytes + 9, c.subject, 7);
    return (span){bytes, KEY_BYTES};
}

counter counter_of_key(span key)
{
    return (counter){wire_fixed_at(key, 0, 8), (counter_kind)wire_fixed_at(key, 8, 1),
                     wire_fixed_at(key, 9, 7)};
}

uint64_t counter_get(txn *t, counter c)
{
    span value;
    txn_get(t, TABLE_PATTERNS, key_of(c, (char[KEY_BYTES]){0}), &value);
    return wire_fixed_at(value, 0, VALUE_BYTES);
}

void counter_set(txn *t, counter c, uint64_t value)
{
    char key[KEY_BYTES], bytes[VALUE_BYTES];
    wire_set_fixed(bytes, MIN(value, UINT32_MAX), sizeof bytes);
    if (value)
        txn_put(t, TABLE_PATTERNS, key_of(c, key), (span){bytes, sizeof bytes});
    else
        txn_delete(t, TABLE_PATTERNS, key_of(c, key));
}

bool counter_raise(txn *t, counter c, uint64_t most)
{
    uint64_t count = counter_get(t, c);
    if (count < most)
        counter_set(t, c, count + 1);
    return count < most;
}
