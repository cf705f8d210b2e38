#include "shapes.clh"

kernel void areas(global const Polygon *polygons, global vfloat *out) {
    out[get_global_id(0)] = polygon_area(polygons[get_global_id(0)]);
}
