#!lua flags=no-writes
-- One step of SCAN. It is a script so that a Cluster client sends it to the node that has KEYS[1].
--
-- KEYS  1: any key of the partition.
-- ARGV  1: the cursor.  2: the pattern.  3: about how many keys to look at.
-- Reply {next cursor, keys}

return redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
