#!lua flags=allow-oom
-- Removes cached items, leases too, and moves the cursor that says how far into the feed this has been done. It
-- lives beside the items, so a Redis that is rolled back takes its cursor back with it.
--
-- KEYS  1: the cursor. Then the items.
-- ARGV  1: the feed position that these items follow.  2: the cursor after them.
-- Reply 1, or 0 if the cursor is behind that position: events were forgotten, and must be read again.

assert(tonumber(ARGV[1]) and ARGV[2], 'needs a position and a cursor')
local cursor = tonumber(string.match(redis.call('MGET', KEYS[1])[1] or '', '^(%d+)%-%d+$'))
if cursor and cursor < tonumber(ARGV[1]) then return 0 end
if #KEYS > 1 then redis.call('DEL', unpack(KEYS, 2)) end
redis.call('SET', KEYS[1], ARGV[2], 'EX', 30 * 86400)
return 1
