-- Writes random Lua functions of (i, j, x): a wide integer, a narrow one and a float.
local Generator = {}
Generator.__index = Generator

-- A template's <kind> is replaced by an expression of that kind. A "number" may be either.
local TEMPLATES = {
  integer = {
    "(<integer> + <integer>)",
    "<integer> - <integer>",
    "<integer> * <integer>",
    "(<integer> // <divisor>)",
    "(<integer> % <divisor>)",
    "(<integer> & <integer>)",
    "(<integer> | <integer>)",
    "(<integer> ~ <integer>)",
    "(<integer> << <count>)",
    "(<integer> >> <count>)",
    "(-(<integer>))",
    "(~(<integer>))",
    "math.abs(<integer>)",
    "math.max(<integer>, <integer>)",
    "math.min(<integer>, <integer>, <integer>)",
    "math.fmod(<integer>, <divisor>)",
    "(<boolean> and <integer> or <integer>)",
    "(<boolean> and <integer> or <boolean> and <integer> or <integer>)",
    "(math.tointeger(<number>) or <integer>)",
    "twice(<integer>)",
    "(swap(<integer>, <number>) and <integer>)",
  },
  float = {
    "(<float> + <number>)",
    "<number> * <float>",
    "<number> - <float>",
    "((<number>) / (<number>))",
    "((<float>) // (<number>))",
    "((<number>) % (<float>))",
    "((<number>) ^ 2)",
    "(-(<float>))",
    "math.sqrt(<number>)",
    "math.fmod(<float>, <number>)",
    "math.max(<float>, <float>)",
    "(<boolean> and <float> or <float>)",
  },
  number = {
    "<integer>",
    "<float>",
    "(<number> + <number>)",
    "<number> * <number>",
    "((<number>) // <divisor>)",
    "((<number>) % <divisor>)",
    "(-(<number>))",
    "math.abs(<number>)",
    "math.floor(<number>)",
    "math.ceil((<integer>) / (<integer>))",
    "math.floor((<integer>) / <divisor>)",
    "(math.modf(<number>))",
    "math.min(<number>, <number>)",
    "(<boolean> and <number> or <number>)",
    "twice(<number>)",
    "math.max(swap(<number>, <number>))",
  },
  boolean = {
    "<integer> < <integer>",
    "<integer> >= <integer>",
    "(<integer> == <integer>)",
    "<number> <= <number>",
    "<number> > <number>",
    "(<number> ~= <number>)",
    "not (<boolean>)",
    "(<boolean> and <boolean>)",
    "(<boolean> or <boolean>)",
    "((<boolean>) == (<boolean>))",
    "not (<boolean> and <number>)",
    "math.ult(<integer>, <integer>)",
  },
  lane = {
    "(<lane> + <lane>)",
    "<lane> * <lane>",
    "(<lane> / <lane>)",
    "(<lane> // 2)",
    "(-(<lane>) ^ 2)",
    "math.abs(x - <lane>)",
    "math.sqrt(<lane>)",
    "math.fmod(<lane>, 2.5)",
    "math.floor(<lane> + 0.5) * 1.0",
    "(math.max(<lane>, 0) / 1)",
    "math.min(<lane>, <lane>)",
    "(<mask> and <lane> or <lane>)",
    "((<mask> and 1 or 0.5) * x)",
  },
  mask = { "<lane> < <lane>", "not (<mask>)", "(<mask> and <mask>)", "(<mask> or <mask>)" },
  effect = { "bump(cell, <integer>)", "cell[(<integer>) & 1 ~= 0 and 1 or 2]" },
  divisor = { "((<integer>) | 1)", "((<integer>) % 9 + 1)" },
  count = { "((<integer>) % 140 - 70)", "((<integer>) & 31)", "((<integer>) & 63)" },
}

local LEAVES = {
  integer = {
    "i",
    "j",
    "j",
    "a",
    "a",
    "b",
    "b",
    "0",
    "1",
    "3",
    "(-7)",
    "255",
    "2147483647",
    "K",
    "0x7fffffffffffffff",
  },
  float = { "x", "x", "u", "u", "0.5", "(-2.0)", "0.1", "1e18", "F" },
  number = { "m", "m", "m", "j", "a", "x", "2" },
  boolean = { "flag", "a < b", "j > 2", "b <= 7", "x > 0", "true" },
  lane = { "x", "x", "u", "0.5", "(j * 0.25)", "F" },
  mask = { "x > 1", "u ~= x", "x < j", "true", "false" },
  effect = { "cell[1]", "bump(cell, 1)" },
  divisor = { "1", "2", "3", "8", "(-1)", "(-5)", "4294967296" },
  count = { "0", "1", "5", "31", "32", "63", "64", "(-3)" },
}

