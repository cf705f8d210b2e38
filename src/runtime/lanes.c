#include "runtime/lanes.h"

#include <pthread.h>
#include <unistd.h>

typedef struct Lane {
    LaneWork work;
    void *job;
    int number;
    size_t offset, size;
    cl_int status;
    bool has_thread;
    pthread_t thread;
} Lane;

static void *run_lane(void *argument) {
    Lane *lane = argument;
    lane->status = lane->work(lane->job, lane->number, lane->offset, lane->size);
    return NULL;
}

cl_int run_in_lanes(LaneWork work, void *job, size_t size) {
    int count = (int)max64(1, min64(MOST_LANES, sysconf(_SC_NPROCESSORS_ONLN)));
    size_t share = (size / (size_t)count / (4 * KIB) + 1) * 4 * KIB;
    Lane lanes[MOST_LANES];
    for (int i = 0; i < count; i++) {
        size_t offset = min_size(size, (size_t)i * share);
        lanes[i] = (Lane){.work = work,
                          .job = job,
                          .number = i,
                          .offset = offset,
                          .size = min_size(share, size - offset)};
        lanes[i].has_thread =
            i + 1 < count && pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]) == 0;
        if (!lanes[i].has_thread) run_lane(&lanes[i]);
    }
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < count; i++) {
        if (lanes[i].has_thread) pthread_join(lanes[i].thread, NULL);
        if (status == CL_SUCCESS) status = lanes[i].status;
    }
    return status;
}
