-- Reads and writes a lock that is shared; put after layout.lua. It is a sorted set with these members for each holder:
--   "<owner>":   its expiry, in microseconds of the server's clock
--   "t <owner>": minus its token
--   "n <owner>": minus its limit, unless it is a reader
-- Tokens are far larger than limits, so each kind has a range of scores to itself. The key lives until the last expiry.

local READER = 2147483647

local function remove_share(lock, owner)
  redis.call('ZREM', lock, owner, 't ' .. owner, 'n ' .. owner)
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

-- Returns the exclusive waiter that the owner last found ahead of it, if it is still there. Many readers can wait for
-- one writer, and this spares each of them reading the whole queue whenever it asks again.
local function still_behind(queue, owner, now)
  local entry = redis.call('HGET', queue, owner)
  local own = entry and parse_waiter(owner, entry)
  entry = own and own.behind ~= '' and redis.call('HGET', queue, own.behind)
  local other = entry and parse_waiter(own.behind, entry)
  return other and other.expiry > now and other.arrival < own.arrival and other.owner
end

-- Tells whether the owner, the holders and the waiters ahead of it are no more than the lowest limit among them. If
-- not, it also returns an exclusive waiter that is the reason.
local function fits(owner, limit, lock, queue, now)
  local count, lowest = count_shares(lock)
  count, lowest = count + 1, math.min(lowest, limit)
  if count > lowest then
    return false
  end
  local behind = still_behind(queue, owner, now)
  if behind then
    return false, behind
  end
  for _, waiter in ipairs(prune_queue(queue)) do
    if waiter.owner == owner then
      break
    elseif waiter.limit == EXCLUSIVE then
      return false, waiter.owner
    end
    count, lowest = count + 1, math.min(lowest, waiter.limit)
  end
  return count <= lowest
end

-- Tells whether the owner may take a share. If not, it has been queued if it gave a channel.
local function may_share(owner, limit, channel, held_exclusively, lock, queue, cancelled)
  if redis.call('EXISTS', cancelled) == 1 then
    return false
  end
  local now, admitted, behind = now_micros(), false, nil
  if not held_exclusively then
    admitted, behind = fits(owner, limit, lock, queue, now)
  end
  if not admitted and channel ~= '' then
    enqueue(queue, owner, channel .. ' ' .. digits(limit) .. (behind and ' ' .. behind or ''), now)
  end
  return admitted
end

-- Wakes the waiters that can enter a lock that is free or has been pruned. Those that share need no reservation, since
-- their places in the queue count against everyone behind them.
local function wake_fitting(lock, queue, shared)
  local waiters, count, lowest, woken = prune_queue(queue), 0, READER, {}
  if shared and waiters[1] then
    count, lowest = count_shares(lock)
  end
  for _, waiter in ipairs(waiters) do
    count, lowest = count + 1, math.min(lowest, waiter.limit)
    if count > lowest then
      return
    elseif waiter.limit == EXCLUSIVE then
      reserve(lock, queue, waiter)
    elseif not woken[waiter.channel] then
      woken[waiter.channel] = true
      wake(lock, waiter)
    end
  end
end
