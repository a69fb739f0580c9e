#!lua flags=allow-oom
-- After a commit, in one step: installs the ledger's snapshots, removes the tickets that they now include, and stores
-- the ledger's outcomes. A second run changes nothing. It runs on a full server too, since it mostly frees memory.
--
-- KEYS  1: the tickets hash. Then one snapshot per SKU. Then one record per outcome.
-- ARGV  1: 'settle'.  2: JSON {fresh_ms, snapshot_s, record_s}.
--       3: JSON {snapshots, tickets, outcomes}:
--          snapshots  {'VERSION AVAILABLE TOTAL LIMITED', ...}
--          tickets    {'FINGERPRINT ID', ...}
--          outcomes   {{'held' | 'decided' | 'forgotten', FINGERPRINT}, ...}
-- Reply The number of tickets removed. The formats are described in reserve.lua.

local KEYS, call, match = KEYS, redis.call, string.match
local fresh_ms, snapshot_s, record_s = unpack(cjson.decode(ARGV[2]))
local snapshots, names, outcomes = unpack(cjson.decode(ARGV[3]))
assert(math.min(fresh_ms, snapshot_s, record_s) >= 1, 'a lifetime is too short')
assert(#KEYS == 1 + #snapshots + #outcomes, 'each snapshot and outcome needs its key')
local versions = {}
for place = 1, #snapshots do
  versions[place] = assert(match(snapshots[place], '^%d+'), 'a snapshot has no version') + 0
end
for _, outcome in ipairs(outcomes) do assert(outcome[2], 'an outcome has no fingerprint') end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = #KEYS > 1 and call('MGET', unpack(KEYS, 2))

-- In a rush most tickets read the same, so each text is parsed once.
local gone, removed, copies, freed, skus = {}, 0, {}, {}, {}
for index, ticket in ipairs(#names > 0 and call('HMGET', KEYS[1], unpack(names)) or {}) do
  if ticket then
    removed = removed + 1
    gone[removed], copies[ticket] = names[index], (copies[ticket] or 0) + 1
  end
end
for ticket, times in pairs(copies) do
  for sku, units in string.gmatch(ticket, '\n([^\n]+)\n(%d+)') do
    if not freed[sku] then skus[#skus + 1] = sku end
    freed[sku] = (freed[sku] or 0) + units * times
  end
end
local sums = {}
for index, taken in ipairs(#skus > 0 and call('HMGET', KEYS[1], unpack(skus)) or {}) do
  local left = (tonumber(taken) or 0) - freed[skus[index]]
  if left > 0 then
    sums[#sums + 1], sums[#sums + 2] = skus[index], string.format('%d', left)
  else
    gone[#gone + 1] = skus[index]
  end
end

if #gone > 0 then call('HDEL', KEYS[1], unpack(gone)) end
if #sums > 0 then call('HSET', KEYS[1], unpack(sums)) end

local stamp = string.format(' %d', now)
local known_ms, unknown_ms = string.format('%d', snapshot_s * 1000), string.format('%d', fresh_ms)
for place, version in ipairs(versions) do
  local old_version, at = match(stored[place] or '', '^(%d+) %d+ %d+ [01] (%d+)$')
  -- An old snapshot gives way to any version, so a wrong one cannot block the right one for long.
  if not at or version >= old_version + 0 or math.abs(now - at) > fresh_ms then
    call('SET', KEYS[place + 1], snapshots[place] .. stamp, 'PX', version > 0 and known_ms or unknown_ms)
  end
end

local record_ttl = string.format('%d', record_s)
for index, outcome in ipairs(outcomes) do
  local key, record = KEYS[#snapshots + index + 1], stored[#snapshots + index] or ''
  local kind, fingerprint = outcome[1], outcome[2]
  if kind == 'forgotten' then
    if string.sub(record, 2, 17) == fingerprint then call('DEL', key) end
  elseif string.sub(record, 1, 1) ~= 'w' then
    call('SET', key, (kind == 'held' and 'h' or 'w') .. fingerprint, 'EX', record_ttl)
  end
end
return removed
