-- KEYS: an index
-- ARGV: how many keys to return at most
-- Reply: {the keys that may have expired...}
return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', redis.call('TIME')[1] .. '000', 'LIMIT', 0, ARGV[1])
