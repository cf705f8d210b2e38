/* Builds are described when they happen, while the headers that they include are still there. */
#pragma once

#include "base/base.h"

/* The recorder's number for the program's latest build, or 0. */
size_t build_of(cl_program program);
