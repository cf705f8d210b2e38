local cl = require "clua"
local support = require "spec.support"

describe("cl.spread", function()
  local device = cl.default_context().device
  local devices = { device, device }

  it("gathers slabs along any axis, at any length", function()
    for _, shape in ipairs { { 0, 3 }, { 1, 3 }, { 200, 3 } } do
      for _, axis in ipairs { 1, -1 } do
        local a = cl.arange(shape[1] * shape[2]):reshape(shape)
        local result, shares = cl.spread {
          devices = devices,
          slabs = { a, a + 1 },
          axis = axis,
          work = function(piece, x, y)
            assert.equal(piece.context, x.context)
            assert.is_true(x.context ~= a.context)
            return x * y
          end,
        }
        assert.all_equal(a * (a + 1), result)
        assert.equal(shape[axis == 1 and 1 or 2], shares[1] + shares[2])
      end
    end
  end)

  it("reduces in the order of the pieces, and sets each device up once", function()
    local setups = 0
    local text = cl.spread {
      devices = devices,
      tasks = { "a", "b", "c", "d", "e" },
      setup = function(context)
        setups = setups + 1
        return context
      end,
      work = function(piece, task)
        assert.equal(piece.context, piece.state)
        return task
      end,
      reduce = function(a, b)
        return a .. b
      end,
    }
    assert.same({ "abcde", 2 }, { text, setups })
    local total = cl.spread {
      devices = devices,
      slabs = cl.arange(1027),
      work = function(_, x)
        return cl.add:reduce(x)
      end,
      reduce = cl.add,
    }
    assert.equal(526851, total:item())
  end)

  it("gives more to a device that is free while another is held up", function()
    local slow, fast = cl.context(), cl.context()
    local gate = slow:user_event()
    local results, shares = cl.spread {
      devices = { slow, fast },
      tasks = { 1, 2, 3, 4, 5, 6 },
      work = function(piece, task)
        if piece.context == slow then
          slow.queue:barrier { wait = gate }
        elseif task == 6 then
          gate:complete()
        end
        return task * 10
      end,
    }
    assert.same({ { 10, 20, 30, 40, 50, 60 }, { 1, 5 } }, { results, shares })
  end)

  it("names what does not fit", function()
    local function sum(_, x)
      return cl.add:reduce(x)
    end
    for options, cause in pairs {
      [{ slabs = { cl.ones(2), cl.ones(3) }, work = sum }] = "axis 1 of length 2",
      [{ slabs = cl.ones(2), work = sum }] = "give a `reduce`",
      [{ work = sum }] = "either `tasks` or `slabs`",
      [{ tasks = {}, work = sum, devices = { "abacus" } }] = "no device matches",
    } do
      support.fails(function()
        cl.spread(options)
      end, cause, "spread_spec.lua:")
    end
  end)
end)
