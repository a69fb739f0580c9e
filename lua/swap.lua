#!lua flags=allow-oom
-- Replaces a string only if nobody has changed it meanwhile. It fills a leased cache entry, and repairs drift.
--
-- KEYS  1: the string.
-- ARGV  1: the value that it must have.  2: the new value, or '' to remove it.  3: its lifetime in milliseconds.
-- Reply 1 if it was replaced, else 0.

if redis.call('MGET', KEYS[1])[1] ~= ARGV[1] then return 0 end
if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 1
