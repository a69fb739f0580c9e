#!lua
-- Judges a batch of requests, each by itself and in turn. Everything is read and decided before the first write, and a
-- second run takes nothing more.
--
-- KEYS  1: the tickets hash. Then one snapshot per SKU. Then one record per request that has one.
-- ARGV  1: 'reserve'.  2: JSON {skus, fresh_ms, record_s, pending_s, max_tickets}.
--       3: JSON, one flat list, since a table per request would cost more than judging it. For each request:
--          mode        'wait', 'async', or 'claim' (only store the text as the record, if there is none; '' just looks)
--          has_record, named, any_age
--          a count of lines, and for each its SKU's place among the snapshots and its units
--       Then each request's ticket, 'FINGERPRINT ID'. Then each one's text, which for 'async' is the request itself.
-- Reply One verdict per line: admitted | waits | short LINE=AVAILABLE... | contended LINE | unknown LINE | cold | full
--       | known RECORD
--
-- Snapshot  'VERSION AVAILABLE TOTAL LIMITED STAMP_MS'; version 0 is a SKU that does not exist
-- Tickets   'FINGERPRINT ID' -> 'STAMP_MS\nsku:SKU\nUNITS...', and 'sku:SKU' -> the sum of those units
-- Record    a letter and a fingerprint: w (ask the ledger), p REQUEST (pending), h (held), s LINE=AVAILABLE... (short)

