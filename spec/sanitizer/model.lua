-- Finds the faults of a random kernel by simulating the accesses of each item. Its indexes and
-- conditions mean the same in C and in Lua, and never depend on memory.
local model = {}

local formulas = {}

local function evaluate(text, item)
  formulas[text] = formulas[text] or assert(load("local _ENV = ... return " .. text))
  return formulas[text](item)
end

function model.items_of(range)
  local width, height, items = range.group[1], range.group[2] or 1, {}
  for y = 0, (range[2] or 1) - 1 do
    for x = 0, range[1] - 1 do
      local item = { x = x, y = y, size = width * height, lid = y % height * width + x % width }
      item.group = y // height * (range[1] // width) + x // width
      item.id = item.group * item.size + item.lid
      items[#items + 1] = item
    end
  end
  return items
end

local function is_race(a, b)
  local is_ordered = a.item == b.item or a.item.group == b.item.group and a.phase ~= b.phase
  return not is_ordered and not (a.mode == b.mode and (a.mode == "read" or a.mode == "atomic"))
end

local function simulate_access(access, item, phases, history, faults)
  local array = evaluate(access.choice, item) and access.arrays[1] or access.arrays[2]
  local first, space = evaluate(access.first_cell, item), array.space
  if first < 0 or first + access.cells > array.length * array.type.cells then
    faults["out-of-bounds read"] = access.mode ~= "write" or faults["out-of-bounds read"]
    faults["out-of-bounds write"] = access.mode ~= "read" or faults["out-of-bounds write"]
  elseif phases[space] then
    local touch = { item = item, mode = access.mode, phase = phases[space] }
    for cell = first, first + access.cells - 1 do
      local place = ("%s %d %d"):format(array.memory, space == "local" and item.group or 0, cell)
      history[place] = history[place] or {}
      for _, earlier in ipairs(history[place]) do
        if is_race(earlier, touch) then
          faults["data race in " .. space .. " memory"] = true
        end
      end
      table.insert(history[place], touch)
    end
  end
end

-- The set of the kernel's faults. A phase counts the barriers that fence one kind of memory.
function model.simulate(case)
  local history, faults = {}, {}
  for _, item in ipairs(case.items) do
    local phases = { global = 0, ["local"] = 0 }
    for _, loop in ipairs(case.loops) do
      for i = 0, evaluate(loop.count, item) - 1 do
        item.i = i
        for _, statement in ipairs(loop) do
          for _, space in ipairs(statement.fences or {}) do
            phases[space] = phases[space] + 1
          end
          if statement.mode and evaluate(statement.condition or "true", item) then
            simulate_access(statement, item, phases, history, faults)
          end
        end
      end
    end
  end
  return faults
end

return model
