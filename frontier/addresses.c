#include "frontier/addresses.h"

#include "base/digest.h"

#include <utlist.h>

#define FIRST_SLOWDOWN (500 * MILLISECOND)
#define MOST_SLOWDOWN (10 * SECOND)
#define MEMORY MINUTE /* Of an overload. */

struct address_turn {
    map_node node;
    usec last_sent, slowdown;
    usec overloaded_at, next_return;
    host_id overloaded_host;
    bool is_held;
    waiter *line;
    unsigned length;
};

static void forget(address_book *book, map_node *node)
{
    map_remove(&book->turns, node);
    free(OWNER_OF(node, address_turn, node));
}

void addresses_free(address_book *book)
{
    while (book->turns.oldest)
        forget(book, book->turns.oldest);
}

static usec gap_of(const address_book *book, const address_turn *turn)
{
    return MAX(book->delay, turn->slowdown);
}

static usec free_at(const address_book *book, const address_turn *turn)
{
    return turn->last_sent + gap_of(book, turn);
}

/* Each new address pays for a look at two old ones, so the book stays as small as the crawl's present. */
static void sweep(address_book *book, usec now)
{
    for (int i = 0; i < 2 && book->turns.oldest; i++) {
        map_node *node = book->turns.oldest;
        const address_turn *turn = OWNER_OF(node, address_turn, node);
        if (!turn->is_held && !turn->line && now > MAX(free_at(book, turn), turn->overloaded_at + MEMORY)) {
            forget(book, node);
        } else {
            map_remove(&book->turns, node);
            map_add(&book->turns, node, node->key);
        }
    }
}

static address_turn *find(const address_book *book, const ip_address *address)
{
    map_node *node = book->turns.oldest ? map_find(&book->turns, hash_of(address_span(address), 0)) : NULL;
    return node ? OWNER_OF(node, address_turn, node) : NULL;
}

static address_turn *find_or_add(address_book *book, const ip_address *address, usec now)
{
    address_turn *turn = find(book, address);
    if (turn)
        return turn;
    sweep(book, now);
    turn = mem_zeroed(sizeof *turn);
    turn->last_sent = book->start;
    map_add(&book->turns, &turn->node, hash_of(address_span(address), 0));
    return turn;
}

static void call_first(const address_book *book, const address_turn *turn)
{
    if (turn->line && !turn->is_held)
        book->call(book->context, turn->line, free_at(book, turn));
}

static void leave_line(address_book *book, waiter *w)
{
    address_turn *turn = w->line;
    if (!turn)
        return;
    bool was_first = turn->line == w;
    DL_DELETE(turn->line, w);
    turn->length--;
    w->line = NULL;
    if (was_first)
        call_first(book, turn);
}

bool addresses_claim(address_book *book, waiter *w, const ip_address *address, usec now,
                     unsigned longest_line, usec *come_back)
{
    address_turn *turn = book->delay ? find_or_add(book, address, now) : find(book, address);
    *come_back = 0;
    if (w->line != turn || (turn && !gap_of(book, turn)))
        leave_line(book, w);
    if (!turn || !gap_of(book, turn))
        return true;
    if (!turn->is_held && now >= free_at(book, turn) && (!turn->line || turn->line == w)) {
        turn->is_held = true;
        w->held = turn;
        leave_line(book, w);
        return true;
    }
    if (!w->line && turn->length >= longest_line) {
        /* They return as fast as the address can serve them, beginning when half of the line is gone. */
        usec gap = gap_of(book, turn);
        *come_back = turn->next_return = MAX(turn->next_return + gap, now + gap * (turn->length / 2));
        return false;
    }
    if (!w->line) {
        DL_APPEND(turn->line, w);
        turn->length++;
        w->line = turn;
    }
    if (turn->line == w)
        call_first(book, turn);
    return false;
}

void addresses_release(address_book *book, waiter *w, const ip_address *used, usec now)
{
    leave_line(book, w);
    address_turn *charged = !used ? NULL : book->delay ? find_or_add(book, used, now) : find(book, used);
    if (charged)
        charged->last_sent = now;
    if (w->held) {
        w->held->is_held = false;
        call_first(book, w->held);
        w->held = NULL;
    }
}

void addresses_note_reply(address_book *book, const ip_address *address, host_id host, bool overloaded,
                          usec now)
{
    address_turn *turn = overloaded ? find_or_add(book, address, now) : find(book, address);
    if (!turn)
        return;
    if (!overloaded) {
        turn->slowdown = turn->slowdown > 10 * MILLISECOND ? turn->slowdown - turn->slowdown / 4 : 0;
        return;
    }
    if (turn->overloaded_at && turn->overloaded_host != host && now < turn->overloaded_at + MEMORY) {
        turn->slowdown = MIN(MAX(2 * gap_of(book, turn), FIRST_SLOWDOWN), MOST_SLOWDOWN);
        turn->last_sent = now;
    }
    turn->overloaded_host = host;
    turn->overloaded_at = now;
}
