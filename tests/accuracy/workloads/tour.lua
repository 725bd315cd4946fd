-- SPDX-License-Identifier: GPL-2.0-only
-- A tour of the language and its libraries. Nothing here depends on an address or on the time.
local out = {}
local function say(...) for _, v in ipairs{...} do out[#out + 1] = tostring(v) end end

local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local function tail(n, sum) if n == 0 then return sum end return tail(n - 1, sum + n) end
say(fib(8), tail(20, 0), 7 % -3, 2 ^ 10, 7 / 2, bit32.lshift(1, 4), bit32.band(5, 3), bit32.extract(5, 1, 2))
for i = 1, 6 do
  local x = i + 0.5
  say(x % 2, -x, i % 4, i < x, x <= i, i == x, "10" + i, i .. "", 3 - i, 2 * x)
  if i > 2 and i ~= 4 or not (x >= 5) then goto continue elseif i == 4 then say(nil == false) end
  do local k = 12; say(k * i, k > i and "a" or "b") end
  ::continue::
end
for x = 1.0, 2.0, 0.25 do say(x) end
local n = 0
repeat local m = n; n = n + 1 until m > 3
while true do n = n - 1; if n < 0 then break end end

local Shape = {}
Shape.__index = Shape
Shape.__add = function(a, b) return Shape.new(a.w + b.w) end
Shape.__eq = function(a, b) return a.w == b.w end
Shape.__lt = function(a, b) return a.w < b.w end
Shape.__le = function(a, b) return a.w <= b.w end
Shape.__len = function(a) return a.w end
Shape.__concat = function() return "joined" end
Shape.__call = function(self, k) return self.w * k end
Shape.__unm = function(a) return a.w end
Shape.__tostring = function(a) return "shape " .. a.w end
function Shape.new(w) return setmetatable({w = w}, Shape) end
function Shape:area(...) return self.w * select("#", ...), ... end
for i = 1, 4 do
  local a = Shape.new(i)
  local b = Shape.new(2)
  say(a + b, a == b, a < b, a <= b, #a, a .. b, a(3), -a, a:area(1, 2, 3))
end
local proxy = setmetatable({}, {__index = function(_, k) return k end, __newindex = rawset})
proxy.a, proxy[1] = proxy.b, proxy[2]
say(rawget(proxy, "a"), rawlen(proxy), rawequal(proxy, proxy), getmetatable("").__name, next({}))

local t = {1, 2, 3, x = 1, ["y z"] = 2, [2.5] = 3, [true] = 4}
for i = 1, 60 do t[#t + 1] = (i * 37) % 101; t["k" .. i] = i end
table.sort(t); table.sort(t, function(a, b) return a > b end)
table.insert(t, 3, 9); table.insert(t, 8); table.remove(t, 1)
say(table.concat(t, ",", 1, 9), table.unpack(table.pack(1, 2, 3)))
for k in pairs(t) do if type(k) == "string" then t[k] = nil end end

local s = "The quick (brown) fox, 12 jumps;\tover\x41\65\z
           the lazy dog" .. [==[ long
string ]==] --[[ a long comment ]]
say(s:upper(), s:lower(), s:len(), s:sub(3, -4), s:rep(2, "-"), s:reverse(), s:byte(1, 3), string.char(65, 66))
say(s:find("fox", 1, true), s:find("%b()"), s:match("(%d+) (%a-)s"), s:match("%f[%w]%w+()"), s:match("(o).-%1"))
for word in s:gmatch("[%a_]+") do say(word < "m", #word) end
say(s:gsub("%s+", "_"), s:gsub("(%w)(%w)", "%2%1"), s:gsub("%a+", {fox = "cat"}), s:gsub("o", string.upper))
say(("%5d %-8s %.3f %q %x %g %c %%"):format(42, "hi", math.pi, s, 255, 1e20, 65))
say(tonumber("0x1p4"), tonumber("z", 36), tonumber(" 12 "), tonumber("1e"))
math.randomseed(42)
say(math.floor(2.5), math.ceil(2.5), math.abs(-3), math.max(1, 2), math.min(1, 2), math.sqrt(2), math.fmod(7, 3))
say(math.sin(1), math.cos(1), math.log(8, 2), math.exp(1), math.modf(1.5), math.random(9), math.random())

local co = coroutine.create(function(a)
  for i = 1, 4 do a = a + select(2, pcall(coroutine.yield, a + i)) end
  error({})
end)
for i = 1, 6 do say((coroutine.resume(co, i)), coroutine.status(co)) end
for v in coroutine.wrap(function() for i = 1, 5 do coroutine.yield(i) end end) do say(v) end
say(select(2, coroutine.running()))

for _, bad in ipairs{"x = = 1", "goto nowhere", "return 1 + {}", "local a; a.b = 1", "undefined()", "break",
                     "return #5", "return {} < 1", "return 'a' .. {}", "('x'):rep({})",
                     "for i = 'a', 2 do end", "x = 'open", "error('plain')", "assert(false)"} do
  local f, message = load(bad)
  say(f and select(2, xpcall(f, debug.traceback)) or message)
end
say(load(string.dump(function(a, ...) local b = 1.5; return function() return a + b, "k" end end))(2)())
local pieces, at = {"return ", "1 + ", "2"}, 0
say(load(function() at = at + 1; return pieces[at] end)())
say(debug.getinfo(1, "nSlutfL").currentline, debug.getlocal(1, 1) and 1, (debug.getupvalue(say, 1)))
debug.sethook(function() n = n + 1 end, "crl"); fib(2); debug.sethook()

local name = "tour.tmp"
local file = assert(io.open(name, "w"))
file:write("one\n", 2, " ", 3.5, "\nrest"); file:flush(); file:close()
file = io.open(name); say(file:read("*l", "*n", "*n", 1, "*a"), file:seek("set"), io.type(file)); file:close()
for line in io.lines(name) do say(line) end
os.remove(name)
say(os.date("!%Y-%m-%d", 86400), os.time{year = 2000, month = 1, day = 1}, (pcall(require, "no.such.module")))

for _ = 1, 2 do
  local weak, keys = setmetatable({}, {__mode = "v"}), setmetatable({}, {__mode = "k"})
  for i = 1, 40 do
    weak[i], keys[i] = {i}, setmetatable({}, {__gc = function() n = n + 1 end})
    if i % 16 == 0 then collectgarbage("step") end
  end
  collectgarbage()
end
print(#out)
