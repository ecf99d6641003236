/* fetch/retry_after.h: how long a reply asks us to stay away. */
#pragma once

#include "base/clock.h"

/* From seconds or a date, which counts from the reply's own Date where it has one. 0 if there is none. */
usec retry_after_of(span headers, usec wall);
