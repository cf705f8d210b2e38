-- The Mandelbrot set, with the kernel's time and a picture in the terminal.
local cl = require "clua"

local WIDTH, HEIGHT, DEPTH = 1024, 512, 1024

local source = [[
kernel void mandelbrot(global int *steps, int depth) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    float2 c = (float2)(-2.9f, -1.1f) + (float2)(x, y) * (4.4f / width), z = 0;
    int step = 0;
    for (; step < depth && z.x * z.x + z.y * z.y <= 4; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[y * width + x] = step;
}]]

local steps = cl.empty({ HEIGHT, WIDTH }, "int")
local seconds = cl.run(source, { WIDTH, HEIGHT }, steps, DEPTH)

local SHADES = "  .:-=+*#%@"
for _, row in ipairs(steps[{ { 1, -1, 26 }, { 1, -1, 13 } }]) do
  local line = {}
  for x, count in ipairs(row) do
    local shade = math.floor(math.log(count, 2) + 0.01) + 1
    line[x] = SHADES:sub(shade, shade)
  end
  print(table.concat(line))
end
print(("%d x %d at depth %d: %.2f ms"):format(WIDTH, HEIGHT, DEPTH, seconds * 1000))
print(cl.default_context().device)
