-- Finds a ring under noise, by keeping only the low frequencies of the picture.
local cl = require "clua"

local HEIGHT, WIDTH, CUTOFF = 192, 384, 0.03 -- in cycles per pixel

local y = cl.linspace(-1, 1, HEIGHT):reshape { HEIGHT, 1 }
local x = cl.linspace(-2, 2, WIDTH)
local ring = (cl.hypot(x, y) - 0.6):abs():lt(0.2):astype "real"
local noisy = ring + cl.random(1):normal { HEIGHT, WIDTH }

-- The second half of an axis has the negative frequencies, which rfft leaves out along the last.
local row = cl.arange(HEIGHT):reshape { HEIGHT, 1 }
local frequency =
  cl.hypot(cl.minimum(row, HEIGHT - row) / HEIGHT, cl.arange(WIDTH // 2 + 1) / WIDTH)
local filtered = cl.irfft(cl.rfft(noisy) * cl.exp(-(frequency / CUTOFF) ^ 2))

local SHADES = cl.frombytes(" .:-=+*#%@", "uchar")

local function show(title, picture)
  print(("%s: the mean error is %.2f"):format(title, (picture - ring):abs():mean()))
  local levels = (picture[{ { 1, -1, 10 }, { 1, -1, 5 } }] * #SHADES):astype "int"
  for _, line in ipairs(SHADES:take(levels:clip(1, #SHADES))) do
    print(line:bytes())
  end
end

show("noisy", noisy)
show("filtered", filtered)
