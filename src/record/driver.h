/* What the layer's parts share: the calls that it stands in front of. */
#pragma once

#include "base/base.h"

#include <CL/cl_icd.h>

/* The next layer, or the loader. */
extern cl_icd_dispatch driver;

/* Each puts its own functions into the table that the app's calls go through. */
void builds_intercept(cl_icd_dispatch *calls);
void events_intercept(cl_icd_dispatch *calls);
void kernels_intercept(cl_icd_dispatch *calls);
void launches_intercept(cl_icd_dispatch *calls);
void memory_intercept(cl_icd_dispatch *calls);
