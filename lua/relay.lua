-- Appends events to the stream, but only right after the event that the relay saw there, and then trims it.
-- It has no `#!lua` line, so that a full Redis runs it: such a server refuses the first XADD, and lets it trim.
--
-- KEYS  1: the stream.
-- ARGV  1: the ID of the event that must be last, or '' for an empty stream.  2: about how many entries to keep.
--       3: the entry ID before which to keep nothing.  Then ID, type and JSON of each event; with none, it only trims.
-- Reply Nil if another event is last. Otherwise the number of groups that lost an unread or pending entry to the trim,
--       the first entry's ID, and that of the last one appended. An ID is 0-0 where there is no such entry.

local stream, length, start = KEYS[1], ARGV[2], ARGV[3]
assert(#ARGV % 3 == 0 and string.find(length, '^%d+$') and string.find(start, '^%d+%-%d+$'),
  'needs a length, an entry ID and whole events')

local function is_before(a, b)
  local a_ms, a_n = string.match(a, '(%d+)-(%d+)')
  local b_ms, b_n = string.match(b, '(%d+)-(%d+)')
  return tonumber(a_ms) < tonumber(b_ms) or a_ms == b_ms and tonumber(a_n) < tonumber(b_n)
end

local function first_id()
  local entry = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
  return entry and entry[1] or '0-0'
end

local appended = '0-0'
if #ARGV > 3 then
  local last = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
  if (last and last[2][2] or '') ~= ARGV[1] then return nil end
  for at = 4, #ARGV, 3 do
    appended = redis.call('XADD', stream, '*', 'id', ARGV[at], 'type', ARGV[at + 1], 'event', ARGV[at + 2])
  end
end

local first = first_id()
local is_within_bounds = redis.call('XLEN', stream) <= tonumber(length) and not is_before(first, start)
if first == '0-0' or is_within_bounds then return { 0, first, appended } end

local needed = {}
for _, info in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  local group = {}
  for at = 1, #info, 2 do group[info[at]] = info[at + 1] end
  local oldest_pending = redis.call('XPENDING', stream, group.name)[2]
  local next_unread = redis.call('XRANGE', stream, '(' .. group['last-delivered-id'], '+', 'COUNT', 1)[1]
  needed[#needed + 1] = oldest_pending or next_unread and next_unread[1] or nil
end
local trimmed = redis.call('XTRIM', stream, 'MAXLEN', '~', length) + redis.call('XTRIM', stream, 'MINID', start)
if trimmed == 0 then return { 0, first, appended } end

first = first_id()
local overrun = 0
for _, id in ipairs(needed) do
  if is_before(id, first) then overrun = overrun + 1 end
end
return { overrun, first, appended }
