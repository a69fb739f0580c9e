#!lua
-- A rate limit on Redis's clock, so that all processes share it. The key holds the time at which its allowance will be
-- whole again; each request pushes that on by one interval. A second run counts the request twice, which errs safely.
--
-- KEYS  1: the API key's limiter.
-- ARGV  1: requests a second.  2: how many may come at once.
-- Reply 0 if allowed, else the milliseconds until one would be.

local time = redis.call('TIME')
local now, interval = time[1] * 1e6 + time[2], 1e6 / ARGV[1]
local whole_at = math.max(now, tonumber(redis.call('MGET', KEYS[1])[1]) or 0) + interval
local early = whole_at - now - interval * ARGV[2]
if early >= 1 then return math.ceil(early / 1000) end
redis.call('SET', KEYS[1], string.format('%.1f', whole_at), 'PX', math.ceil((whole_at - now) / 1000) + 1)
return 0
