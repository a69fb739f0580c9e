#!lua
-- Stores waiting entries, for their polls. A full server refuses it, and the polls then go to the ledger.
--
-- KEYS  One per entry.
-- ARGV  1: their lifetime in seconds. Then one value per key.
-- Reply The number stored.

assert(#ARGV == #KEYS + 1 and tonumber(ARGV[1]) >= 1, 'it needs a lifetime, and a value for each key')
for place, key in ipairs(KEYS) do redis.call('SET', key, ARGV[place + 1], 'EX', ARGV[1]) end
return #KEYS
