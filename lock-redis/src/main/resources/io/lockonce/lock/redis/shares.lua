-- Reads and writes a lock that is shared; put after layout.lua. It is a sorted set with these members for each holder:
--   "<owner>":   its expiry, in microseconds of the server's clock
--   "t <owner>": minus its token
--   "n <owner>": minus its limit, unless it is a reader
-- Tokens are far larger than limits, so each kind has a range of scores to itself. The key lives until the last expiry.

-- Tells whether it was a reader's.
local function remove_share(lock, owner)
  return redis.call('ZREM', lock, owner, 't ' .. owner, 'n ' .. owner) == 2
end

local function prune_shares(lock, now)
  for _, owner in ipairs(redis.call('ZRANGEBYSCORE', lock, '(0', digits(now))) do
    remove_share(lock, owner)
  end
end

local function expire_with_last_share(lock)
  local last = redis.call('ZRANGE', lock, -1, -1, 'WITHSCORES')[2]
  if last then
    expire_at(lock, math.ceil(tonumber(last) / 1000))
  end
end

-- For a script that is given no index on any server. A key without a TTL is in the index already.
local function keep_ttl_with_last_share(lock)
  if redis.call('PTTL', lock) >= 0 then
    expire_with_last_share(lock)
  end
end

local function extend_share(lock, owner, lease, now)
  -- A removal comes first: out of memory, Redis lets a script add data only after it has written.
  redis.call('ZREM', lock, owner)
  redis.call('ZADD', lock, digits(now + lease * 1000), owner)
  keep_ttl_with_last_share(lock)
end

local function add_share(lock, owner, token, limit, lease, now)
  redis.call('ZADD', lock, digits(now + lease * 1000), owner, digits(-token), 't ' .. owner)
  if limit < READER then
    redis.call('ZADD', lock, digits(-limit), 'n ' .. owner)
  end
  expire_with_last_share(lock)
end

local function token_of_share(lock, owner)
  local score = redis.call('ZSCORE', lock, 't ' .. owner)
  return score and -tonumber(score)
end

-- Returns the number of holders of a lock that is free or has been pruned, and the lowest limit among them.
local function count_shares(lock)
  local lowest = redis.call('ZREVRANGEBYSCORE', lock, '(0', digits(-READER), 'WITHSCORES', 'LIMIT', 0, 1)[2]
  return redis.call('ZCOUNT', lock, '(0', '+inf'), lowest and -tonumber(lowest) or READER
end

