// A program prints each check that fails, and ends by printing the count of checks.
#pragma once

#include <stdio.h>

static int checks;
#define CHECK(claim) (++checks, (claim) ? 0 : printf("line %d: %s\n", __LINE__, #claim))
