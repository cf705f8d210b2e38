--- The syntax tree of a chunk that Lua has accepted, with each name tied to its variable.
local lexer = require "clua.compiler.lexer"

local parser = {}

---@class clua.Node
---@field tag string
---@field line integer
---@field [any] any

---@class clua.Variable
---@field name string
---@field owner? clua.Node the function that declares it
---@field is_const? boolean
---@field initial? clua.Node the expression that its declaration gives it
---@field accumulates? boolean as in `n = n + 1`
---@field is_assigned? boolean anywhere after its declaration

---@class clua.Parser: clua.Tokens
---@field at integer
---@field names table<string, clua.Variable>
---@field declared { name: string, hidden: clua.Variable? }[]
---@field owner? clua.Node
---@field functions clua.Node[]
---@field hint? string the name that the statement being read gives to its value
local Parser = {}
Parser.__index = Parser

local PRIORITIES = {}
for priority, symbols in ipairs {
  "or",
  "and",
  "< > <= >= ~= ==",
  "|",
  "~",
  "&",
  "<< >>",
  "..",
  "+ -",
  "* / // %",
  "",
  "^",
} do
  for symbol in symbols:gmatch "%S+" do
    PRIORITIES[symbol] = priority
  end
end
local UNARY_PRIORITY = 11
local UNARY = { ["not"] = true, ["-"] = true, ["#"] = true, ["~"] = true }
local FROM_THE_RIGHT = { [".."] = true, ["^"] = true }
local WORDS = { ["nil"] = {}, ["true"] = { true }, ["false"] = { false } }
local CLOSERS =
  { ["end"] = true, ["else"] = true, ["elseif"] = true, ["until"] = true, ["<end>"] = true }

---@return string
function Parser:peek()
  return self.kinds[self.at]
end

---@return string text
function Parser:take()
  self.at = self.at + 1
  return self.texts[self.at - 1]
end

---@param kind string
---@return boolean
function Parser:accept(kind)
  local found = self.kinds[self.at] == kind
  self.at = found and self.at + 1 or self.at
  return found
end

