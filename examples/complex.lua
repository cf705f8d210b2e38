-- Complex arithmetic from the header that ships with clua.
local cl = require "clua"

local source = [[
#include "clua/complex.h"

kernel void arithmetic(cfloat a, cfloat b, global cfloat *out) {
    out[0] = cfloat_add(a, b);
    out[1] = cfloat_sub(a, b);
    out[2] = cfloat_mul(a, b);
    out[3] = cfloat_div(a, b);
}]]

local results = cl.empty(4, "cfloat")
cl.run(source, 1, cl.complex(17, -38), cl.complex(-135, 563), results)

for index, operator in ipairs { "+", "-", "*", "/" } do
  local z = results[index]
  print(("(17-38i) %s (-135+563i) = %.5g%+.5gi"):format(operator, z.re, z.im))
end
