/* rusticl 22.3's clFinish only waits for commands that no flush has started. */
#include "plain.h"

#include <threads.h>

static int set_later(void *event) {
    thrd_sleep(&(struct timespec){.tv_sec = 3}, NULL);
    return clSetUserEventStatus(event, CL_COMPLETE);
}

int main(void) {
    open_device();
    cl_int status;
    cl_event start = clCreateUserEvent(context, &status), end;
    CHECK(status);
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &start, &end));
    CHECK(clFlush(queue));
    thrd_t setter;
    thrd_create(&setter, set_later, start);
    CHECK(clFinish(queue));
    CHECK(clGetEventInfo(end, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    thrd_join(setter, NULL);
    CHECK(clWaitForEvents(1, &end));
    return verdict(status, CL_COMPLETE);
}
