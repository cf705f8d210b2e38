/* The app's event for a recorded launch is that of the last copy, so that nothing which waits for
 * the launch can change its results before they are copied. */
#pragma once

#include "base/base.h"

/* Makes `given` answer with the type and the times of `launch`, whose reference this takes over. */
void event_stand_in(cl_event given, cl_event launch);

/* Releases the event of a command that the layer has queued. PoCL aborts if a user event's error
 * reaches a command whose event nobody holds, so this is put off while a user event is unset. */
void event_let_go(cl_event event);
