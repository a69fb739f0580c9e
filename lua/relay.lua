#!lua
-- Appends events to the stream, but only right after the event that the relay saw there, and then trims it.
--
-- KEYS  1: the stream.
-- ARGV  1: the ID of the event that must be last, or '' for an empty stream.  2: about how many entries to keep.
--       Then ID, type and JSON of each event.
-- Reply -1 if another event is last. Otherwise the number of groups that lost an unread or pending entry to the trim.

assert(string.find(ARGV[2], '^%d+$') and #ARGV % 3 == 2, 'needs a length and whole events')
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
if (last and last[2][2] or '') ~= ARGV[1] then return -1 end

local stream = KEYS[1]
for at = 3, #ARGV, 3 do
  redis.call('XADD', stream, '*', 'id', ARGV[at], 'type', ARGV[at + 1], 'event', ARGV[at + 2])
end

local function is_before(a, b)
  local a_ms, a_n = string.match(a, '(%d+)-(%d+)')
  local b_ms, b_n = string.match(b, '(%d+)-(%d+)')
  return tonumber(a_ms) < tonumber(b_ms) or a_ms == b_ms and tonumber(a_n) < tonumber(b_n)
end

if redis.call('XLEN', stream) <= tonumber(ARGV[2]) then return 0 end
local needed = {}
for _, info in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  local group = {}
  for at = 1, #info, 2 do group[info[at]] = info[at + 1] end
  local oldest_pending = redis.call('XPENDING', stream, group.name)[2]
  local next_unread = redis.call('XRANGE', stream, '(' .. group['last-delivered-id'], '+', 'COUNT', 1)[1]
  needed[#needed + 1] = oldest_pending or next_unread and next_unread[1] or nil
end
if redis.call('XTRIM', stream, 'MAXLEN', '~', ARGV[2]) == 0 then return 0 end

local first, overrun = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1][1], 0
for _, id in ipairs(needed) do
  if is_before(id, first) then overrun = overrun + 1 end
end
return overrun
