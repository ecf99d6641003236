/* parser/seed_file.h: seed files as people save them. docs/seeds.md has the forms. */
#pragma once

#include "base/error.h"
#include "parser/seed.h"

typedef struct {
    void (*found)(void *context, const seed *s);
    /* For a bad line, which begins FILE:LINE, and for a doubt about the whole file. */
    void (*complain)(void *context, const char *message);
    void *context;
} seed_listener;

/* Reads to the end, and closes the descriptor. False if it cannot be read or has no usable seed. */
bool seed_file_read(int fd, const char *name, const seed_listener *listener, error *err);

/* Reads an argument of a command: "-", a file, or a URL. */
bool seed_argument_read(const char *argument, const seed_listener *listener, error *err);
