/* base/file.h: whole reads and writes. A function that returns false or -1 leaves errno set. */
#pragma once

#include "base/buf.h"

bool file_write(int fd, span bytes);
/* Appends up to `most` bytes, and fewer only at the end of the input. */
bool file_read(int fd, size_t most, buf *out);
bool file_read_path(const char *path, size_t most, buf *out);

/* A frame is bytes behind their length, for pipes and spool files. */
bool file_write_frame(int fd, span bytes);
/* Replaces *out. False at the end of the input too, with errno 0 if that came between frames. */
bool file_read_frame(int fd, buf *out);

/* Where those go that belong to no folder. /tmp may be memory. */
const char *temporary_files_folder(void);
/* A file in the folder that loses its name at once, and so goes when the process ends. */
int file_temporary(const char *folder);
/* Makes the folder and those above it. */
bool file_make_folders(const char *path, unsigned mode);
/* Makes the names in a folder durable. */
bool file_sync_folder(const char *folder);
char *file_join(const char *folder, const char *name); /* The caller frees it. */
/* Under root, gives what is in a folder to the folder's owner, who would be locked out by it otherwise. */
void file_give_to_owner(const char *folder, const char *name);
