--- Matrix products, with NumPy's rules for vectors and batches.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"
local numbers = require "clua.numbers"
local operands = require "clua.algorithms.operands"
local types = require "clua.codegen.types"

local matmul = {}

---@param list integer[]
---@param ... integer
---@return integer[]
local function extended(list, ...)
  return table.move({ ... }, 1, select("#", ...), #list + 1, { table.unpack(list) })
end

--- One product: `batch` times (m, k) by (k, n).
---@class clua.Product
---@field batch integer[]
---@field m integer
---@field k integer
---@field n integer
---@field shape integer[] of the result, without the axis of a vector

---@param left integer[]
---@param right integer[]
---@return clua.Product?
local function product_of(left, right)
  if #left == 0 or #right == 0 or left[#left] ~= right[math.max(1, #right - 1)] then
    return nil
  end
  local batch, rank = {}, math.max(#left, #right)
  for axis = 1, rank - 2 do
    local a, b = left[axis - rank + #left] or 1, right[axis - rank + #right] or 1
    if a ~= b and a ~= 1 and b ~= 1 then
      return nil
    end
    batch[axis] = a == 1 and b or a
  end
  local m, n = left[#left - 1], 1
  local shape = extended(batch, m)
  if #right > 1 then
    n = right[#right]
    shape[#shape + 1] = n
  end
  return { batch = batch, m = m or 1, k = left[#left], n = n, shape = shape }
end

--- A view of the operand's matrices for each place in the batch.
---@param array clua.Array
---@param batch integer[]
---@param rows integer
---@param columns integer
---@return clua.Array
local function stacked(array, batch, rows, columns)
  local matrices = #array.shape == 1 and array:reshape { rows, columns } or array
  local count = operands.product(batch, 1, #batch)
  return matrices:broadcast(extended(batch, rows, columns)):reshape { count, rows, columns }
end

--- One fused reduction. It is exact for integers, which BLAS lacks, and a product with a vector
--- reads each element once, as a reduction does at the speed of memory.
---@param a clua.Array
---@param b clua.Array
---@param product clua.Product
---@return clua.Array
local function by_reduction(a, b, product)
  local count, m, k, n = #a, product.m, product.k, product.n
  local terms <close> = a:reshape { count, m, k, 1 } * b:reshape { count, 1, k, n }
  return (terms.type == "bool" and cl.logical_or or cl.add):reduce(terms, 3)
end

--- Where all of a batch shares `b`, its matrices are the rows of one product.
---@param a clua.Array
---@param b clua.Array
---@return clua.Array? nil for integers and vectors
local function by_library(a, b)
  if #a > 1 and core.placement(b).strides[1] == 0 and core.placement(a).dense then
    return core.gemm(a:reshape { 1, -1, b.shape[2] }, b[{ { 1, 1 } }])
  end
  return core.gemm(a, b)
end

---@param left clua.Array|table
---@param right clua.Array|table
---@return clua.Array
local function arrange_and_multiply(left, right)
  left = operands.array(left, right --[[@as clua.Array]])
  right = operands.array(right, left)
  operands.same_context("matmul", left, right)
  local result_type = operands.promote(
    left.context,
    operands.scalar_info(left, "matmul", true).name,
    operands.scalar_info(right, "matmul", true).name
  )
  local product = product_of(left.shape, right.shape)
    or check.fail(
      "cannot multiply matrices of shapes %s and %s",
      numbers.list(left.shape),
      numbers.list(right.shape)
    )
  if types.is_integer(result_type) then
    result_type = types.info[result_type].kind == "signed" and "long" or "ulong"
  end
  if left.size == 0 or right.size == 0 then
    return left.context:zeros(product.shape, result_type)
  end
  local working = (types.is_inexact(left.type) or types.is_inexact(right.type))
      and types.for_products(left.type, right.type, types.widest_float(left.context))
    or result_type
  local a = stacked(operands.typed(left, working), product.batch, product.m, product.k)
  local b = stacked(operands.typed(right, working), product.batch, product.k, product.n)
  local result <close> = by_library(a, b) or by_reduction(a, b, product)
  local shaped <close> = result:reshape(product.shape)
  return operands.typed(shaped, result_type)
end

---@param left clua.Array|table
---@param right clua.Array|table
---@return clua.Array
function matmul.matmul(left, right)
  operands.check_device_has(left)
  operands.check_device_has(right)
  return core.gemm(left, right) or arrange_and_multiply(left, right)
end

return matmul
