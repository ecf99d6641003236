#include "schedule/addresses.h"

#include "base/digest.h"

#include <utlist.h>

#define FIRST_SLOWDOWN (500 * MILLISECOND)
#define MOST_SLOWDOWN (10 * SECOND)
#define MEMORY MINUTE /* Of an overload. */
#define POLLED_HOSTS 16
#define OVERLOADED_PERCENT 60

/* Two in line keep an address busy. More are let in while places are plenty, so that more sites begin. */
#define SHORT_LINE 2
#define LONG_LINE 32
#define CALLS_AT_ONCE (20 * MILLISECOND)

#define FIRST_GUESS_CONNECT (250 * MILLISECOND)
#define MOST_USUAL_CONNECT SECOND

struct address_state {
    map_node node;
    usec last_sent, slowdown, overloaded_at;
    waiter *holder;
    usec held_until, usual_connect;
    waiter *line;
    unsigned length;

    buf turned_away; /* Of host_id, from `called` on. */
    size_t called;
    heap_node next_call;

    struct {
        host_id host;
        bool is_overloaded;
    } poll[POLLED_HOSTS]; /* The last word of the hosts that have answered lately. */
    unsigned next_polled;
};

static void forget(address_book *book, address_state *a)
{
    map_remove(&book->addresses, &a->node);
    buf_free(&a->turned_away);
    free(a);
}

void addresses_free(address_book *book)
{
    while (book->addresses.oldest)
        forget(book, OWNER_OF(book->addresses.oldest, address_state, node));
    heap_free(&book->crowded);
}

static usec gap_of(const address_book *book, const address_state *a)
{
    return MAX(book->delay, a->slowdown);
}

static usec free_at(const address_book *book, const address_state *a)
{
    return MAX(a->last_sent + gap_of(book, a), a->holder ? a->held_until : 0);
}

/* Each new address pays for a look at two old ones, so the book stays as small as the crawl's present. */
static void sweep(address_book *book, usec now)
{
    for (int i = 0; i < 2 && book->addresses.oldest; i++) {
        address_state *a = OWNER_OF(book->addresses.oldest, address_state, node);
        if (!a->holder && !a->line && !a->turned_away.len &&
            now > MAX(free_at(book, a), a->overloaded_at) + MEMORY)
            forget(book, a);
        else
            map_renew(&book->addresses, &a->node);
    }
}

static address_state *find(address_book *book, const ip_address *address, bool adds, usec now)
{
    if (!adds && !book->addresses.oldest)
        return NULL;
    uint64_t key = hash_of(address_span(address), 0);
    map_node *node = map_find(&book->addresses, key);
    if (node || !adds)
        return node ? OWNER_OF(node, address_state, node) : NULL;
    sweep(book, now);
    address_state *a = mem_zeroed(sizeof *a);
    a->last_sent = book->start;
    a->usual_connect = FIRST_GUESS_CONNECT;
    map_add(&book->addresses, &a->node, key);
    return a;
}

static void call_first(const address_book *book, const address_state *a)
{
    if (a->line)
        book->call(book->context, a->line, free_at(book, a));
}

static void leave_line(address_book *book, waiter *w)
{
    address_state *a = w->line;
    if (!a)
        return;
    bool was_first = a->line == w;
    DL_DELETE(a->line, w);
    a->length--;
    book->in_line--;
    w->line = NULL;
    if (was_first)
        call_first(book, a);
}

static bool line_is_full(const address_book *book, const address_state *a)
{
    return a->length >= (book->in_line > book->places / 4 ? SHORT_LINE : LONG_LINE);
}

/* A host that hangs on connecting keeps the others waiting only as long as connecting takes here. */
static void hold(address_book *book, address_state *a, waiter *w, usec now)
{
    if (a->holder) {
        a->holder->held = NULL;
        a->holder->was_displaced = true;
    }
    a->holder = w;
    a->held_until = now + gap_of(book, a) + 2 * MAX(a->usual_connect, w->slow_connect);
    w->held = a;
    w->claimed_at = now;
    w->is_served = true;
    leave_line(book, w);
}

static claim turn_away(address_book *book, address_state *a, const waiter *w, usec now)
{
    if (!a->turned_away.len)
        heap_put(&book->crowded, &a->next_call, now + gap_of(book, a));
    BUF_PUSH(&a->turned_away, w->host);
    book->turned_away++;
    return ADDRESS_TURNED_AWAY;
}

