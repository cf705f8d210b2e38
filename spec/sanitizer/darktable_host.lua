-- What darktable's host code gives its kernels: ranges, local memory, pictures and tables.
local cl = require "clua"

local host = {}

-- darktable takes the largest group that a kernel allows. GPUs allow 256 items, and rusticl 32.
local is_roomy = cl.program("kernel void probe() {}").probe.work_group_size >= 256
host.SIDE, host.LINE = is_roomy and 16 or 4, is_roomy and 256 or 32
host.RGGB = 0x94949494

function host.groups(length, group)
  return (length + group - 1) // group
end

-- The range of a kernel without local memory, whose group the driver chooses.
function host.pixels(width, height)
  return { host.groups(width, 16) * 16, host.groups(height, 16) * 16 }
end

-- A range of whole groups, which are square by default.
function host.tiles(width, height, across, down)
  across, down = across or host.SIDE, down or host.SIDE
  return {
    host.groups(width, across) * across,
    host.groups(height, down) * down,
    group = { across, down },
  }
end

function host.rows(width, height)
  return host.tiles(width, height, host.LINE, 1)
end

function host.columns(width, height)
  return host.tiles(width, height, 1, host.LINE)
end

-- Local memory for a square group and a margin round it, with `cell` elements for each pixel.
function host.tile(margin, cell)
  local side = host.SIDE + 2 * margin
  return cl.local_memory(side * side * (cell or 1))
end

-- The same for a row or a column.
function host.line(margin)
  return cl.local_memory(host.LINE + 2 * margin)
end

local random = cl.random(1)

-- A buffer of floats between 0 and `most`, which is 1 by default.
function host.noise(count, most)
  return (random:uniform(count, "float") * (most or 1)):eval()
end

function host.zeros(count, type)
  return cl.zeros(count, type or "float"):eval()
end

function host.counts(count, most)
  return random:integers(count, 0, most, "uchar"):eval()
end

function host.colour(width, height, most)
  return cl.image(host.noise({ height, width, 4 }, most))
end

function host.grey(width, height)
  return cl.image(host.noise { height, width })
end

function host.sensor(width, height)
  local values = random:integers({ height, width }, 0, 16383, "ushort")
  return cl.image(values, { channel_type = "unsigned_int16" })
end

-- An image to write to. It is filled because many kernels leave its border alone.
function host.blank(width, height, order)
  return cl.image({ width = width, height = height, order = order }):fill(0)
end

-- A look-up table of 65,536 entries, which darktable keeps in an image.
function host.curve(most)
  return cl.image(cl.linspace(0, most, 65536, "float"):reshape { 256, 256 })
end

function host.floats(values)
  return cl.array(values, "float")
end

-- Returns a function that takes a file's name. What that returns adds a launch to the list.
function host.adder(launches)
  return function(file)
    return function(name, arguments)
      launches[#launches + 1] = { file = file, name = name, arguments = arguments }
    end
  end
end

return host
