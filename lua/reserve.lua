#!lua
-- Judges either a group of waiting callers, who share one ticket, or async requests, each in turn. Everything is read
-- and decided before the first write, and a second run takes nothing more.
--
-- KEYS  1: the tickets hash.  2, 3: the two hashes of marks. Then one snapshot per SKU. Then the requests' records.
-- ARGV  1: 'reserve'.
--       2: JSON {skus, fresh_ms, record_s, pending_s, max_tickets}; for a group also its ticket, and its sums per SKU.
--       3: JSON, for each request {lines = {SKU's place among the snapshots, units, ...}}, and whichever apply of:
--          named       a line names a location
--          any_age     an old snapshot may serve
--          unrecorded  it has no record among the keys
--          must_wait   (async) it cannot have a 202, though it can be refused
--          claim       (async) only store its text as the record, if there is none; '' just looks
--       Then each async request's ticket, 'FINGERPRINT ID', and its text, which is the request itself.
-- Reply '' if a whole group is admitted. Else one verdict per line: admitted | waits | short LINE=AVAILABLE...
--       | contended LINE | unknown LINE | drop LINE DROP | cold | full | known RECORD
--
-- Snapshot  'VERSION AVAILABLE TOTAL FLAGS[@DROP] STAMP_MS'; version 0 is a SKU that does not exist. FLAGS is 1 if it
--           is limited, plus 2 if only the ledger may refuse a named location, or 4 or 6 if only it may refuse
--           anyone. A SKU in a drop has no units
-- Tickets   'FINGERPRINT ID' -> 'STAMP_MS\nsku:SKU\nUNITS...', and 'sku:SKU' -> the sum of those units
-- Record    a letter and a fingerprint: w (ask the ledger), p REQUEST (pending), h (held), s LINE=AVAILABLE... (short)
-- Marks     a mark says "ask the ledger" for a waiting caller's ID, in 8 digits of a hash. They are appended to
--           buckets, which the hash's first digits name. 'count', 'opened' and 'until' describe the whole.

local ASK_THE_LEDGER = 'w0000000000000000'
local MARKS_PER_BUCKET, FEWEST_BUCKET_DIGITS = 32, 2

local call = redis.call
local terms = cjson.decode(ARGV[2])
assert(math.min(terms.record_s, terms.pending_s) >= 1, 'a lifetime is under a second')
local room = terms.max_tickets - call('HLEN', KEYS[1])
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function whole(number) return string.format('%d', number) end

local function read_fields(key, fields) return #fields > 0 and call('HMGET', key, unpack(fields)) or {} end

-- Snapshots, with the tickets that are out.

local stored = #KEYS > 3 and call('MGET', unpack(KEYS, 4)) or {}
local skus, sum_fields = {}, {}
for place = 1, terms.skus do sum_fields[place] = string.sub(KEYS[3 + place], #KEYS[1] - #'tickets' + 1) end
for place, sum in ipairs(read_fields(KEYS[1], sum_fields)) do
  local version, available, total, flags, suffix, at =
    string.match(stored[place] or '', '^(%d+) (%d+) (%d+) ([0-7])(%S*) (%d+)$')
  flags = tonumber(flags) or 0
  skus[place] = {
    available = tonumber(available), total = total, unknown = version == '0', limited = flags % 2 == 1,
    may_refuse_named = flags < 2, may_refuse = flags < 4,
    drop = suffix and string.match(suffix, '^@([%w._:-]+)$'),
    fresh = at and math.abs(now - at) <= terms.fresh_ms, out = math.max(0, tonumber(sum) or 0), taken = 0,
  }
end

-- With 'short' come the lines that are.
local function judge(request, is_waiting)
  local short, contended, cold, ledger_may_differ
  for at = 1, #request.lines, 2 do
    local sku, units, line = skus[request.lines[at]], request.lines[at + 1], (at - 1) / 2
    local most, taken = request.named and tonumber(sku.total) or sku.available, sku.out + sku.taken
    if not sku.fresh and not (request.any_age and sku.available) then
      -- With no ticket out there is no promise to protect, so a waiting caller can leave the judging to the ledger.
      cold = cold or not is_waiting or sku.out > 0
    elseif sku.unknown then
      return 'unknown ' .. whole(line)
    elseif sku.drop and not is_waiting then
      return 'drop ' .. whole(line) .. ' ' .. sku.drop
    elseif units > most then
      ledger_may_differ = ledger_may_differ or not sku.may_refuse or request.named and not sku.may_refuse_named
      short = (short or '') .. string.format(' %d=%d', line, most)
    elseif sku.limited then
      -- No 202 is promised a limited SKU, so nobody need queue behind tickets that the limit may yet refuse.
      request.must_wait = true
    elseif taken > 0 and units > (sku.available > 0 and sku.available or most) - taken then
      -- Only `available` can have been promised to a 202. With none, a named line contends for the total.
      contended = contended or 'contended ' .. whole(line)
    end
  end
  if cold then return 'cold' end
  if ledger_may_differ and not is_waiting then return 'waits' end
  if short then return 'short' .. short, short end
  if request.must_wait and not is_waiting then return 'waits' end
  return contended or 'admitted'
end

local function take(lines)
  for at = 1, #lines, 2 do skus[lines[at]].taken = skus[lines[at]].taken + lines[at + 1] end
end

local function ticket_for(lines)
  local parts = { whole(now) }
  for at = 1, #lines, 2 do
    parts[at + 1], parts[at + 2] = sum_fields[lines[at]], whole(lines[at + 1])
  end
  return table.concat(parts, '\n')
end

-- `fields` has each new ticket's name and value.
local function store_tickets(fields)
  for place, sku in ipairs(skus) do
    if sku.taken > 0 then fields[#fields + 1], fields[#fields + 2] = sum_fields[place], whole(sku.out + sku.taken) end
  end
  if #fields > 0 then call('HSET', KEYS[1], unpack(fields)) end
end

-- Records and marks.

local record_keys, records = { unpack(KEYS, 4 + terms.skus) }, { unpack(stored, 1 + terms.skus) }

local marks = {}
for place = 1, 2 do
  local fields = call('HMGET', KEYS[1 + place], 'count', 'opened')
  marks[place] = { key = KEYS[1 + place], count = tonumber(fields[1]) or 0, opened = tonumber(fields[2]) or 0 }
end

-- As a hash fills, new marks go to buckets with longer names, so that every bucket stays short.
local function bucket_digits(count)
  local digits = FEWEST_BUCKET_DIGITS
  while count >= MARKS_PER_BUCKET * 16 ^ digits do digits = digits + 1 end
  return digits
end

local function hash_ids()
  local hashes = {}
  for index, key in ipairs(record_keys) do hashes[index] = redis.sha1hex(key) end
  return hashes
end

local function read_buckets(key, hashes, digits)
  local names = {}
  for index, hash in ipairs(hashes) do names[index] = string.sub(hash, 1, digits) end
  return read_fields(key, names), names
end

local function has_mark(bucket, hash) return bucket and string.find(bucket, string.sub(hash, -8), 1, true) end

local function find_marks()
  local is_marked, hashes = {}, nil
  for _, hash_of_marks in ipairs(marks) do
    for digits = FEWEST_BUCKET_DIGITS, hash_of_marks.count > 0 and bucket_digits(hash_of_marks.count) or 0 do
      hashes = hashes or hash_ids()
      for index, bucket in ipairs((read_buckets(hash_of_marks.key, hashes, digits))) do
        is_marked[index] = is_marked[index] or has_mark(bucket, hashes[index])
      end
    end
  end
  return is_marked
end

-- The two hashes take turns. Each is written for as long as a record lasts, and recount.lua removes it that long after.
local function mark_all()
  local newer, older = marks[1], marks[2]
  if older.opened > newer.opened then newer, older = older, newer end
  local open = newer.count > 0 and now - newer.opened >= terms.record_s * 1000 and older.count == 0 and older or newer

  local hashes, filled, count = hash_ids(), {}, open.count
  local buckets, names = read_buckets(open.key, hashes, bucket_digits(count))
  for index, hash in ipairs(hashes) do
    local bucket = filled[names[index]] or buckets[index] or ''
    if not has_mark(bucket, hash) then filled[names[index]], count = bucket .. string.sub(hash, -8), count + 1 end
  end
  local opened, lasts_until = open.count > 0 and open.opened or now, now + terms.record_s * 1000
  local fields = { 'count', whole(count), 'opened', whole(opened), 'until', whole(lasts_until) }
  for name, bucket in pairs(filled) do fields[#fields + 1], fields[#fields + 2] = name, bucket end
  call('HSET', open.key, unpack(fields))
end

-- Waiting callers. Only a 202 under the same ID concerns them: for anything else they ask the ledger anyway.

local function pending(record) return record and string.match(record, '^p%x+[^\n]*$') end

local function whole_group_fits()
  for _, record in ipairs(records) do
    if pending(record) then return false end
  end
  for place, sku in ipairs(skus) do
    local fits = sku.fresh and terms.sums[place] <= sku.available - sku.out or not sku.fresh and sku.out == 0
    if not fits then return false end
  end
  return room > 0
end

local function judge_members()
  local verdicts, record_place = {}, 0
  for index, request in ipairs(cjson.decode(ARGV[3])) do
    record_place = record_place + (request.unrecorded and 0 or 1)
    local record = not request.unrecorded and pending(records[record_place])
    if record then
      verdicts[index] = 'known ' .. record
    elseif room <= 0 and #request.lines > 0 then
      verdicts[index] = 'full'
    else
      verdicts[index] = judge(request, true)
    end
    if verdicts[index] == 'admitted' then take(request.lines) end
  end
  return table.concat(verdicts, '\n')
end

local function admit_group()
  -- A second run is judged as the first was, without the ticket that the first left.
  local first_run = read_fields(KEYS[1], { terms.ticket })[1]
  if first_run then
    local places = {}
    for place, field in ipairs(sum_fields) do places[field] = place end
    for field, units in string.gmatch(first_run, '\n([^\n]+)\n(%d+)') do
      local sku = skus[places[field]]
      sku.out, sku.taken_before = math.max(0, sku.out - units), tonumber(units)
    end
  end

  local verdicts = ''
  if whole_group_fits() then
    for place, sku in ipairs(skus) do sku.taken = terms.sums[place] + 0 end
  else
    verdicts = judge_members()
  end

  local lines = {}
  for place, sku in ipairs(skus) do
    sku.taken = math.max(sku.taken, sku.taken_before or 0)
    if sku.taken > 0 then lines[#lines + 1], lines[#lines + 2] = place, sku.taken end
  end
  if #record_keys > 0 then mark_all() end
  store_tickets(#lines > 0 and { terms.ticket, ticket_for(lines) } or {})
  return verdicts
end

-- Async requests.

local function admit_each()
  local requests, names = cjson.decode(ARGV[3]), {}
  assert(#ARGV == 3 + 2 * #requests, 'each request needs a ticket and a text')
  for index = 1, #requests do names[index] = ARGV[2 + 2 * index] end
  local is_out, is_marked = read_fields(KEYS[1], names), find_marks()
  local verdicts, tickets, issued, new_records, record_place = {}, {}, {}, {}, 0

  for index, request in ipairs(requests) do
    local name, text = names[index], ARGV[3 + 2 * index]
    local key, record, new_record
    if not request.unrecorded then
      record_place = record_place + 1
      key = record_keys[record_place]
      record = string.match(new_records[key] or records[record_place] or '', '^[wphs]%x+[^\n]*$')
      -- Once a waiting caller has gone to the ledger, a refusal that only Redis knew of no longer binds.
      if is_marked[record_place] and not string.find(record or '', '^[ph]') then record = ASK_THE_LEDGER end
    end

    if record then
      verdicts[index] = 'known ' .. record
    elseif request.claim then
      verdicts[index], new_record = 'admitted', text ~= '' and text
    else
      local verdict, short = 'admitted', nil
      if not is_out[index] and not issued[name] then
        verdict, short = judge(request, false)
        if verdict == 'admitted' and room <= 0 then verdict = 'full' end
        if verdict == 'admitted' then
          take(request.lines)
          tickets[#tickets + 1], tickets[#tickets + 2] = name, ticket_for(request.lines)
          issued[name], room = true, room - 1
        end
      end
      local fingerprint = string.sub(name, 1, 16)
      verdicts[index] = verdict
      new_record = verdict == 'admitted' and 'p' .. fingerprint .. ' ' .. text or short and 's' .. fingerprint .. short
    end
    if key and new_record then new_records[key] = new_record end
  end

  store_tickets(tickets)
  local record_s, pending_s = whole(terms.record_s), whole(terms.pending_s)
  for key, record in pairs(new_records) do
    call('SET', key, record, 'EX', string.sub(record, 1, 1) == 'p' and pending_s or record_s)
  end
  return table.concat(verdicts, '\n')
end

return terms.ticket and admit_group() or admit_each()
