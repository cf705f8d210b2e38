-- Times one call of each kind of public function at three sizes, and prints "NAME@SIZE SECONDS". The
-- sweep suite runs it as a script, as a spec and in a host.
local cl = require "clua"

local clock = cl.clock

local CALLS = [[
cl.zeros(n)
cl.full(n, 3, "int")
cl.arange(n)
cl.linspace(0, 1, n)
cl.array(list)
cl.frombytes(bytes, "float")
a:totable()
a:bytes()
a:copy()
a:astype "half"
m[{ {}, { 1, -1, 2 } }]:copy()
m:transpose():copy()
out:assign(a * 2 + 1)
a ^ 3
whole // 7
cl.where(mask, a, 0)
z * z
a:mean()
a:var()
a:argmax()
m:max(1)
a:dot(a)
a == out
cl.allclose(a, a)
halve(a)
scale(n, out, a)
kernel(n, out)
kernel(n // 2, out[{ { 2, -1, 2 } }])
a:cumsum()
m:cumsum(1)
a:sort()
m:argsort(2)
a:take(whole)
a:select(mask)
cl.histogram(a, 64)
cl.concat { a, a }
random:normal(n)
random:integers(n, 1, 6)
cl.matmul(m, m[1])
cl.fft(z)
cl.image(m)
a:save(path)
cl.load(path)
]]

local names = { cl = cl, random = cl.random(1), path = os.tmpname() }
names.kernel = cl.program("kernel void k(global float *x) { x[get_global_id(0)] *= 0.5f; }").k
names.halve = cl.ufunc(function(x)
  return x / 2
end)
names.scale = cl.kernel(function(out, a)
  out[cl.global_id(1)] = a[cl.global_id(1)] * 2
end)

local function best_seconds(call)
  local best, spent, runs = math.huge, 0, 0
  while runs < 3 or runs < 30 and spent < 0.03 do
    local start = clock()
    local result = call()
    if require("clua.core").class_of(result) == "array" then
      result:eval()
    end
    cl.finish()
    best, spent, runs = math.min(best, clock() - start), spent + clock() - start, runs + 1
  end
  return best
end

for _, shape in ipairs { { 30, 35 }, { 900, 1120 }, { 3000, 3360 } } do
  local n = shape[1] * shape[2]
  local a = names.random:uniform(n)
  names.n, names.a, names.m, names.out = n, a, a:reshape(shape), cl.zeros(n)
  names.list, names.bytes, names.mask = a:totable(), a:bytes(), a:gt(0.5):eval()
  names.whole, names.z = (a * (n - 2) + 1):astype("int"):eval(), cl.complex(a, a):eval()
  for source in CALLS:gmatch "[^\n]+" do
    print(
      ("%s@%d %g"):format(source, n, best_seconds(load("return " .. source, source, "t", names)))
    )
    if source:find "list" then
      names.list = nil -- a large heap slows each collection
    end
  end
end
os.remove(names.path)
