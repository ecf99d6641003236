/* parser/raw_text.h: the stretches of HTML in which a "<" begins no tag. */
#pragma once

#include "base/span.h"

/* From just after a "<" that begins no tag, to where tags can begin again: past a comment, a
 * doctype, a processing instruction, or (only in SVG and MathML) CDATA. */
const char *skip_non_tag(span rest, bool allows_cdata);

/* The content of an element such as <title> or <style>, up to its end tag. */
span raw_text(span rest, const char *name);
/* The same for <script>, where "<!--" and "<script" can hide an end tag. */
span script_text(span rest);

/* For a style or a script that begins with a comment in slashes and stars. */
span skip_block_comment(span code);
