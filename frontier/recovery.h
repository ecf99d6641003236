/* frontier/recovery.h: after damage, works out again what follows from the log of fetches and the other
 * tables. Only a repair does this. */
#pragma once

#include "frontier/url_state.h"

/* Gives a logged fetch its host and its URL's record, where those are lost. Newer fetches must come first. */
void recover_fetch(url_states *us, uint64_t number);
/* Makes sure that no number of a row is given out twice. */
void recover_numbers(url_states *us);
/* Its counts from its URLs. Its robots.txt may have been lost, so that is read again. */
void recover_host(url_states *us, host *h, url_totals *totals);
