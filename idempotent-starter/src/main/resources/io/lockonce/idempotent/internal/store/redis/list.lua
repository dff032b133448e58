-- KEYS: a sorted set of records that have progress
-- ARGV: the most to return
-- Reply: its members that have not expired
return redis.call('ZRANGEBYSCORE', KEYS[1], redis.call('TIME')[1] .. '000', '+inf', 'LIMIT', 0, ARGV[1])
