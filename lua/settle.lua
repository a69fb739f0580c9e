#!lua flags=allow-oom
-- After a commit, in one step: installs the ledger's snapshots, gives back the tickets that they now include, and
-- stores the outcomes of async requests. A second run changes nothing. It runs on a full server too, since it mostly
-- frees memory.
--
-- KEYS  1: the tickets hash. Then one snapshot per SKU. Then one record per outcome.
-- ARGV  1: 'settle'.  2: JSON {fresh_ms, snapshot_s, record_s}.
--       3: JSON {snapshots, tickets, kept, outcomes}:
--          snapshots  {'VERSION AVAILABLE TOTAL FLAGS[@DROP]', ...}
--          tickets    {'FINGERPRINT ID', ...}
--          kept       {TICKET = {SKU = UNITS}}: what a group's ticket keeps, for members who are still undecided
--          outcomes   {RECORD, ...}
-- Reply The number of tickets that were out. The formats are described in reserve.lua.

local call = redis.call
local terms, work = cjson.decode(ARGV[2]), cjson.decode(ARGV[3])
assert(math.min(terms.fresh_ms, terms.snapshot_s, terms.record_s) >= 1, 'a lifetime is too short')
assert(#KEYS == 1 + #work.snapshots + #work.outcomes, 'each snapshot and outcome needs its key')
local versions = {}
for place, snapshot in ipairs(work.snapshots) do
  versions[place] = assert(tonumber(string.match(snapshot, '^%d+')), 'a snapshot has no version')
end
for _, record in ipairs(work.outcomes) do assert(string.find(record, '^[wh]%x+$'), 'an outcome is no record') end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = #KEYS > 1 and call('MGET', unpack(KEYS, 2)) or {}

local function whole(number) return string.format('%d', number) end

local function read_fields(fields) return #fields > 0 and call('HMGET', KEYS[1], unpack(fields)) or {} end

local gone, changed, freed, sum_fields, found = {}, {}, {}, {}, 0

-- Removes the field if there is no value.
local function set_field(field, value)
  if value then changed[#changed + 1], changed[#changed + 2] = field, value else gone[#gone + 1] = field end
end

for index, ticket in ipairs(read_fields(work.tickets)) do
  local kept, rest = work.kept[work.tickets[index]], {}
  for field, units in string.gmatch(ticket or '', '\n([^\n]+)\n(%d+)') do
    local left = kept and math.min(units, kept[string.sub(field, #'sku:' + 1)] or 0) or 0
    if left > 0 then rest[#rest + 1] = '\n' .. field .. '\n' .. whole(left) end
    if not freed[field] then sum_fields[#sum_fields + 1] = field end
    freed[field] = (freed[field] or 0) + units - left
  end
  set_field(work.tickets[index], #rest > 0 and string.match(ticket, '^[^\n]*') .. table.concat(rest))
  found = found + (ticket and 1 or 0)
end
for index, sum in ipairs(read_fields(sum_fields)) do
  local left = (tonumber(sum) or 0) - freed[sum_fields[index]]
  set_field(sum_fields[index], left > 0 and whole(left))
end
if #gone > 0 then call('HDEL', KEYS[1], unpack(gone)) end
if #changed > 0 then call('HSET', KEYS[1], unpack(changed)) end

local stamp, known_ms, unknown_ms = ' ' .. whole(now), whole(terms.snapshot_s * 1000), whole(terms.fresh_ms)
for place, snapshot in ipairs(work.snapshots) do
  local old, old_version, at = string.match(stored[place] or '', '^((%d+) %d+ %d+ [0-7]%S*) (%d+)$')
  local age = at and math.abs(now - at) or math.huge
  local is_news = old ~= snapshot or age > terms.fresh_ms / 2
  -- An old snapshot gives way to any version, so a wrong one cannot block the right one for long.
  if is_news and (age > terms.fresh_ms or versions[place] >= tonumber(old_version)) then
    call('SET', KEYS[1 + place], snapshot .. stamp, 'PX', versions[place] > 0 and known_ms or unknown_ms)
  end
end

for index, record in ipairs(work.outcomes) do
  local place = #work.snapshots + index
  -- Once an ID is the ledger's to answer for, it stays so.
  if string.sub(stored[place] or '', 1, 1) ~= 'w' then call('SET', KEYS[1 + place], record, 'EX', terms.record_s) end
end
return found
