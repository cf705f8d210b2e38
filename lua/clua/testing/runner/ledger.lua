--- The proof of a run. Every load of a file must declare the same blocks, and each spec among them
--- must get exactly one result. Keys are those of identity.lua.
local ledger = {}

--- A spec or a `describe`, together with its twins.
---@class clua.LedgerEntry
---@field key string
---@field element table the first that was declared
---@field parent? clua.LedgerEntry nil for the file
---@field results integer how many times it was left, in all loads
---@field excuse? string why what it holds may not have run

--- One file on one device.
---@class clua.Account
---@field entries clua.LedgerEntry[] in the order of their first declaration
---@field by_key table<string, clua.LedgerEntry>
---@field loads clua.Load[]

--- What one process made of a file.
---@class clua.Load
---@field account clua.Account
---@field entry_of table<table, clua.LedgerEntry>
---@field declared table<clua.LedgerEntry, integer>
---@field expanded table<clua.LedgerEntry, integer> how many of its bodies ran to their end
---@field left table<clua.LedgerEntry, integer>
---@field broken table<table, true> the elements that failed
local Load = {}
Load.__index = Load

---@class clua.Ledger
---@field accounts clua.Account[]
---@field by_name table<string, clua.Account>
local Ledger = {}
Ledger.__index = Ledger

local TWIN = "it cannot be told from a block of the same name and line, in which a worker ended"

---@param counts table<clua.LedgerEntry, integer>
---@param entry clua.LedgerEntry?
local function count(counts, entry)
  if entry then
    counts[entry] = (counts[entry] or 0) + 1
  end
end

---@param element table
---@param key string
---@param parent table?
function Load:declare(element, key, parent)
  local account = self.account
  if not account.by_key[key] then
    account.by_key[key] =
      { key = key, element = element, parent = self.entry_of[parent], results = 0 }
    table.insert(account.entries, account.by_key[key])
  end
  self.entry_of[element] = account.by_key[key]
  count(self.declared, account.by_key[key])
end

---@param element table whose body is over
function Load:expand(element)
  if not self.broken[element] then
    count(self.expanded, self.entry_of[element])
  end
end

---@param element table
function Load:leave(element)
  local entry = self.entry_of[element]
  if entry then
    entry.results = entry.results + 1
    count(self.left, entry)
  end
end

---@param element table a block or a hook that failed
---@param parent table?
function Load:fail(element, parent)
  local entry = self.entry_of[element] or self.entry_of[parent]
  self.broken[element] = true
  if entry and not entry.excuse then
    entry.excuse = ("%s failed"):format(self.entry_of[element] and "its block" or "a setup")
  end
end

--- Whether all of a block's children, and those of its twins, are known.
---@param entry clua.LedgerEntry?
---@return boolean
function Load:knows_children(entry)
  return not entry
    or (self.expanded[entry] or 0) == (self.declared[entry] or 0)
      and self:knows_children(entry.parent)
end

---@param account clua.Account
---@param entry clua.LedgerEntry
---@return integer most that any load declared
---@return boolean agreed
local function declarations(account, entry)
  local most, agreed, known = 0, true, nil
  for _, load in ipairs(account.loads) do
    local declared = load.declared[entry] or 0
    most = math.max(most, declared)
    if entry.parent and load.declared[entry.parent] and load:knows_children(entry.parent) then
      agreed, known = agreed and declared == (known or declared), declared
    end
  end
  return most, agreed
end

--- What the next worker must leave out, after this one died in `culprit`. That worker may see twins
--- in another order, so once one of them has run it can claim nothing about the others.
---@param culprit table
---@return table<string, true>? nil if the loads disagree, as more of them might never end
function Load:abandon(culprit)
  local done = {}
  for _, entry in ipairs(self.account.entries) do
    if not select(2, declarations(self.account, entry)) then
      return nil
    end
    local left, is_culprit = self.left[entry] or 0, entry == self.entry_of[culprit]
    local is_over = left == self.declared[entry] and self:knows_children(entry.parent)
    local is_begun_spec = left > 0 and entry.element.descriptor ~= "describe"
    if is_culprit or is_over or is_begun_spec then
      done[entry.key] = true
      if not is_over and not entry.excuse then
        entry.excuse = TWIN
      end
    end
  end
  return done
end

---@return clua.Ledger
function ledger.new()
  return setmetatable({ accounts = {}, by_name = {} }, Ledger)
end

---@param file table
---@param label string?
---@return clua.Load
function Ledger:load(file, label)
  local name = (label or "") .. "\0" .. file.name
  if not self.by_name[name] then
    self.by_name[name] = { entries = {}, by_key = {}, loads = {} }
    table.insert(self.accounts, self.by_name[name])
  end
  local load = { account = self.by_name[name], entry_of = {}, broken = {} }
  load.declared, load.expanded, load.left = {}, {}, {}
  table.insert(load.account.loads, setmetatable(load, Load))
  load:declare(file, "")
  return load
end

---@param entry clua.LedgerEntry?
---@return "pending"|"error" status
---@return string message
local function verdict_on_missing(entry)
  while entry and not entry.excuse do
    entry = entry.parent
  end
  if entry then
    return "pending", "not run, because " .. entry.excuse
  end
  return "error", "it was declared, and never ran"
end

--- The result of a spec that was entered and did not start.
---@param load clua.Load?
---@param element table
---@return string status
---@return string message
function ledger.excuse(load, element)
  return verdict_on_missing(load and load.entry_of[element])
end

---@class clua.Auditor
---@field missing fun(element: table, status: string, message: string) gives a spec its result
---@field wrong fun(element: table, problem: string)

---@param auditor clua.Auditor
function Ledger:audit(auditor)
  for _, account in ipairs(self.accounts) do
    local has_disagreed = false
    for _, entry in ipairs(account.entries) do
      local element = entry.element
      local declared, agreed = declarations(account, entry)
      if not agreed and not has_disagreed then
        has_disagreed = true
        auditor.wrong(
          element,
          "the workers disagree: not every load of the file declares this alike"
        )
      end
      if element.descriptor == "it" or element.descriptor == "pending" then
        for _ = entry.results + 1, declared do
          auditor.missing(element, verdict_on_missing(entry))
        end
        if entry.results > declared then
          auditor.wrong(element, "it ran more than once")
        end
      end
    end
  end
end

return ledger
