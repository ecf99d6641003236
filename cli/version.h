/* cli/version.h: tiptoe's version, and those of the libraries that it is running with. */
#pragma once

#include "base/buf.h"

void write_version(buf *out);