-- @ is a fresh number. Every loop ends within a few rounds.
local STATEMENTS = {
  "a = <integer>",
  "b = <integer>",
  "u = <float>",
  "m = <number>",
  "flag = <boolean>",
  "a, b = <integer>, <integer>",
  "m, u = swap(<float>, <number>)",
  "do local a = <integer>; b = a + 1 end",
}
local COMPOUND_STATEMENTS = {
  "if <boolean> then <block> end",
  "if <boolean> then <block> elseif <boolean> then <block> else <block> end",
  "if <number> then <block> end",
  "if <boolean> then return <result> end",
  "for k = (<integer>) % 3, (<integer>) % 7 do a = a * 3 + k <block> end",
  "for k = j % 5, -2, -((<integer>) % 2 + 1) do <block> if <boolean> then break end b = b + k end",
  "for k = 1, (<number>) % 4.5 do k = k * 2 b = b - k <block> end",
  "for k = math.maxinteger - j % 3, math.maxinteger do a = a ~ k end",
  "for k = math.floor(math.min(9, math.max(-9, x))) - 1, 4, j % 2 == 0 and 2 or -1 do m = m + k end",
  "for t = 0, j % 4 * 0.1, 0.1 do u = u + t end",
  "do local n = 0 while n < j % 4 and <boolean> do n = n + 1 <block> end a = a + n end",
  "do local n = 0 repeat n = n + 1 local done = n > 2 <block> until done or <boolean> end",
  "for _ = 1, 3 do if <boolean> then goto skip@ end do <block> end ::skip@:: end",
  "do local n = 0 ::again@:: n = n + 1 do <block> end if n < 3 then goto again@ end b = b + n end",
}

-- The same numbers under any Lua, with no state shared with math.random.
function Generator:pick(list)
  self.seed = self.seed * 6364136223846793005 + 1442695040888963407
  return list[(self.seed >> 33) % #list + 1]
end

function Generator:fill(template, depth)
  self.count = self.count + 1
  return (
    template:gsub("@", self.count):gsub("<(%a+)>", function(kind)
      if kind == "block" then
        return self:block(depth - 1)
      end
      kind = kind == "result" and self.result or kind
      -- A kernel may fuse float operations, so there the numbers are integers, some from memory.
      if self.has_effects and (kind == "float" or kind == "number" or kind == "integer") then
        kind = self:pick { "integer", "integer", "effect" }
      end
      local is_leaf = depth <= 0 or self:pick { true, false, false, false }
      return is_leaf and self:pick(LEAVES[kind]) or self:fill(self:pick(TEMPLATES[kind]), depth - 1)
    end)
  )
end

function Generator:block(depth)
  local lines = {}
  for index = 1, depth > 1 and 4 or self:pick { 1, 2 } do
    local is_compound = depth > 0 and self:pick { true, false }
    local template = self:pick(is_compound and COMPOUND_STATEMENTS or STATEMENTS)
    lines[index] = self:fill(template, is_compound and depth or 2)
  end
  return "\n" .. table.concat(lines, ";\n") .. ";\n"
end

local PRELUDE = [[
local K, F = 40 + #"", 1.5
local function twice(v) return v + v end
local function swap(p, q) return q, p end
local function bump(cell, by) cell[1], cell[2] = cell[1] * 3 + by, cell[1] return cell[1] end
]]

local generate = {}

-- A chunk that returns a function of (j, x) with no branch, which can run in vector lanes.
function generate.straight(seed)
  local self = setmetatable({ seed = seed, count = 0 }, Generator)
  return PRELUDE .. self:fill("return function(j, x) local u = x; u = <lane>; return <lane> end", 5)
end

-- A chunk that returns one function of (which, i, j, x, cell), and the text of each function it can pick.
function generate.branching(seed, count, result, has_effects)
  local self = setmetatable({ seed = seed, count = 0, result = result }, Generator)
  self.has_effects = has_effects
  local parameters = has_effects and "i, j, x, cell" or "i, j, x"
  local texts, choices = {}, {}
  for index = 1, count do
    local last = result == "integer" and "a ~ b ~ (<integer>)" or "flag and m or u - <number>"
    texts[index] = ("local function f%d(i, j, x)\nlocal a, b, u, m, flag = j, 1, x, 0, i < j%sreturn %s\nend\n"):format(
      index,
      self:block(2),
      self:fill(last, 2)
    )
    choices[index] = ("if which == %d then return f%d(i, j, x) end\n"):format(index, index)
  end
  local entry = "return function(which, i, j, x)\n%sreturn 0 end"
  local chunk = PRELUDE .. table.concat(texts) .. entry:format(table.concat(choices))
  return chunk:gsub("i, j, x%)", parameters .. ")"), texts
end

return generate
