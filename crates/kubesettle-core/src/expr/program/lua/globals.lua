-- Returns all that a script can see. No hook fires while a C function runs, so the slow ones are charged beforehand.

---@type fun(steps: number), fun(text: string, pattern: string, start: integer?, finds_all: boolean), table
local spend, charge_pattern, os = ...
local find, match, gmatch, gsub = string.find, string.match, string.gmatch, string.gsub
local format, rep, sub, sort = string.format, string.rep, string.sub, table.sort
local insert, remove = table.insert, table.remove

-- These change the library itself, since methods such as text:find() are looked up there.
string.dump = nil

---@type fun(text: string, pattern: string, start?: integer, is_plain?: boolean): integer?, integer?, ...: string
function string.find(text, pattern, start, is_plain)
  if is_plain or not find(pattern, "[%^$*+?.(%[%%-]") then
    spend(#sub(text, 1) * #sub(pattern, 1) / 256)
  else
    charge_pattern(text, pattern, start, false)
  end
  return find(text, pattern, start, is_plain)
end

---@type fun(text: string, pattern: string, start?: integer): ...: string
function string.match(text, pattern, start)
  charge_pattern(text, pattern, start, false)
  return match(text, pattern, start)
end

---@type fun(text: string, pattern: string): fun(): ...: string
function string.gmatch(text, pattern)
  -- Only here is a leading ^ an ordinary character.
  charge_pattern(text, sub(pattern, 1, 1) == "^" and "%" .. pattern or pattern, 1, true)
  return gmatch(text, pattern)
end

---@type fun(text: string, pattern: string, replacement: string|table|function, most?: integer): string, integer
function string.gsub(text, pattern, replacement, most)
  charge_pattern(text, pattern, 1, true)
  if type(replacement) == "string" then
    spend(#sub(text, 1) * #replacement / 8)
  end
  return gsub(text, pattern, replacement, most)
end

---@type fun(text: string, count: integer, separator?: string): string
function string.rep(text, count, separator)
  spend(math.abs(count) / 8)
  return rep(text, count, separator)
end

-- Argo CD's Lua hands the template to Go, which also knows %v and %t.
---@type fun(template: string, ...: any): string
function string.format(template, ...)
  return format(gsub(template, "%%.", { ["%v"] = "%s", ["%t"] = "%s" }), ...)
end

---@type fun(list: table, is_before?: fun(a: any, b: any): boolean)
function table.sort(list, is_before)
  sort(list, function(a, b)
    if is_before then
      return is_before(a, b)
    end
    return a < b
  end)
end

-- Both shift all that lies beyond the place, and a table with holes can claim any length.
---@type fun(list: table, place_or_item: any, item?: any)
function table.insert(list, ...)
  if select("#", ...) > 1 then
    spend(#list / 8)
  end
  return insert(list, ...)
end

---@type fun(list: table, place?: integer): any
function table.remove(list, ...)
  if ... then
    spend(#list / 8)
  end
  return remove(list, ...)
end

-- Argo CD's Lua is 5.1.
---@type fun(list: table): integer
function table.getn(list)
  return #list
end
string.gfind, math.mod = string.gmatch, math.fmod

---@type fun(...: any): ...: any
local function unless_spent(...)
  spend(0)
  return ...
end

---@type table<string, table>
local libraries = { math = math, os = os, string = string, table = table }

---@type table<string, any>
local globals = {
  assert = assert, error = error, ipairs = ipairs, next = next, pairs = pairs, select = select,
  rawequal = rawequal, rawget = rawget, rawset = rawset, tonumber = tonumber, tostring = tostring, type = type,
  math = math, os = os, string = string, table = table, unpack = table.unpack,
}
globals._G = globals

---@type fun(...: any)
function globals.print() end

-- It must not catch the error that ends a run.
---@type fun(action: function, ...: any): boolean, ...: any
function globals.pcall(action, ...)
  return unless_spent(pcall(action, ...))
end

---@type fun(name: string): table
function globals.require(name)
  return libraries[name] or error("there is no module " .. tostring(name), 2)
end

return globals
