/* storage/successor.h: a copy of a crawl that takes the original's place in one step. */
#pragma once

#include "storage/store.h"

/* An empty store within the folder, which can be filled, closed, and put in the place of s. */
store *store_open_successor(const store *s, error *err);
bool store_install_successor(const store *s, error *err);
void store_drop_successor(const store *s);
/* Gives the present file a second name, so that it outlasts its successor's coming. */
bool store_keep_damaged_file(const store *s, error *err);
