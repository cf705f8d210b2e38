#include "shapes.clh"

vfloat polygon_area(Polygon polygon) {
    vfloat apothem = polygon.length / (2 * tanpi((vfloat)1 / polygon.sides));
    return polygon.sides * polygon.length * apothem / 2;
}
