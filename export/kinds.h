/* export/kinds.h: the kinds of key in an export's one scratch map. */
#pragma once

enum {
    KIND_URL,
    KIND_BODY,
    KIND_NEWEST,
    KIND_BAND,
    KIND_TEXT,
    KIND_FILE,
    KIND_FOLDER,
    KIND_MADE_FOLDER,
    KIND_PILED,
    KIND_OWNER,
    KIND_PATHS,
    KIND_MIRRORED
};
