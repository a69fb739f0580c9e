#!lua flags=no-writes
-- Reads what is left of some SKUs: each snapshot, less its tickets.
--
-- KEYS  1: the tickets hash. Then one snapshot per SKU.
-- ARGV  1: how old a fresh snapshot may be, in milliseconds.
-- Reply One line per SKU: fresh UNITS | old UNITS | unknown | untold (the snapshot is not to be trusted) | missing
--       For a SKU in a drop, UNITS is 0@DROP.

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local fields, prefix = {}, #KEYS[1] - #'tickets'
for place = 2, #KEYS do fields[place - 1] = string.sub(KEYS[place], prefix + 1) end
local taken = redis.call('HMGET', KEYS[1], unpack(fields))

local lines = redis.call('MGET', unpack(KEYS, 2))
for place, snapshot in ipairs(lines) do
  local version, available, flags, drop, at = string.match(snapshot or '', '^(%d+) (%d+) %d+ ([0-7])(%S*) (%d+)$')
  local fresh = at and math.abs(now - at) <= tonumber(ARGV[1])
  if not at or version == '0' then
    lines[place] = fresh and 'unknown' or 'missing'
  elseif tonumber(flags) >= 6 then
    lines[place] = 'untold'
  else
    local left = math.max(0, available - math.max(0, tonumber(taken[place]) or 0))
    lines[place] = string.format('%s %d%s', fresh and 'fresh' or 'old', left, drop)
  end
end
return table.concat(lines, '\n')
