-- A script for the host's state that walks the main paths. Given the global `x` of four floats, it
-- returns the same text on every run.
local cl, x = _G.cl, _G.x
local program = cl.program [[
kernel void axpy(global float *y, global const float *x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}]]
x:assign { 1, 2, 3, 4 }
local y, list = cl.ones(4, "float"), { 0, 0, 0, 0 }
program.axpy(4, y, x, 2.5)
program.axpy:enqueue(4, list, y, 2):wait()
program.axpy(2, y[{ { 3, 4 } }], x[{ { 1, 4, 2 } }], 1)
local old = x * 0.5 + y
x[1] = 10
x:assign(x * 0.5 + y)
do
  local queue <close> = cl.queue {}
  program.axpy({ 4, queue = queue }, y, x, 1)
  local view <close> = y:map()
  view[2] = -view[2]
end
local large <close> = cl.full(1 << 19, 0.25, "float")
local bytes = cl.buffer("abcd"):fill("z", 2, 3):copy():bytes()
_G.result = x * 0.5 + y
return ("%s %s %s %s %d %d"):format(old, y, bytes, large[77] == 0.25, list[4], large:sum())
