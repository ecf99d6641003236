#pragma once
#include "settings/file.h"
static const section_kind ALERT_SECTIONS[] = {{0}};