claim addresses_claim(address_book *book, waiter *w, const ip_address *address, usec now)
{
    address_state *a = find(book, address, book->delay, now);
    bool is_open = !a || !gap_of(book, a);
    w->was_displaced = false;
    if (w->line != a || is_open)
        leave_line(book, w);
    if (is_open)
        return ADDRESS_TAKEN;
    if (!w->line && !w->is_served && (a->turned_away.len || line_is_full(book, a)))
        return turn_away(book, a, w, now);
    if (now >= free_at(book, a) && (!a->line || a->line == w)) {
        hold(book, a, w, now);
        return ADDRESS_TAKEN;
    }
    if (!w->line) {
        DL_APPEND(a->line, w);
        a->length++;
        book->in_line++;
        w->line = a;
    }
    if (a->line == w)
        call_first(book, a);
    return ADDRESS_IN_LINE;
}

bool address_is_crowded(const waiter *holder)
{
    return holder->held && holder->held->turned_away.len;
}

void addresses_release(address_book *book, waiter *w, bool has_knocked, usec now)
{
    address_state *a = w->held;
    leave_line(book, w);
    if (!a)
        return;
    a->last_sent = has_knocked ? now : a->last_sent;
    a->holder = NULL;
    w->held = NULL;
    call_first(book, a);
}

bool addresses_send(address_book *book, waiter *w, const ip_address *used, usec now)
{
    address_state *a = find(book, used, book->delay, now);
    usec took = now - w->claimed_at;
    if (a && w->was_displaced && (a->holder || now < free_at(book, a))) {
        w->slow_connect = took; /* Its next hold is long enough. */
        return false;
    }
    /* Most requests find their connection open, so the usual time is the longest of late, not the mean. */
    if (a && w->held == a && !w->slow_connect)
        a->usual_connect = MAX(MIN(took, MOST_USUAL_CONNECT), a->usual_connect - a->usual_connect / 32);
    if (a)
        a->last_sent = now;
    addresses_release(book, w, false, now);
    return true;
}

static host_id call_next(address_book *book, address_state *a)
{
    host_id host = BUF_ITEMS(a->turned_away, host_id)[a->called++];
    size_t done = a->called * sizeof host;
    book->turned_away--;
    if (2 * done >= a->turned_away.len) {
        memmove(a->turned_away.ptr, a->turned_away.ptr + done, a->turned_away.len -= done);
        a->called = 0;
    }
    if (!a->turned_away.len)
        heap_remove(&a->next_call);
    return host;
}

/* An address calls hosts no faster than it can serve them. */
host_id addresses_call_host(address_book *book, usec now, usec *ask_again)
{
    heap_node *top;
    while ((top = heap_top(&book->crowded)) && top->key <= now) {
        address_state *a = OWNER_OF(top, address_state, next_call);
        if (!line_is_full(book, a)) {
            heap_put(&book->crowded, top, MAX(top->key, now - CALLS_AT_ONCE) + gap_of(book, a));
            return call_next(book, a);
        }
        heap_put(&book->crowded, top, now + MAX(gap_of(book, a), CALLS_AT_ONCE));
    }
    *ask_again = top ? MAX(top->key, now + CALLS_AT_ONCE) : NEVER;
    return 0;
}

/* Gives whether most of the hosts, and more than one, say that they are overloaded. */
static bool poll_host(address_state *a, host_id host, bool overloaded)
{
    unsigned at = 0, polled = 0, agreeing = 0;
    while (at < POLLED_HOSTS && a->poll[at].host != host)
        at++;
    at = at < POLLED_HOSTS ? at : a->next_polled++ % POLLED_HOSTS;
    a->poll[at].host = host;
    a->poll[at].is_overloaded = overloaded;
    for (unsigned i = 0; overloaded && i < POLLED_HOSTS; i++) {
        polled += a->poll[i].host != 0;
        agreeing += a->poll[i].is_overloaded;
    }
    return agreeing > 1 && agreeing * 100 > polled * OVERLOADED_PERCENT;
}

void addresses_note_reply(address_book *book, const ip_address *address, host_id host, bool overloaded,
                          usec now)
{
    address_state *a = find(book, address, overloaded, now);
    if (!a)
        return;
    if (poll_host(a, host, overloaded)) {
        a->slowdown = MIN(MAX(2 * gap_of(book, a), FIRST_SLOWDOWN), MOST_SLOWDOWN);
        a->last_sent = now;
    } else {
        a->slowdown = a->slowdown > 10 * MILLISECOND ? a->slowdown / 2 : 0;
    }
    a->overloaded_at = overloaded ? now : a->overloaded_at;
}
