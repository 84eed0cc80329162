-- Routes on a map that is written as text and read back: tables, methods, closures, patterns, sorting and coroutines.
local Heap = {}
Heap.__index = Heap

function Heap.new(before) return setmetatable({before = before}, Heap) end

function Heap:push(item)
  local at = #self + 1
  while at > 1 and self.before(item, self[at // 2]) do
    self[at], at = self[at // 2], at // 2
  end
  self[at] = item
end

function Heap:pop()
  local top, last, at = self[1], table.remove(self), 1
  if #self == 0 then return top end
  while 2 * at <= #self do
    local child = 2 * at
    if child < #self and self.before(self[child + 1], self[child]) then child = child + 1 end
    if not self.before(self[child], last) then break end
    self[at], at = self[child], child
  end
  self[at] = last
  return top
end

local function write_map(towns)
  local lines = {}
  for road = 1, 5 * towns do
    lines[road] = string.format("town%d -> town%d: %.1f km", road % towns, math.random(0, towns - 1),
                                1 + 90 * math.random())
  end
  return table.concat(lines, "\n")
end

local function read_map(text)
  local roads = setmetatable({}, {__index = function(all, town) all[town] = {} return all[town] end})
  for from, to, length in text:gmatch("(%w+) %-> (%w+): ([%d.]+) km") do
    table.insert(roads[from], {to = to, length = tonumber(length)})
  end
  return roads
end

local function nearest_first(roads, start)
  return coroutine.wrap(function()
    local open, seen = Heap.new(function(one, other) return one.distance < other.distance end), {}
    open:push({town = start, distance = 0})
    while #open > 0 do
      local here = open:pop()
      if not seen[here.town] then
        seen[here.town] = true
        coroutine.yield(here.town, here.distance)
        for _, road in ipairs(roads[here.town]) do
          if not seen[road.to] then open:push({town = road.to, distance = here.distance + road.length}) end
        end
      end
    end
  end)
end

math.randomseed(1)
for _ = 1, 16 do
  local roads = read_map(write_map(3000))
  for start = 1, 3 do
    local report = {}
    for town, distance in nearest_first(roads, "town" .. start) do
      report[#report + 1] = town:gsub("^%l", string.upper) .. " " .. math.floor(distance)
    end
    table.sort(report)
    print(#report, report[1])
  end
end
