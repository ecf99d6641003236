/* dashboard/download.h: an export, as a file for the browser. */
#pragma once

#include "dashboard/http.h"

void serve_download(const request *r, response *out);
/* It takes the same parameters, and says what is wrong with them while the page can still show that. */
void serve_ticket(const request *r, response *out);
