-- KEYS: the hash of levels; this ID's outcome. ARGV: the SKU; the units. Replies 1 if the ID has its units, else 0.
local left = (redis.call('HGET', KEYS[1], ARGV[1]) or 0) - ARGV[2]
local outcome = left >= 0 and '1' or '0'
local earlier = redis.call('SET', KEYS[2], outcome, 'NX', 'GET', 'EX', 24 * 60 * 60)
if not earlier and left >= 0 then
  redis.call('HSET', KEYS[1], ARGV[1], left)
end
return tonumber(earlier or outcome)
