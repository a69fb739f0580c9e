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

local fresh_ms, snapshot_s, record_s = unpack(cjson.decode(ARGV[2]))
local snapshots, names, outcomes = unpack(cjson.decode(ARGV[3]))
assert(math.min(fresh_ms, snapshot_s, record_s) >= 1, 'a lifetime is too short')
assert(#KEYS == 1 + #snapshots + #outcomes, 'each snapshot and outcome needs its key')
for _, snapshot in ipairs(snapshots) do assert(string.find(snapshot, '^%d'), 'a snapshot has no version') end
for _, outcome in ipairs(outcomes) do assert(outcome[2], 'an outcome has no fingerprint') end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = #KEYS > 1 and redis.call('MGET', unpack(KEYS, 2))

local gone, freed, skus = {}, {}, {}
if #names > 0 then
  for index, ticket in ipairs(redis.call('HMGET', KEYS[1], unpack(names))) do
    if ticket then
      gone[#gone + 1] = names[index]
      for sku, units in string.gmatch(ticket, '\n([^\n]+)\n(%d+)') do
        if not freed[sku] then skus[#skus + 1] = sku end
        freed[sku] = (freed[sku] or 0) + units
      end
    end
  end
end
local removed, sums = #gone, {}
if #skus > 0 then
  for index, taken in ipairs(redis.call('HMGET', KEYS[1], unpack(skus))) do
    local left = (tonumber(taken) or 0) - freed[skus[index]]
    if left > 0 then
      sums[#sums + 1] = skus[index]
      sums[#sums + 1] = string.format('%d', left)
    else
      gone[#gone + 1] = skus[index]
    end
  end
end

if #gone > 0 then redis.call('HDEL', KEYS[1], unpack(gone)) end
if #sums > 0 then redis.call('HSET', KEYS[1], unpack(sums)) end

local stamp, known_ms, unknown_ms = ' ' .. now, string.format('%d', snapshot_s * 1000), tostring(fresh_ms)
for place, snapshot in ipairs(snapshots) do
  local version = tonumber(string.match(snapshot, '^%d+'))
  local old_version, at = string.match(stored[place] or '', '^(%d+) %d+ %d+ [01] (%d+)$')
  -- An old snapshot gives way to any version, so a wrong one cannot block the right one for long.
  if not at or version >= tonumber(old_version) or math.abs(now - at) > fresh_ms then
    redis.call('SET', KEYS[place + 1], snapshot .. stamp, 'PX', version > 0 and known_ms or unknown_ms)
  end
end

for index, outcome in ipairs(outcomes) do
  local key, record = KEYS[#snapshots + index + 1], stored[#snapshots + index] or ''
  local kind, fingerprint = outcome[1], outcome[2]
  if kind == 'forgotten' then
    if string.sub(record, 2, 17) == fingerprint then redis.call('DEL', key) end
  elseif string.sub(record, 1, 1) ~= 'w' then
    redis.call('SET', key, (kind == 'held' and 'h' or 'w') .. fingerprint, 'EX', record_s)
  end
end
return removed
