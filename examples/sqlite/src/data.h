// Made-up data that is the same on every run and every machine.
#pragma once

// Each phase restarts the sequence, so that editing one phase leaves the others' costs alone.
void restart_random(void);

// From 0 to limit - 1.
int random_below(int limit);

// Scattered tracking codes for rows 1 to `rows`: all different, and all below code_limit(rows).
int tracking_code(int row, int rows);
int code_limit(int rows);

// A delivery address of a few dozen bytes. Different numbers give different addresses that share prefixes.
// The text lasts until the next call.
const char* address(int number);
