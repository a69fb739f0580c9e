#!lua
-- Judges a batch of requests, each by itself and in turn. Everything is read and decided before the first write, and a
-- second run takes nothing more.
--
-- KEYS  1: the tickets hash. Then one snapshot per SKU. Then one record per request that has one.
-- ARGV  1: 'reserve'.  2: JSON {skus, fresh_ms, record_s, pending_s, max_tickets}.
--       3: JSON, a list of requests {mode, ticket, has_record, lines, text, named, any_age}:
--          mode    'wait', 'async', or 'claim' (only store `text` as the record, if there is none; '' just looks)
--          ticket  'FINGERPRINT ID'
--          lines   {SKU's place among the snapshots, units, ...}
--          text    for 'async', the request itself
-- Reply One verdict per line: admitted | waits | short LINE=AVAILABLE... | contended LINE | unknown LINE | cold | full
--       | known RECORD
--
-- Snapshot  'VERSION AVAILABLE TOTAL LIMITED STAMP_MS'; version 0 is a SKU that does not exist
-- Tickets   'FINGERPRINT ID' -> 'STAMP_MS\nsku:SKU\nUNITS...', and 'sku:SKU' -> the sum of those units
-- Record    a letter and a fingerprint: w (ask the ledger), p REQUEST (pending), h (held), s LINE=AVAILABLE... (short)

local MARK, SHARED = string.byte('w'), 'w0000000000000000'
local sku_count, fresh_ms, record_s, pending_s, max_tickets = unpack(cjson.decode(ARGV[2]))
assert(math.min(record_s, pending_s) >= 1, 'a lifetime is under a second')
local requests = cjson.decode(ARGV[3])
local room = max_tickets - redis.call('HLEN', KEYS[1])
if #requests == 0 then return '' end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stamp, record_ttl, pending_ttl = tostring(now), tostring(record_s), tostring(pending_s)

local fields, prefix = {}, #KEYS[1] - #'tickets'
for place = 1, sku_count do fields[place] = string.sub(KEYS[place + 1], prefix + 1) end
for index, request in ipairs(requests) do fields[sku_count + index] = request[2] end
local in_flight = redis.call('HMGET', KEYS[1], unpack(fields))
local stored = redis.call('MGET', unpack(KEYS, 2))

local skus = {}
for place = 1, sku_count do
  local version, available, total, limited, at = string.match(stored[place] or '', '^(%d+) (%d+) (%d+) ([01]) (%d+)$')
  skus[place] = {
    available = tonumber(available), total = tonumber(total), taken = math.max(0, tonumber(in_flight[place]) or 0),
    unknown = version == '0', limited = limited == '1', fresh = at and math.abs(now - at) <= fresh_ms,
  }
end

local function judge(lines, waiting, named, any_age)
  local short, contended, cold
  for at = 1, #lines, 2 do
    local sku, units = skus[lines[at]], lines[at + 1]
    if not sku.fresh and not (any_age and sku.available) then
      -- With no ticket out there is no promise to protect, so a waiting caller can leave the judging to the ledger.
      cold = cold or not waiting or sku.taken > 0
    elseif sku.unknown then
      return 'unknown ' .. (at - 1) / 2
    elseif units > (named and sku.total or sku.available) then
      short = (short or 'short') .. ' ' .. (at - 1) / 2 .. '=' .. (named and sku.total or sku.available)
    elseif sku.taken > 0 and units > sku.available - sku.taken then
      contended = contended or 'contended ' .. (at - 1) / 2
    end
  end
  return cold and 'cold' or short or contended or 'admitted'
end

local verdicts, tickets, issued, records, written, record_place = {}, {}, {}, {}, {}, sku_count

local function issue(name, lines)
  local ticket = stamp
  for at = 1, #lines, 2 do
    local sku = skus[lines[at]]
    sku.taken, sku.changed = sku.taken + lines[at + 1], true
    ticket = ticket .. '\n' .. fields[lines[at]] .. '\n' .. lines[at + 1]
  end
  tickets[#tickets + 1] = name
  tickets[#tickets + 1] = ticket
  issued[name], room = true, room - 1
end

local function is_limited(lines)
  for at = 1, #lines, 2 do
    if skus[lines[at]].limited then return true end
  end
end

for index, request in ipairs(requests) do
  local mode, name, has_record, lines, text, named, any_age = unpack(request)
  local waiting = mode == 'wait'
  local key, record, verdict, new_record
  if has_record then
    record_place = record_place + 1
    key = KEYS[record_place + 1]
    record = records[key] or stored[record_place]
    -- A refusal that Postgres never saw does not bind a waiting caller.
    record = record and string.match(record, waiting and '^[wph]%x+[^\n]*$' or '^[wphs]%x+[^\n]*$')
  end
  -- A mark that a second request relies on becomes nobody's, so that forgetting the first cannot erase it.
  if record and string.byte(record) == MARK and record ~= SHARED and record ~= 'w' .. string.sub(name, 1, 16) then
    record, records[key], written[#written + 1] = SHARED, SHARED, key
  end
  local has_ticket = in_flight[sku_count + index] or issued[name]

  if record and not (waiting and has_ticket and string.sub(record, 1, 1) == 'w') then
    verdict = 'known ' .. record
  elseif mode == 'claim' then
    verdict, new_record = 'admitted', text ~= '' and text
  else
    verdict = has_ticket and 'admitted' or judge(lines, waiting, named, any_age)
    if verdict == 'admitted' and not has_ticket and #lines > 0 then
      if room > 0 then issue(name, lines) else verdict = 'full' end
    end
    if verdict == 'admitted' and not waiting and (named or is_limited(lines)) then verdict, waiting = 'waits', true end

    if waiting then
      -- The mark keeps an async duplicate from being admitted after the ledger has refused this caller.
      new_record = verdict ~= 'cold' and string.sub(verdict, 1, 7) ~= 'unknown' and 'w' .. string.sub(name, 1, 16)
    elseif verdict == 'admitted' then
      new_record = 'p' .. string.sub(name, 1, 16) .. ' ' .. text
    elseif string.sub(verdict, 1, 5) == 'short' then
      new_record = 's' .. string.sub(name, 1, 16) .. string.sub(verdict, 6)
    end
  end
  if key and new_record and not record then records[key], written[#written + 1] = new_record, key end
  verdicts[index] = verdict
end

for place, sku in ipairs(skus) do
  if sku.changed then
    tickets[#tickets + 1] = fields[place]
    tickets[#tickets + 1] = string.format('%d', sku.taken)
  end
end
if #tickets > 0 then redis.call('HSET', KEYS[1], unpack(tickets)) end
for _, key in ipairs(written) do
  local record = records[key]
  redis.call('SET', key, record, 'EX', string.sub(record, 1, 1) == 'p' and pending_ttl or record_ttl)
end
return table.concat(verdicts, '\n')
