#pragma once

/* Seconds since some moment. They never go back. */
double clock_seconds(void);

/* Lets other threads run, for about that long. */
void clock_pause(double seconds);