local KEYS, ARGV, call, sub, match, byte = KEYS, ARGV, redis.call, string.sub, string.match, string.byte
local MARK, PENDING, SHARED = byte('w'), byte('p'), 'w0000000000000000'
local sku_count, fresh_ms, record_s, pending_s, max_tickets = unpack(cjson.decode(ARGV[2]))
assert(math.min(record_s, pending_s) >= 1, 'a lifetime is under a second')
local list, count = cjson.decode(ARGV[3]), (#ARGV - 3) / 2
assert(count % 1 == 0, 'each request needs a ticket and a text')
local out = call('HLEN', KEYS[1])
if count == 0 then return '' end

local time = call('TIME')
local now, room = time[1] * 1000 + math.floor(time[2] / 1000), max_tickets - out

-- Printing a number is slow, and a batch prints the same few again and again.
local digits = setmetatable({}, {
  __index = function(known, number)
    known[number] = string.format('%d', number)
    return known[number]
  end,
})

local fields, prefix, sums, in_flight = {}, #KEYS[1] - #'tickets', {}, {}
for place = 1, sku_count do fields[place] = sub(KEYS[place + 1], prefix + 1) end
if out > 0 then
  sums = sku_count > 0 and call('HMGET', KEYS[1], unpack(fields))
  in_flight = call('HMGET', KEYS[1], unpack(ARGV, 4, 3 + count))
end
local stored = call('MGET', unpack(KEYS, 2))

local skus = {}
for place = 1, sku_count do
  local version, available, total, limited, at = match(stored[place] or '', '^(%d+) (%d+) (%d+) ([01]) (%d+)$')
  skus[place] = {
    available = tonumber(available), total = total, taken = math.max(0, tonumber(sums[place]) or 0),
    unknown = version == '0', limited = limited == '1', fresh = at and math.abs(now - at) <= fresh_ms, changed = false,
  }
end

-- A request's lines are list[first] to list[last]. With 'short' come the lines that are.
local function judge(first, last, waiting, named, any_age)
  local short, contended, cold
  for at = first, last, 2 do
    local sku, units, line = skus[list[at]], list[at + 1], (at - first) / 2
    local most = named and tonumber(sku.total) or sku.available
    if not sku.fresh and not (any_age and sku.available) then
      -- With no ticket out there is no promise to protect, so a waiting caller can leave the judging to the ledger.
      cold = cold or not waiting or sku.taken > 0
    elseif sku.unknown then
      return 'unknown ' .. line
    elseif units > most then
      short = (short or '') .. ' ' .. digits[line] .. '=' .. digits[most]
    elseif sku.taken > 0 and units > (sku.available > 0 and sku.available or most) - sku.taken then
      -- Only `available` can have been promised to a 202. With none, a named line contends for the total.
      contended = contended or 'contended ' .. line
    end
  end
  if short and not cold then return 'short' .. short, short end
  return cold and 'cold' or contended or 'admitted'
end

local verdicts, tickets, issued, records, record_place = {}, {}, {}, {}, sku_count

local function issue(name, first, last)
  local ticket, size = digits[now], #tickets
  for at = first, last, 2 do
    local sku = skus[list[at]]
    sku.taken, sku.changed = sku.taken + list[at + 1], true
    ticket = ticket .. '\n' .. fields[list[at]] .. '\n' .. digits[list[at + 1]]
  end
  tickets[size + 1], tickets[size + 2], issued[name], room = name, ticket, true, room - 1
end

local function is_limited(first, last)
  for at = first, last, 2 do
    if skus[list[at]].limited then return true end
  end
end

local last = 0
for index = 1, count do
  local mode, has_record, named, any_age = list[last + 1], list[last + 2], list[last + 3], list[last + 4]
  local name, text, first, waiting = ARGV[3 + index], ARGV[3 + count + index], last + 6, mode == 'wait'
  last = last + 5 + 2 * list[last + 5]
  local fingerprint = sub(name, 1, 16)
  local key, record, verdict, short, new_record
  if has_record then
    record_place = record_place + 1
    key = KEYS[record_place + 1]
    record = records[key] or stored[record_place]
    -- A refusal that Postgres never saw does not bind a waiting caller.
    record = record and match(record, waiting and '^[wph]%x+[^\n]*$' or '^[wphs]%x+[^\n]*$')
  end
  -- A mark that a second request relies on becomes nobody's, so that forgetting the first cannot erase it.
  if record and byte(record) == MARK and record ~= SHARED and record ~= 'w' .. fingerprint then
    record, records[key] = SHARED, SHARED
  end
  local has_ticket = in_flight[index] or issued[name]

  if record and not (waiting and has_ticket and byte(record) == MARK) then
    verdict = 'known ' .. record
  elseif mode == 'claim' then
    verdict, new_record = 'admitted', text ~= '' and text
  else
    if has_ticket then verdict = 'admitted' else verdict, short = judge(first, last, waiting, named, any_age) end
    if verdict == 'admitted' and not has_ticket and first < last then
      if room > 0 then issue(name, first, last) else verdict = 'full' end
    end
    if verdict == 'admitted' and not waiting and (named or is_limited(first, last)) then
      verdict, waiting = 'waits', true
    end

    if waiting then
      -- The mark keeps an async duplicate from being admitted after the ledger has refused this caller.
      local is_undecided = verdict ~= 'admitted' and (verdict == 'cold' or sub(verdict, 1, 7) == 'unknown')
      new_record = not is_undecided and 'w' .. fingerprint
    elseif verdict == 'admitted' then
      new_record = 'p' .. fingerprint .. ' ' .. text
    elseif short then
      new_record = 's' .. fingerprint .. short
    end
  end
  if key and new_record and not record then records[key] = new_record end
  verdicts[index] = verdict
end
assert(last == #list, 'the list does not match the tickets')

-- Redis searches a hash of short values from end to end. A value over 64 bytes makes it a real table until it empties.
if #tickets >= 32 then tickets[2] = string.rep('0', 64) .. tickets[2] end
for place, sku in ipairs(skus) do
  if sku.changed then tickets[#tickets + 1], tickets[#tickets + 2] = fields[place], digits[sku.taken] end
end
if #tickets > 0 then call('HSET', KEYS[1], unpack(tickets)) end
local record_ttl, pending_ttl = digits[record_s], digits[pending_s]
for key, record in pairs(records) do
  call('SET', key, record, 'EX', byte(record) == PENDING and pending_ttl or record_ttl)
end
return table.concat(verdicts, '\n')
