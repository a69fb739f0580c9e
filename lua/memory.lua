#!lua flags=no-writes
-- Reads the memory of the server that has a key. On Cluster, a plain INFO would go to every node.
--
-- KEYS  1: any key, which is not read.
-- Reply The memory section of INFO.

return redis.call('INFO', 'memory')