---@param name string
---@return clua.Variable
function Parser:declare(name)
  self.declared[#self.declared + 1] = { name = name, hidden = self.names[name] }
  self.names[name] = { name = name, owner = self.owner }
  return self.names[name]
end

--- Forgets all but the first `count` variables.
---@param count integer
function Parser:leave(count)
  while #self.declared > count do
    local last = table.remove(self.declared)
    self.names[last.name] = last.hidden
  end
end

---@param object clua.Node
---@param name string
---@return clua.Node
local function field(object, name)
  local key = { tag = "Literal", line = object.line, value = name }
  return { tag = "Index", line = object.line, object = object, key = key }
end

---@return clua.Node
function Parser:name()
  local line, name = self.lines[self.at], self:take()
  local node = { tag = "Name", line = line, variable = self.names[name] or self.names._ENV }
  return self.names[name] and node or field(node, name)
end

---@return clua.Node[]
function Parser:expressions()
  local list = {}
  repeat
    list[#list + 1] = self:expression()
  until not self:accept ","
  return list
end

---@return clua.Node
function Parser:table()
  local node = { tag = "Table", line = self.lines[self.at] }
  self:take()
  while not self:accept "}" do
    if self:accept "[" then
      node.has_keys = self:expression()
      self.at = self.at + 2
    elseif self:peek() == "<name>" and self.kinds[self.at + 1] == "=" then
      node.has_keys, self.at = true, self.at + 2
    end
    node[#node + 1] = self:expression()
    local _ = self:accept "," or self:accept ";"
  end
  return node
end

--- From the parameters to `end`.
---@param name string?
---@param is_method? boolean
---@return clua.Node
function Parser:function_body(name, is_method)
  local node = { tag = "Function", line = self.lines[self.at], name = name, parameters = {} }
  local outer, count, hint = self.owner, #self.declared, self.hint
  self.owner, self.functions[#self.functions + 1] = node, node
  if is_method then
    node.parameters[1] = self:declare "self"
  end
  self:take()
  while not self:accept ")" do
    if self:accept "..." then
      node.is_vararg = true
    elseif not self:accept "," then
      table.insert(node.parameters, self:declare(self:take()))
    end
  end
  node.body_position = self.positions[self.at]
  node.body = self:block()
  node.last_line = self.lines[self.at]
  self:take()
  self:leave(count)
  self.owner, self.hint = outer, hint
  return node
end

---@return clua.Node[]
function Parser:arguments()
  if not self:accept "(" then
    return { self:simple() }
  end
  local list = self:peek() == ")" and {} or self:expressions()
  self:take()
  return list
end

---@return clua.Node
function Parser:suffixed()
  local node
  if self:accept "(" then
    node = { tag = "Parentheses", line = self.lines[self.at], inner = self:expression() }
    self:take()
  else
    node = self:name()
  end
  while true do
    local kind, line = self:peek(), self.lines[self.at]
    if self:accept "." then
      node = field(node, self:take())
    elseif self:accept "[" then
      node = { tag = "Index", line = line, object = node, key = self:expression() }
      self:take()
    elseif kind == ":" or kind == "(" or kind == "{" or kind == "<string>" then
      local method = self:accept ":" and self:take() or nil
      node = { tag = "Call", line = line, callee = node, method = method }
      node.arguments = self:arguments()
    else
      return node
    end
  end
end

---@return clua.Node
function Parser:simple()
  local kind, line = self:peek(), self.lines[self.at]
  if kind == "<number>" then
    return { tag = "Literal", line = line, value = tonumber(self:take()) }
  elseif kind == "<string>" then
    local text = self:take()
    local value = text:match "^.([%w_]*).$" or assert(load("return " .. text, "=", "t", {}))()
    return { tag = "Literal", line = line, value = value }
  elseif WORDS[kind] then
    return { tag = "Literal", line = line, value = WORDS[self:take()][1] }
  elseif kind == "{" then
    return self:table()
  elseif self:accept "..." then
    return { tag = "Vararg", line = line }
  elseif self:accept "function" then
    return self:function_body(self.hint)
  end
  return self:suffixed()
end

---@param limit? integer only operators that bind more tightly are taken
---@return clua.Node
function Parser:expression(limit)
  local node
  if UNARY[self:peek()] then
    node = { tag = "Unary", line = self.lines[self.at] }
    node.symbol = self:take()
    node.operand = self:expression(UNARY_PRIORITY)
  else
    node = self:simple()
  end
  while (PRIORITIES[self:peek()] or 0) > (limit or 0) do
    local line, symbol = self.lines[self.at], self:take()
    local right = self:expression(PRIORITIES[symbol] - (FROM_THE_RIGHT[symbol] and 1 or 0))
    local tag = (symbol == "and" or symbol == "or") and "Logical" or "Binary"
    node = { tag = tag, line = line, symbol = symbol, left = node, right = right }
  end
  return node
end

--- Each fills in the node of the statement that starts with its keyword.
---@type table<string, fun(self: clua.Parser, node: clua.Node)>
local statements = {}

statements["if"] = function(self, node)
  repeat
    local branch = { line = self.lines[self.at], condition = self:expression() }
    self:take()
    branch.body = self:block()
    node[#node + 1] = branch
  until not self:accept "elseif"
  node.otherwise = self:accept "else" and self:block() or nil
  self:take()
end

statements["do"] = function(self, node)
  node.body = self:block()
  self:take()
end

statements["while"] = function(self, node)
  node.condition = self:expression()
  self:take()
  statements["do"](self, node)
end

statements["repeat"] = function(self, node)
  local count = #self.declared
  node.body = self:statements()
  self:take()
  node.condition = self:expression()
  self:leave(count)
end

statements["for"] = function(self, node)
  local names, count = {}, #self.declared
  repeat
    names[#names + 1] = self:take()
  until not self:accept ","
  node.is_generic = self:take() == "in"
  node.bounds = self:expressions()
  for _, name in ipairs(names) do
    node.variable = self:declare(name)
  end
  self:take()
  statements["do"](self, node)
  self:leave(count)
end

statements["function"] = function(self)
  local name = self.texts[self.at]
  local variable, is_method = self:name().variable, false
  while self:peek() ~= "(" do
    variable, is_method = nil, self:take() == ":"
    name = self:take()
  end
  if variable then
    variable.is_assigned = true
  end
  self:function_body(name, is_method)
end

statements["local"] = function(self, node)
  if self:accept "function" then
    node.tag = "function"
    self:function_body(self:declare(self:take()).name)
    return
  end
  local names, attributes = {}, {}
  repeat
    names[#names + 1] = self:take()
    if self:accept "<" then
      attributes[#names] = self:take()
      node.closes = attributes[#names] == "close" or node.closes
      self:take()
    end
  until not self:accept ","
  self.hint = names[1]
  node.values, node.variables = self:accept "=" and self:expressions() or {}, {}
  for index, name in ipairs(names) do
    node.variables[index] = self:declare(name)
    node.variables[index].initial = node.values[index]
    node.variables[index].is_const = attributes[index] == "const"
  end
end

statements["return"] = function(self, node)
  node.values = (CLOSERS[self:peek()] or self:peek() == ";") and {} or self:expressions()
end

statements["goto"] = function(self, node)
  node.name = self:take()
end

statements["::"] = function(self, node)
  node.tag, node.name = "label", self:take()
  self:take()
end

statements["break"] = function() end

---@param node clua.Node
function Parser:call_or_assignment(node)
  local targets = {}
  repeat
    targets[#targets + 1] = self:suffixed()
  until not self:accept ","
  if not self:accept "=" then
    node.tag, node.call = "call", targets[1]
    return
  end
  self.hint = self.kinds[self.at - 2] == "<name>" and self.texts[self.at - 2] or nil
  node.tag, node.targets, node.values = "assignment", targets, self:expressions()
  for index, target in ipairs(targets) do
    local variable, value = target.variable, node.values[index] or {}
    if variable then
      local is_step = (value.symbol == "+" or value.symbol == "*")
        and value.left.variable == variable
      variable.is_assigned, variable.accumulates = true, variable.accumulates or is_step
    end
  end
end

---@return clua.Node[]
function Parser:statements()
  local list = {}
  while not CLOSERS[self:peek()] do
    local node = { tag = self:peek(), line = self.lines[self.at] }
    self.hint = nil
    if statements[node.tag] then
      statements[self:take()](self, node)
    elseif not self:accept ";" then
      self:call_or_assignment(node)
    end
    if node.tag ~= ";" then
      list[#list + 1] = node
    end
  end
  return list
end

---@return clua.Node[]
function Parser:block()
  local count = #self.declared
  local list = self:statements()
  self:leave(count)
  return list
end

---@param text string
---@return clua.Node[] functions all of them, in the order in which they start
function parser.functions(text)
  local self = setmetatable(lexer.split(text), Parser) --[[@as clua.Parser]]
  self.at, self.names, self.declared, self.functions = 1, {}, {}, {}
  self:declare "_ENV"
  self:block()
  return self.functions
end

return parser
