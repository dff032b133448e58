-- KEYS: an index, and perhaps a string that names a key which is not in it
-- ARGV: how many keys to return at most
-- Reply: {the keys that may have expired...}
local unindexed = KEYS[2] and redis.call('GET', KEYS[2])
if unindexed then
  -- A removal comes first: out of memory, Redis lets a script add data only after it has written.
  redis.call('ZREM', KEYS[1], unindexed)
  redis.call('ZADD', KEYS[1], 0, unindexed)
  redis.call('DEL', KEYS[2])
end
return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', redis.call('TIME')[1] .. '000', 'LIMIT', 0, ARGV[1])
