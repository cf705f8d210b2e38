#pragma once

/* Returns `action(argument)`, during which this thread alone has the "C" locale. */
int call_in_c_locale(int (*action)(void *), void *argument);
